package notify

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func ioctl[T Notification | response | uint64](fd int, request uintptr, argument *T) syscall.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
	return errno
}

// pollBriefly waits for a moment without telling Go's scheduler, and reports whether a descriptor is ready.
// In a run of calls, handing this thread's work to another at each wait would cost more than the calls do.
func pollBriefly(watched *[2]unix.PollFd) bool {
	moment := unix.NsecToTimespec(int64(2 * time.Millisecond))
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(watched)), uintptr(len(watched)), uintptr(unsafe.Pointer(&moment)), 0, 0, 0)
	return errno == 0 && ready > 0
}

// bytes returns the memory of n, which is also how it is forwarded.
func (n *Notification) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(n)), unsafe.Sizeof(*n))
}

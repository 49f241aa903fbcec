package notify

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func ioctl[T Notification | response | uint64](fd int, request uintptr, argument *T) syscall.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
	return errno
}

// bytes returns the memory of n, which is also how it is forwarded.
func (n *Notification) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(n)), unsafe.Sizeof(*n))
}

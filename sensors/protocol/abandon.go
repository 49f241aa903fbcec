package protocol

import "golang.org/x/sys/unix"

// Abandon calls closeAll, which closes descriptors, and spares the process the
// kernel's work of freeing what they held: tens of milliseconds for watches or a
// large overlay. Descriptors in flight on a socket that nobody can read any more
// are released by the kernel's collector, on a thread of its own.
func Abandon(closeAll func(), descriptors ...int) {
	if ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0); err == nil {
		_ = unix.Sendmsg(ends[0], nil, unix.UnixRights(append(descriptors, ends[1])...), nil, 0) // closeAll then does the work
		defer unix.Close(ends[0])
		defer unix.Close(ends[1])
	}
	closeAll()
}

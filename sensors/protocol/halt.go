package protocol

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Halt ends every poll that includes it, once it is raised.
type Halt struct{ fd int }

// NewHalt returns one that is not raised.
func NewHalt() (Halt, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return Halt{}, fmt.Errorf("eventfd: %w", err)
	}
	return Halt{fd}, nil
}

// PollFd returns its entry for a poll.
func (h Halt) PollFd() unix.PollFd { return unix.PollFd{Fd: int32(h.fd), Events: unix.POLLIN} }

// Raise is for good.
func (h Halt) Raise() {
	_, _ = unix.Write(h.fd, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // fails only on a counter that is already huge
}

// Close is called once no poll includes it.
func (h Halt) Close() { unix.Close(h.fd) }

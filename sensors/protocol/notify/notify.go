// Package notify speaks the kernel's seccomp user-notification interface
// (seccomp_unotify(2)) for the two processes that share a sandbox's listener.
//
// A filter has one listener. EXEC reads it, answers the calls in [ExecCalls],
// and passes the rest to the enforcer through a [Forwarder]. The enforcer reads
// them from a [Relay], and answers on its own duplicate of the listener. When
// EXEC is absent or dies, the Relay reads the listener itself.
package notify

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol"
)

// Notification is one suspended system call: the kernel's struct seccomp_notif.
type Notification struct {
	ID uint64
	// Thread is the caller's thread id, in the pid namespace of whoever read the listener.
	Thread  uint32
	Flags   uint32
	Syscall int32
	Arch    uint32
	PC      uint64
	Args    [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// Listener is one process's handle on a seccomp listener. One goroutine may
// receive; any may answer. An answer to a caller that has gone is dropped.
type Listener struct {
	file     *os.File
	fd       int
	stop     protocol.Halt
	received int
}

// busy is the number of calls after which more are likely to follow closely.
const busy = 64

// NewListener takes ownership of file.
func NewListener(file *os.File) (*Listener, error) {
	if file == nil {
		return nil, errors.New("no seccomp listener was handed over")
	}
	stop, err := protocol.NewHalt()
	if err != nil {
		return nil, err
	}
	l := &Listener{file: file, fd: int(file.Fd()), stop: stop}
	// Linux 6.6 can switch straight between caller and listener on one CPU. Older kernels are only slower.
	_ = unix.IoctlSetInt(l.fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return l, nil
}

// Receive waits for a call. It returns io.EOF after Stop, or once no process is left under the filter.
func (l *Listener) Receive() (Notification, error) {
	for {
		// Before Linux 6.11 the ioctl alone would sleep on after the last process has gone.
		events, err := l.await(l.fd)
		if err != nil {
			return Notification{}, err
		}
		if events&unix.POLLIN == 0 && events&unix.POLLERR == 0 {
			return Notification{}, io.EOF
		}
		var n Notification
		switch errno := ioctl(l.fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &n); errno {
		case 0:
			l.received++
			return n, nil
		case unix.ENOENT, unix.EINTR: // a signal withdrew the call, or interrupted us
		default:
			return Notification{}, fmt.Errorf("receive a seccomp notification: %w", errno)
		}
	}
}

// await returns the poll events of fd, or io.EOF after Stop.
func (l *Listener) await(fd int) (int16, error) {
	for {
		watched := [...]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, l.stop.PollFd()}
		var err error
		if l.received < busy || !pollBriefly(&watched) {
			_, err = unix.Poll(watched[:], -1)
		}
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, fmt.Errorf("poll: %w", err)
		case watched[1].Revents != 0:
			return 0, io.EOF
		default:
			return watched[0].Revents, nil
		}
	}
}

// Continue lets the call run. The caller can change its memory first, so this must never be a security decision.
func (l *Listener) Continue(id uint64) {
	l.answer(response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// Return ends the call with value, without running it.
func (l *Listener) Return(id uint64, value int64) { l.answer(response{id: id, value: value}) }

// Fail ends the call with errno, without running it.
func (l *Listener) Fail(id uint64, errno syscall.Errno) {
	l.answer(response{id: id, errno: -int32(errno)})
}

func (l *Listener) answer(r response) {
	for ioctl(l.fd, unix.SECCOMP_IOCTL_NOTIF_SEND, &r) == unix.EINTR {
	}
}

// Valid reports whether the call is still suspended. If so, what was read
// about its thread id before now was about the caller, not a later process.
func (l *Listener) Valid(id uint64) bool {
	for {
		if errno := ioctl(l.fd, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &id); errno != unix.EINTR {
			return errno == 0
		}
	}
}

// Stop makes Receive, and Next of a Relay, return io.EOF from now on.
func (l *Listener) Stop() {
	l.stop.Raise()
}

// Close releases the listener. Nothing may be receiving or answering.
func (l *Listener) Close() {
	l.stop.Close()
	l.file.Close()
}

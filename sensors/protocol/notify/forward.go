package notify

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// The kernel numbers a filter's calls consecutively from a random start, and
// cannot list those that were received and never answered. So the Forwarder
// sends a bookmark now and then, near which the Relay can search for them.
const (
	bookmarkSyscall  = -1
	bookmarkInterval = 4096
)

// Forwarder is EXEC's end of the Forward descriptor, a pipe or a Unix socket.
type Forwarder struct {
	To       *os.File
	bookmark uint64
	marked   bool
}

// Note must hear of every call as soon as it is received.
func (f *Forwarder) Note(n *Notification) {
	if !f.marked || n.ID-f.bookmark >= bookmarkInterval {
		f.bookmark, f.marked = n.ID, true
		_ = f.Forward(&Notification{ID: n.ID, Syscall: bookmarkSyscall}) // an enforcer that is gone needs none
	}
}

// Forward leaves the call for the enforcer to answer.
func (f *Forwarder) Forward(n *Notification) error {
	_, err := f.To.Write(n.bytes())
	return err
}

// Relay gives the enforcer the calls that are its to answer.
type Relay struct {
	listener  *Listener
	forwarded *os.File
	bookmark  uint64
	marked    bool
}

// NewRelay reads forwarded, which it owns, until every other end of it is
// closed, and the listener from then on. Without EXEC, forwarded is nil.
func NewRelay(listener *Listener, forwarded *os.File) *Relay {
	return &Relay{listener: listener, forwarded: forwarded}
}

// Next waits for a call that is not in ExecCalls. It returns io.EOF as Listener.Receive does.
func (r *Relay) Next() (Notification, error) {
	for r.forwarded != nil {
		var n Notification
		_, stopped := r.listener.await(int(r.forwarded.Fd()))
		err := stopped
		if err == nil {
			_, err = io.ReadFull(r.forwarded, n.bytes())
		}
		switch {
		case err != nil:
			r.forwarded.Close()
			r.forwarded = nil
			if stopped == nil {
				r.failAbandoned()
			}
		case n.Syscall == bookmarkSyscall:
			r.bookmark, r.marked = n.ID, true
		default:
			return n, nil
		}
	}
	for {
		n, err := r.listener.Receive()
		if err != nil || n.Stage() == NotExec {
			return n, err
		}
		r.listener.Continue(n.ID)
	}
}

// failAbandoned wakes the callers that a dead sensor left suspended. What they
// asked for died with it, so letting them continue would not be safe.
func (r *Relay) failAbandoned() {
	state := []unix.PollFd{{Fd: int32(r.listener.fd), Events: unix.POLLOUT}}
	// POLLOUT says that some call was received and awaits its answer.
	if ready, err := unix.Poll(state, 0); !r.marked || (err == nil && (ready == 0 || state[0].Revents == unix.POLLHUP)) {
		return
	}
	const reach = 16 * bookmarkInterval
	for offset := range uint64(2 * reach) {
		r.listener.Fail(r.bookmark-reach+offset, unix.EINTR)
	}
}

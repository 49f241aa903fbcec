package sandbox

import (
	"errors"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// Attempts hears what the command tries.
type Attempts interface {
	// Observe looks at a connect or sendto, which then runs.
	Observe(*notify.Notification)
	// Add records a blocked attempt.
	Add(kind receipt.DenialKind, target, detail string)
}

// Supervise answers the calls that the filter leaves to the enforcer, until
// stop is called. forwarded is the far end of EXEC's Forward, or nil.
func (s *Sandbox) Supervise(forwarded *os.File, attempts Attempts, fileOverride bool) (stop func(), err error) {
	own, err := unix.FcntlInt(s.Files[protocol.Listener].Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	listener, err := notify.NewListener(os.NewFile(uintptr(own), "listener"))
	if err != nil {
		return nil, err
	}
	mover := newMover(listener, fileOverride, s.Files[protocol.View], s.Files[protocol.GitView])
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// The mover changes its thread's capabilities.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for relay := notify.NewRelay(listener, forwarded); ; {
			n, err := relay.Next()
			switch chmod, isChmod := asChmod(&n); {
			case err != nil:
				return
			case n.Syscall == unix.SYS_CONNECT || n.Syscall == unix.SYS_SENDTO:
				attempts.Observe(&n)
				listener.Continue(n.ID)
			case slices.Contains(renameCalls(), uint32(n.Syscall)):
				answer(listener, n.ID, mover.rename(&n))
			case isChmod:
				answer(listener, n.ID, mover.chmod(&n, chmod))
			default:
				attempts.Add(receipt.DeniedSyscall, deniedName(n.Syscall), "")
				listener.Fail(n.ID, unix.EPERM)
			}
		}
	}()
	return func() {
		listener.Stop()
		<-stopped
		listener.Close()
	}, nil
}

func answer(listener *notify.Listener, id uint64, result error) {
	errno := unix.EXDEV
	switch {
	case result == nil:
		listener.Return(id, 0)
	case errors.Is(result, errLeftToKernel):
		listener.Continue(id)
	default:
		errors.As(result, &errno)
		listener.Fail(id, errno)
	}
}

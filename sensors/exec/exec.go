// Package exec is the EXEC sensor, which lists the programs a command starts.
//
// The sandbox's seccomp filter suspends each execve. What the caller asks for
// then proves nothing: the call may fail, and another thread may rewrite the
// path before the kernel reads it. So the filter also suspends a call that
// runtimes make before any of a new program's own code, and there the sensor
// reads the file and the arguments that the kernel really loaded. An attempt
// on an executable file that is never seen to arrive is reported as
// unconfirmed.
package exec

import (
	"errors"
	"io"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// Sensor watches one run.
type Sensor struct {
	cacheFolder string
	listener    *notify.Listener
	watcher     *watcher
	stopped     chan error
}

// New returns a sensor that keeps the digests of installed programs beneath cacheFolder, unless that is "".
func New(cacheFolder string) *Sensor { return &Sensor{cacheFolder: cacheFolder} }

// Role implements protocol.Sensor.
func (*Sensor) Role() receipt.Role { return receipt.RoleExec }

// Arm implements protocol.Sensor. It needs the Listener and Forward descriptors.
func (s *Sensor) Arm(request *protocol.Arm, meter *protocol.Meter) (err error) {
	forwarder := &notify.Forwarder{To: request.Files[protocol.Forward]}
	if forwarder.To == nil {
		return errors.New("no descriptor to forward calls to came with the request")
	}
	if s.listener, err = notify.NewListener(request.Files[protocol.Listener]); err != nil {
		return err
	}
	declaration := &request.Action.Declaration
	pinsDigest := slices.ContainsFunc(declaration.Expect, func(e receipt.Expectation) bool {
		return e.Kind == receipt.EffectExec && !e.Content.IsZero()
	})
	s.watcher = newWatcher(s.listener, newLedger(request.Secrets), newDigester(s.cacheFolder, pinsDigest, meter))
	s.watcher.restricted = len(declaration.Exec) > 0
	s.stopped = make(chan error, 1)
	go func() {
		// Closing it hands the listener back to the enforcer, so that no caller is left suspended.
		defer forwarder.To.Close()
		s.stopped <- s.listen(forwarder)
	}()
	return nil
}

func (s *Sensor) listen(forwarder *notify.Forwarder) error {
	for {
		n, err := s.listener.Receive()
		if err != nil {
			return err
		}
		forwarder.Note(&n)
		switch n.Stage() {
		case notify.NotExec:
			if err := forwarder.Forward(&n); err != nil {
				return err
			}
		case notify.Attempt:
			s.watcher.attempted(&n)
		case notify.Startup, notify.LikelyStartup:
			s.watcher.arrived(&n)
		}
	}
}

// Finish implements protocol.Sensor.
func (s *Sensor) Finish(*protocol.Finish, *protocol.Meter) (receipt.Statement, error) {
	s.listener.Stop()
	err := <-s.stopped
	s.listener.Close()
	if !errors.Is(err, io.EOF) {
		return receipt.Statement{}, err
	}
	return s.watcher.statement(), nil
}

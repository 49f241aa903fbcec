// Package service runs the sensors under an operator's account, for callers of other accounts.
//
// A supervisor accepts connections and gives each to a worker, a process that
// serves one sensor of one run. The worker loads its key as the operator. It
// then takes the caller's effective user and groups, keeps the operator's real
// and saved user, and drops every capability. So the kernel lets it read just
// what the caller can, and lets the caller neither signal nor trace it.
// Before it arms, it checks that its descriptors are those of a live sandbox.
package service

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	// WorkerName is the first argument of a process that must call Work.
	WorkerName = "bailiff-operator-sensor"
	// spareWorkers are started ahead of need, enough for one run.
	spareWorkers = 4
	// maxPerCaller keeps one account from using up the service.
	maxPerCaller = 512
	// acceptPause waits out a lack of descriptors.
	acceptPause = 100 * time.Millisecond

	callerHandle protocol.Handle = "caller"
)

// Service is the supervisor.
type Service struct {
	// Folder holds the keys and each caller's caches.
	Folder Folder
	// Notef hears of each caller who is turned away.
	Notef func(format string, args ...any)

	mutex sync.Mutex
	spare []worker
	busy  map[uint32]int
}

type worker struct {
	control *net.UnixConn
	process *os.Process
}

// Serve answers callers until listener is closed. Runs under way keep their sensors.
func (s *Service) Serve(listener *net.UnixListener) {
	s.busy = map[uint32]int{}
	for range spareWorkers {
		s.replenish()
	}
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.Notef("%v", err)
			time.Sleep(acceptPause)
			continue
		}
		go s.attend(conn)
	}
}

func (s *Service) attend(conn *net.UnixConn) {
	var w worker
	who, err := identify(conn)
	if err == nil {
		err = s.admit(who.user)
	}
	if err == nil {
		defer s.release(who.user)
		w, err = s.assign(conn)
	}
	var greeting protocol.Greeting
	if err != nil {
		greeting.Refusal = err.Error()
		s.Notef("refused user %d: %v", who.user, err)
	}
	_ = protocol.Send(conn, greeting, nil) // if the caller has gone, its worker ends
	conn.Close()
	if err == nil {
		// Starting the next worker any sooner would take a core from the run.
		w.reap()
		s.replenish()
	}
}

func (s *Service) admit(user uint32) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case int(user) == os.Getuid():
		return errors.New("they run under your own account, so they would be no more independent than your own; start the service as another user")
	case s.busy[user] >= maxPerCaller:
		return fmt.Errorf("your account already has %d sensors running; wait for some runs to end", maxPerCaller)
	}
	s.busy[user]++
	return nil
}

func (s *Service) release(user uint32) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.busy[user]--; s.busy[user] == 0 {
		delete(s.busy, user)
	}
}

func (s *Service) assign(conn *net.UnixConn) (worker, error) {
	socket, err := duplicate(conn)
	if err != nil {
		return worker{}, err
	}
	defer socket.Close()
	for {
		w, spare := s.takeSpare()
		if !spare {
			if w, err = s.spawn(); err != nil {
				return w, fmt.Errorf("start a sensor: %w", err)
			}
		}
		if err = protocol.Send(w.control, struct{}{}, protocol.Files{callerHandle: socket}); err == nil {
			return w, nil
		}
		if w.reap(); !spare {
			return w, fmt.Errorf("start a sensor: %w", err)
		}
	}
}

func (s *Service) takeSpare() (w worker, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if found = len(s.spare) > 0; found {
		w, s.spare = s.spare[0], s.spare[1:]
	}
	return w, found
}

func (s *Service) replenish() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.spare) < spareWorkers {
		if w, err := s.spawn(); err == nil { // otherwise the next caller is told
			s.spare = append(s.spare, w)
		}
	}
}

func (s *Service) spawn() (worker, error) {
	control, process, err := protocol.SpawnSensor("/proc/self/exe", []string{WorkerName, string(s.Folder)}, nil)
	return worker{control, process}, err
}

func (w worker) reap() {
	w.control.Close()
	_, _ = w.process.Wait() // it has told its caller how it fared
}

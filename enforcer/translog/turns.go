package translog

import (
	"path/filepath"
	"sync"

	"github.com/bailiff/bailiff/enforcer/state"
)

// The process whose turn it is holds turnLock. The one that is next holds lineLock.
const (
	turnLock = ".turn.lock"
	lineLock = ".line.lock"
)

// turns lets one process at a time have entries on their way into a folder.
//
// Tessera's POSIX store takes its fcntl locks on several threads. If two
// processes each wait for one, the kernel reports a deadlock that is none, and
// Tessera panics. With turns, nobody waits for the lock on the tree.
type turns struct {
	folder string

	mutex sync.Mutex
	// next is the round that newcomers join, or nil.
	next    *round
	writers int
	unlock  func()
}

// round is the writers that are let in together, so that they can share a batch.
type round struct {
	size     int
	admitted chan struct{}
	err      error
}

// during calls write in this process's turn. t is nil for a store that needs no turns.
func (t *turns) during(write func() error) error {
	if t == nil {
		return write()
	}
	t.mutex.Lock()
	if t.next == nil {
		t.next = &round{admitted: make(chan struct{})}
		go t.admit(t.next)
	}
	joined := t.next
	joined.size++
	t.mutex.Unlock()
	if <-joined.admitted; joined.err != nil {
		return joined.err
	}
	defer t.leave()
	return write()
}

// admit passes through the line even if the turn is ours, so that a busy process cannot keep it for ever.
func (t *turns) admit(r *round) {
	defer close(r.admitted)
	leaveLine, err := state.Lock(filepath.Join(t.folder, lineLock), state.Exclusive)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err == nil {
		defer leaveLine()
		if t.writers == 0 {
			t.mutex.Unlock()
			unlock, errTurn := state.Lock(filepath.Join(t.folder, turnLock), state.Exclusive)
			t.mutex.Lock()
			t.unlock, err = unlock, errTurn
		}
	}
	if t.next, r.err = nil, err; err == nil {
		t.writers += r.size
	}
}

func (t *turns) leave() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.writers--; t.writers == 0 {
		t.unlock()
	}
}

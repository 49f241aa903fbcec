package turnchain

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Member is a live run in a turn. Its methods do nothing on nil, which is a run outside any turn.
type Member struct {
	receipt string
	unlock  func()
}

// Join adds a run to the open turn of its root, if there is one, and sets
// action.Turn. The action must not change afterwards.
func Join(folder state.Folder, action *receipt.Action) (*Member, error) {
	chain, err := Find(folder, action.Root)
	var member *Member
	if err == nil {
		member, err = chain.join(action)
	}
	if err != nil && !errors.Is(err, ErrNotOpen) {
		return nil, fmt.Errorf("join the open turn: %w; `bailiff turn abandon` drops it", err)
	}
	return member, nil
}

func (c *Chain) join(action *receipt.Action) (*Member, error) {
	unlock, err := c.lock(state.Shared)
	if err != nil {
		return nil, err
	}
	if err = audit.At(c.Dir).Ran(action.ID(), action.Command); err == nil {
		err = c.append(action)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return &Member{receipt: filepath.Join(c.receipts(), string(action.ID())), unlock: unlock}, nil
}

// Deliver gives the turn its own copy of the run's sealed receipt, which gc leaves alone.
func (m *Member) Deliver(sealed []byte) error {
	if m == nil {
		return nil
	}
	return state.WriteFile(m.receipt, sealed)
}

// Leave lets the turn end.
func (m *Member) Leave() {
	if m != nil {
		m.unlock()
	}
}

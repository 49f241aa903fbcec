// Package turnchain links runs into the open turn of their root. Every run
// calls it, so it imports little and costs one failed readlink when no turn is open.
//
//	turns/open/<sha256 of root>  a symlink to the open turn's folder
//	turns/<id>/chain             "<id> <digest>" for the opening, then for each run's action
//	turns/<id>/runs/<run id>     the receipt of each run that finished
//
// A run holds a shared lock on the turn's folder, so a turn is never sealed under a live run.
package turnchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Why a turn could not be opened, found or frozen.
var (
	ErrAlreadyOpen = errors.New("a turn is already open")
	ErrNotOpen     = errors.New("no turn is open")
	ErrRunning     = errors.New("a run in this turn has not finished")
)

// Chain is the folder of one turn.
type Chain struct {
	Dir    string
	marker string
}

// Folder returns where the turns of a state folder are kept.
func Folder(folder state.Folder) string { return folder.Path("turns") }

func markerOf(folder state.Folder, root string) string {
	return filepath.Join(Folder(folder), "open", receipt.Sum([]byte(root)).String())
}

// Create makes the folder of a new turn, which no run joins until Open.
func Create(folder state.Folder, opening *receipt.Opening) (*Chain, error) {
	c := &Chain{Dir: filepath.Join(Folder(folder), string(opening.ID())), marker: markerOf(folder, opening.Root)}
	if err := errors.Join(os.MkdirAll(filepath.Dir(c.marker), 0o700), os.MkdirAll(c.receipts(), 0o700)); err != nil {
		return nil, err
	}
	return c, os.WriteFile(c.file(), line(receipt.NewRunID(opening.Started, opening.Nonce), opening.Digest()), 0o600)
}

// Open makes c the turn that runs in its root join.
func (c *Chain) Open() error {
	err := os.Symlink(filepath.Join("..", filepath.Base(c.Dir)), c.marker)
	if errors.Is(err, fs.ErrExist) {
		return ErrAlreadyOpen
	}
	return err
}

// Find returns the open turn of root, or ErrNotOpen.
func Find(folder state.Folder, root string) (*Chain, error) {
	marker := markerOf(folder, root)
	target, err := os.Readlink(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotOpen
	} else if err != nil {
		return nil, fmt.Errorf("find the open turn: %w", err)
	}
	return &Chain{Dir: filepath.Join(Folder(folder), filepath.Base(target)), marker: marker}, nil
}

// Freeze keeps runs from joining until release is called. It returns
// ErrRunning if one is live, and ErrNotOpen if the turn has ended.
func (c *Chain) Freeze() (release func(), err error) {
	release, err = c.lock(state.IfFree)
	if errors.Is(err, state.ErrBusy) {
		return nil, ErrRunning
	}
	return release, err
}

// Close ends the turn, and drops the copies of its runs' receipts.
func (c *Chain) Close() error {
	return errors.Join(os.Remove(c.marker), os.RemoveAll(c.receipts()))
}

func (c *Chain) lock(mode state.LockMode) (unlock func(), err error) {
	if unlock, err = state.Lock(c.Dir, mode); err != nil {
		return nil, err
	}
	// The turn may have ended while this process waited.
	if target, _ := os.Readlink(c.marker); filepath.Base(target) != filepath.Base(c.Dir) {
		unlock()
		return nil, ErrNotOpen
	}
	return unlock, nil
}

func (c *Chain) file() string     { return filepath.Join(c.Dir, "chain") }
func (c *Chain) receipts() string { return filepath.Join(c.Dir, "runs") }

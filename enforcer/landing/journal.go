package landing

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// The journal is one file in the run's folder. Its name is its phase, so each transition is a rename.
type phase string

const (
	// copying: only the shelves have been touched, and recovery clears them.
	copying phase = state.JournalPrefix + "copying"
	// swapping: the tree may be half changed, and recovery finishes it.
	swapping phase = state.JournalPrefix + "swapping"
	// reverted: the tree is as it was, and what the attempt left is being cleared.
	reverted phase = state.JournalPrefix + "reverted"
	// committed: the tree is whole, and the books are being brought up to date.
	committed phase = state.JournalPrefix + "committed"
	// undoable and undone: a landing or an undo is over, and the journal only describes the way back.
	undoable phase = state.JournalPrefix + "landed"
	undone   phase = state.JournalPrefix + "undone"
)

// direction says whether a run's changes go into the tree or come out of it.
type direction uint8

const (
	landing direction = iota
	undoing
)

// sitePlan is the steps for one tree.
type sitePlan struct {
	Layer state.Layer `cbor:"1,keyasint"`
	Tree  string      `cbor:"2,keyasint"`
	// Shelf is a folder in the tree that the swaps use when the run's folder is on another file system.
	Shelf       string       `cbor:"3,keyasint,omitempty"`
	Swaps       []swap       `cbor:"4,keyasint,omitempty"`
	Adjustments []adjustment `cbor:"5,keyasint,omitempty"`
	Back        []change     `cbor:"6,keyasint,omitempty"`
}

type journal struct {
	Root      string       `cbor:"1,keyasint"`
	Direction direction    `cbor:"2,keyasint"`
	Planned   receipt.Time `cbor:"3,keyasint"`
	Sites     []*sitePlan  `cbor:"4,keyasint"`
	// Record is signed once the tree is whole.
	Record *receipt.Record `cbor:"5,keyasint,omitzero"`
	// Leftovers is how this changes the project's list of them.
	Leftovers []leftoverChange `cbor:"6,keyasint,omitempty"`
	RootInode uint64           `cbor:"7,keyasint"`

	run   *state.Run
	phase phase
}

// folders returns where, in the run's folder, a tree's entries come from and go to.
func (j *journal) folders(layer state.Layer) (incoming, outgoing string) {
	if j.Direction == undoing {
		return j.run.Path(layer.Replaced()), j.run.Path(layer.Upper())
	}
	return j.run.Path(layer.Upper()), j.run.Path(layer.Replaced())
}

func shelfFolders(shelf string) (incoming, outgoing string) {
	return filepath.Join(shelf, "incoming"), filepath.Join(shelf, "outgoing")
}

func readJournal(run *state.Run, at phase) (*journal, error) {
	encoded, err := os.ReadFile(run.Path(string(at)))
	if err != nil {
		return nil, err
	}
	j, err := receipt.Decode[journal](encoded)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	j.run, j.phase = run, at
	return &j, nil
}

var errDamaged = errors.New("its journal is damaged")

// write stores the journal, and moves on to the phase next.
func (j *journal) write(next phase, durable bool) error {
	encoded, err := receipt.Encode(j)
	if err != nil {
		return err
	}
	write := state.WriteFile
	if durable {
		write = state.WriteDurable
	}
	at := cmp.Or(j.phase, next)
	file := j.run.Path(string(at))
	err = write(file, encoded)
	// A write can fail with the file in place, and recovery would then act on it.
	if _, errStat := os.Lstat(file); err == nil || !errors.Is(errStat, fs.ErrNotExist) {
		j.phase = at
	}
	if err != nil || j.phase == next {
		return err
	}
	return j.advance(next)
}

func (j *journal) advance(next phase) error {
	err := os.Rename(j.run.Path(string(j.phase)), j.run.Path(string(next)))
	if err == nil {
		j.phase = next
	}
	return err
}

func (j *journal) open(plan *sitePlan, interrupted receipt.Time) (*site, error) {
	incoming, outgoing := j.folders(plan.Layer)
	if plan.Shelf != "" {
		incoming, outgoing = shelfFolders(plan.Shelf)
	}
	s := &site{interrupted: interrupted}
	var errs [3]error
	s.tree, errs[0] = openCursor(plan.Tree)
	s.incoming, errs[1] = openCursor(incoming)
	s.outgoing, errs[2] = openCursor(outgoing)
	if err := errors.Join(errs[:]...); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// carryOut does all the steps or, if one fails, none. It leaves the journal swapping only if it can do neither.
func (j *journal) carryOut(interrupted receipt.Time) error {
	var sites []*site
	for _, plan := range j.Sites {
		s, err := j.open(plan, interrupted)
		if err != nil {
			return err
		}
		defer s.close()
		sites = append(sites, s)
	}
	cause := j.forward(sites)
	if cause == nil {
		if cause = j.advance(committed); cause == nil {
			return nil
		}
	}
	err := j.backward(sites)
	if err == nil {
		err = j.advance(reverted)
	}
	return errors.Join(cause, err)
}

func (j *journal) forward(sites []*site) error {
	for i, plan := range j.Sites {
		for k := range plan.Swaps {
			if err := sites[i].forward(&plan.Swaps[k]); err != nil {
				return err
			}
		}
	}
	// A folder's time is set after its content has stopped changing.
	for i, plan := range j.Sites {
		for _, step := range slices.Backward(plan.Adjustments) {
			if err := sites[i].adjust(step.Path, step.Old, step.New); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *journal) backward(sites []*site) error {
	var errs []error
	for i, plan := range slices.Backward(j.Sites) {
		for k := range slices.Backward(plan.Swaps) {
			errs = append(errs, sites[i].backward(&plan.Swaps[k]))
		}
		for _, step := range plan.Adjustments {
			_ = sites[i].adjust(step.Path, step.New, step.Old) // what could not be set cannot be set back
		}
	}
	return errors.Join(errs...)
}

// tidy clears what a committed or abandoned attempt no longer needs, and ends the journal.
func (j *journal) tidy() error {
	var errs []error
	for _, plan := range j.Sites {
		spent, unused := j.folders(plan.Layer)
		if j.phase != committed {
			spent = unused
		}
		errs = append(errs, state.RemoveAll(spent), state.RemoveAll(plan.Shelf))
	}
	if j.phase != committed {
		if err := errors.Join(errs...); err != nil || j.phase == "" {
			return err
		}
		return os.RemoveAll(j.run.Path(string(j.phase)))
	}
	if j.Record != nil {
		errs = append(errs, j.run.State.AddRecord(*j.Record))
	}
	if err := errors.Join(append(errs, updateLeftovers(j.run.State, j.Root, j.Leftovers))...); err != nil {
		return err
	}
	previous, next := undone, undoable
	if j.Direction == undoing {
		previous, next = next, previous
	}
	if err := os.RemoveAll(j.run.Path(string(previous))); err != nil {
		return err
	}
	return j.advance(next)
}

package landing

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// swap takes Old out of the tree and puts New in its place; either may be nothing.
// How far it has come is read from the folders themselves:
//
//	incoming  tree  outgoing
//	new       old   -          not begun
//	old       new   -          exchanged
//	new       -     old        half done, where there is no exchange or on the way back
//	-         new   old        done
type swap struct {
	_        struct{} `cbor:",toarray"`
	Path     receipt.Path
	Old, New stamp
}

// adjustment changes the mode and time of an entry that stays.
type adjustment struct {
	_        struct{} `cbor:",toarray"`
	Path     receipt.Path
	Old, New attributes
}

// changedError names a path that someone changed after the plan was made.
type changedError struct{ path receipt.Path }

func (e changedError) Error() string { return string(e.path) + " changed meanwhile" }

// site is one tree with the two folders that its swaps move entries between.
type site struct {
	tree, incoming, outgoing *cursor
	// interrupted is when the plan was made, if people have had time to work in the tree since.
	interrupted receipt.Time
}

func (s *site) close() {
	s.tree.close()
	s.incoming.close()
	s.outgoing.close()
}

// expect fails with a changedError unless the tree has want at path.
func (s *site) expect(path receipt.Path, want stamp) error {
	live, err := s.tree.look(path)
	switch {
	case err != nil:
		return err
	case !want.isFolder() && live.stamp == want:
		return nil
	case !want.isFolder() || !live.isFolder() || live.Inode != want.Inode:
		return changedError{path}
	case s.interrupted == 0:
		return nil
	}
	return s.tree.beneath(path, func(inner receipt.Path, found node) error {
		// A rename of another name moves the ctime, and an unpacked archive can lie about the mtime.
		if found.changed > s.interrupted && (found.links == 1 || receipt.Time(found.Modified) > s.interrupted) {
			return changedError{inner}
		}
		return nil
	})
}

// progress reports which halves of a swap are done, after finishing an exchange.
func (s *site) progress(step *swap) (oldIsOut, newIsIn bool, err error) {
	if step.New.exists() {
		waiting, err := s.incoming.look(step.Path)
		if err == nil && waiting.exists() && waiting.Inode != step.New.Inode {
			return true, true, move(s.incoming, s.outgoing, step.Path, true)
		} else if err != nil {
			return false, false, err
		}
		newIsIn = !waiting.exists()
	}
	if !step.Old.exists() {
		return false, newIsIn, nil
	}
	out, err := s.outgoing.look(step.Path)
	return out.exists(), newIsIn, err
}

func (s *site) forward(step *swap) error {
	oldIsOut, newIsIn, err := s.progress(step)
	if err != nil || newIsIn {
		return err
	}
	if oldIsOut && step.Old.isFolder() {
		if live, _ := s.tree.look(step.Path); live.isFolder() && live.Inode == step.Old.Inode {
			if err := merge(s.tree, s.outgoing, step.Path); err != nil {
				return err
			}
		}
	} else if step.Old.exists() && !oldIsOut {
		if err := s.expect(step.Path, step.Old); err != nil {
			return err
		}
		// An exchange leaves no moment at which a reader finds the path missing.
		if step.New.exists() && exchange(s.incoming, s.tree, step.Path) == nil {
			return move(s.incoming, s.outgoing, step.Path, true)
		}
		if err := merge(s.tree, s.outgoing, step.Path); err != nil {
			return err
		}
	}
	if !step.New.exists() {
		return nil
	}
	if err = move(s.incoming, s.tree, step.Path, false); source.IsGone(err) || errors.Is(err, unix.EEXIST) {
		return changedError{step.Path}
	}
	return err
}

// backward takes a swap back, unless someone has already built on it.
func (s *site) backward(step *swap) error {
	oldIsOut, newIsIn, err := s.progress(step)
	if err == nil && newIsIn {
		if err = s.expect(step.Path, step.New); err == nil {
			err = move(s.tree, s.incoming, step.Path, true)
		}
	}
	if err == nil && oldIsOut {
		err = merge(s.outgoing, s.tree, step.Path)
	}
	if _, changed := errors.AsType[changedError](err); changed || errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}

// merge is move, but takes a folder entry by entry if it cannot go whole: overlayfs renames
// no folder of an image's, and a kill can leave part of one on each side.
func merge(from, to *cursor, path receipt.Path) error {
	refusal := move(from, to, path, true)
	if !errors.Is(refusal, unix.EXDEV) && !errors.Is(refusal, unix.EEXIST) {
		return refusal
	}
	found, err := from.look(path)
	if err != nil || !found.isFolder() {
		return refusal
	}
	if _, err := to.enter(path, true); err != nil {
		return refusal
	}
	paths, err := from.children(path)
	for i := 0; err == nil && i < len(paths); i++ {
		err = merge(from, to, paths[i])
	}
	if err != nil {
		return err
	}
	source, target, err := (&copier{from: from, to: to}).places(path)
	if err == nil {
		err = copyAttributes(source, target, found)
	}
	if err != nil {
		return err
	}
	return source.fail("remove", unix.Unlinkat(source.folder, source.name, unix.AT_REMOVEDIR))
}

// adjust leaves alone a file that is no longer as from describes it.
func (s *site) adjust(path receipt.Path, from, to attributes) error {
	live, err := s.tree.look(path)
	if err != nil || !live.exists() || (!live.isFolder() && live.attributes() != from) {
		return err
	}
	if live.isFolder() && from.Mode != to.Mode {
		folder, err := s.tree.enter(path, false)
		if err != nil {
			return err
		}
		if err := unix.Fchmod(folder, to.Mode); err != nil {
			return place{path: path}.fail("change the mode of", err)
		}
	}
	at, err := s.tree.reach(path, false)
	if err == nil && live.Modified != to.Modified {
		err = at.setTime(to.Modified)
	}
	// Only its owner may choose the time of a folder that others can write.
	if errors.Is(err, unix.EPERM) && live.isFolder() {
		return nil
	}
	return err
}

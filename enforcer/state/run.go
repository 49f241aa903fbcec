package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
)

const (
	stagingName = "staging"
	heldName    = "held"
)

// Run is a run's own folder, locked by this process until Finish, Abandon or Close.
type Run struct {
	ID    receipt.RunID
	State Folder
	lock  *os.File
	// unmark gives the name Last back to the run that had it.
	unmark func()
}

// Layer names a tree whose writes are staged.
type Layer string

// The root, and a git folder outside it.
const (
	RootLayer Layer = "root"
	GitLayer  Layer = "git"
)

// Layers lists them.
func Layers() []Layer { return []Layer{RootLayer, GitLayer} }

// Begin makes the folder of a new run.
func (f Folder) Begin(id receipt.RunID) (*Run, error) {
	for {
		err := inFolder(f.Path(stagingName, string(id)), func(name string) error { return os.Mkdir(name, private) })
		if err != nil {
			return nil, fmt.Errorf("make the staging folder: %w", err)
		}
		// Until it is locked the folder looks orphaned, and another process may clear it away.
		if run, err := f.claim(stagingName, id, Exclusive); !errors.Is(err, fs.ErrNotExist) {
			return run, err
		}
	}
}

func (f Folder) claim(area string, id receipt.RunID, mode LockMode) (*Run, error) {
	path := f.Path(area, string(id))
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = LockFile(lock, mode); err == nil {
		err = stillAt(lock, path)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return &Run{ID: id, State: f, lock: lock}, nil
}

// stillAt gives fs.ErrNotExist if the previous holder moved or removed the folder, even if Begin has since made another at path.
func stillAt(folder *os.File, path string) error {
	opened, errOpened := folder.Stat()
	named, errNamed := os.Lstat(path)
	if err := errors.Join(errOpened, errNamed); err != nil || os.SameFile(opened, named) {
		return err
	}
	return fs.ErrNotExist
}

// Path names something in the run's folder.
func (r *Run) Path(names ...string) string {
	return r.State.Path(stagingName, string(r.ID), filepath.Join(names...))
}

// Upper is the name, in a run's folder, of the folder that receives the layer's writes.
func (l Layer) Upper() string { return string(l) + "-upper" }

// Replaced is the name of the folder that receives what landing takes out of the layer's tree.
func (l Layer) Replaced() string { return string(l) + "-replaced" }

func (l Layer) work() string { return string(l) + "-work" }

// Stage makes the two folders of an overlay.
func (r *Run) Stage(layer Layer) (upper, work string, err error) {
	upper, work = r.Path(layer.Upper()), r.Path(layer.work())
	if err := errors.Join(os.Mkdir(upper, private), os.Mkdir(work, private)); err != nil {
		return "", "", fmt.Errorf("make the staging folder: %w", err)
	}
	return upper, work, nil
}

// Unstage deletes the upper layers, when nothing in them is worth keeping.
func (r *Run) Unstage() (err error) {
	for _, layer := range Layers() {
		err = errors.Join(err, RemoveAll(r.Path(layer.Upper())))
	}
	return err
}

// RecordIntent seals action, stores it and makes this the last run. From now on a crash reads as AMBIGUOUS_OUTCOME.
func (r *Run) RecordIntent(key receipt.PrivateKey, action *receipt.Action) error {
	sealed, err := receipt.Seal(key, *action)
	if err == nil {
		// A staged command cannot change the tree, so a power cut may forget that it ran.
		err = writeFile(r.State.intentFile(r.ID), sealed, action.Mode == receipt.InPlace)
	}
	if err == nil {
		r.unmark, err = r.State.markLast(r.ID, action.Root)
	}
	if err != nil {
		return fmt.Errorf("record the intent: %w", err)
	}
	return nil
}

// Finish stores the run's sealed receipt in place of its intent, and closes the run.
func (r *Run) Finish(sealed []byte) error {
	if err := WriteFile(r.State.ReceiptFile(r.ID), sealed); err != nil {
		return errors.Join(fmt.Errorf("store the receipt: %w", err), r.Close())
	}
	return r.Close()
}

// Abandon removes every trace of a run whose command never started. After Finish or Close it does nothing.
func (r *Run) Abandon() {
	if r.lock == nil {
		return
	}
	// Whatever stays behind is an orphan, which the next command clears.
	_ = os.Remove(r.State.intentFile(r.ID))
	if r.unmark != nil {
		r.unmark()
	}
	r.State.RemoveLogs(r.ID)
	_ = r.Drop()
}

// Drop deletes the run's folder with all it holds, and unlocks it.
func (r *Run) Drop() error {
	defer r.Release()
	// The mark keeps what a kill leaves of the folder from being taken for the run's changes.
	_ = os.Symlink(droppedName, r.Path(droppedName)) // a full disk must not prevent making room
	return r.clear()
}

const droppedName = "dropped"

func (r *Run) clear() error {
	names, err := Names(r.Path())
	for _, name := range names {
		if name != droppedName {
			err = errors.Join(err, RemoveAll(r.Path(name)))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(r.Path())
}

// JournalPrefix starts the names of landing's files in a run's folder.
const JournalPrefix = "journal-"

// Close puts the run's folder to rest: it is held if it has changes or a journal, and all else in it is removed.
func (r *Run) Close() error {
	if r.lock == nil {
		return nil
	}
	defer r.Release()
	if Exists(r.State.ReceiptFile(r.ID)) {
		_ = syscall.Unlink(r.State.intentFile(r.ID)) // a receipt outranks an intent that stays
	} else if !Exists(r.State.intentFile(r.ID)) {
		return r.clear()
	}
	names, err := Names(r.Path())
	if err != nil {
		return err
	}
	for _, name := range names {
		switch {
		case name == droppedName:
			return r.clear()
		case slices.ContainsFunc(Layers(), func(l Layer) bool { return name == l.Upper() || name == l.Replaced() }):
			_ = syscall.Rmdir(r.Path(name)) // only an empty folder goes
		case !strings.HasPrefix(name, JournalPrefix):
			err = errors.Join(err, RemoveAll(r.Path(name)))
		}
	}
	if err != nil || syscall.Rmdir(r.Path()) == nil {
		return err
	}
	return inFolder(r.State.HeldFolder(r.ID), func(held string) error { return os.Rename(r.Path(), held) })
}

// Release unlocks the run's folder and leaves it as it is, an orphan for the next command to recover.
func (r *Run) Release() {
	if r.lock != nil {
		release(r.lock)
		r.lock = nil
	}
}

// HeldFolder returns where the folder of a run at rest lies, if it has one.
func (f Folder) HeldFolder(id receipt.RunID) string { return f.Path(heldName, string(id)) }

// Held lists the runs at rest that still have a folder, oldest first.
func (f Folder) Held() ([]receipt.RunID, error) { return f.runsIn(heldName) }

// Resume takes up a held folder again. It gives fs.ErrNotExist if there is none, and ErrBusy if it is in use.
func (f Folder) Resume(id receipt.RunID) (*Run, error) {
	run, err := f.claim(heldName, id, Exclusive)
	if errors.Is(err, fs.ErrNotExist) && f.Active(id) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	if err := inFolder(run.Path(), func(staged string) error { return os.Rename(f.HeldFolder(id), staged) }); err != nil {
		run.Release()
		return nil, err
	}
	return run, nil
}

// Active reports whether the run's folder is in staging: after recovery, that a process is working on it.
func (f Folder) Active(id receipt.RunID) bool { return Exists(f.Path(stagingName, string(id))) }

// Orphans takes up the folders whose processes died, oldest first. The caller closes each.
func (f Folder) Orphans() ([]*Run, error) {
	ids, err := f.runsIn(stagingName)
	var orphans []*Run
	for _, id := range ids {
		if run, err := f.claim(stagingName, id, IfFree); err == nil {
			orphans = append(orphans, run)
		}
	}
	return orphans, err
}

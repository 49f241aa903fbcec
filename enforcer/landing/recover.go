package landing

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Recover finishes the landings of processes that died, and puts their runs to rest with whatever they had staged.
// What it cannot finish it reports, and leaves for the next call.
func Recover(folder state.Folder, notef Notef) {
	orphans, err := folder.Orphans()
	if err != nil {
		notef("cannot look for interrupted runs: %v", err)
	}
	for _, run := range orphans {
		err := resume(run, notef)
		if err == nil {
			err = run.Close()
		}
		if run.Release(); err != nil {
			notef("cannot recover the interrupted run %s: %v", run.ID, err)
		}
	}
}

func resume(run *state.Run, notef Notef) error {
	for _, at := range []phase{swapping, committed, reverted, copying} {
		j, err := readJournal(run, at)
		switch {
		case err == nil:
			return j.resume(notef)
		case errors.Is(err, errDamaged):
			// Only a power cut does this, and a journal that risks source is synced first.
			notef("a power cut interrupted the landing of %s; outputs may be incomplete, so build again", run.ID)
			return os.Remove(run.Path(string(at)))
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return nil
}

func (j *journal) resume(notef Notef) error {
	unlock, err := lockProject(j.run.State, j.Root)
	if err != nil {
		return err
	}
	defer unlock()
	if j.phase != swapping {
		return j.tidy()
	}
	if inodeOf(j.Root) != j.RootInode {
		if time.Since(j.Planned.UTC()) > DefaultBounds().Withheld.Age {
			return os.Remove(j.run.Path(string(swapping)))
		}
		// The tree may be on a disk that is not mounted just now.
		j.run.Release()
		return nil
	}
	what := map[direction]string{landing: "landing", undoing: "undo"}[j.Direction]
	result := j.conclude(j.carryOut(j.Planned))
	switch result.Landing {
	case receipt.Landed:
		notef("finished the interrupted %s of %s", what, j.run.ID)
	case receipt.Conflicted:
		notef("took back the interrupted %s of %s, because %s changed meanwhile", what, j.run.ID, result.Conflicts[0])
	}
	return result.Err
}

package landing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// order asks for changes to be made in the real trees, all of them or none.
type order struct {
	root      string
	direction direction
	sets      []changeSet
	// rootInode, unless zero, is the folder that must still be at root.
	rootInode uint64
	// since is when the trees were last known to hold each change's Before.
	since receipt.Time
	// staged marks entries that come straight from the command, and have yet to be made fit to land.
	staged bool
	// stored marks entries that have lain in the state folder since storedSince, and are checked against their digests.
	stored      bool
	storedSince receipt.Time
	// force replaces what others changed. That too is kept for undo.
	force     bool
	record    *receipt.Record
	leftovers []leftoverChange
}

// execute returns the conflicts, if those are why nothing changed.
func (o *order) execute(run *state.Run) (result Result) {
	unlock, err := lockProject(run.State, o.root)
	if err != nil {
		return failed(err)
	}
	defer unlock()
	rootInode := inodeOf(o.root)
	if o.rootInode != 0 && o.rootInode != rootInode {
		return Result{Landing: receipt.Conflicted, Conflicts: []receipt.Path{receipt.RootPath}}
	}
	j := &journal{Root: o.root, RootInode: rootInode, Direction: o.direction, Record: o.record, Leftovers: o.leftovers, run: run}
	var planners []*planner
	for _, set := range o.sets {
		p, err := o.plan(j, set)
		defer p.close()
		if err != nil {
			return failed(err)
		}
		for _, path := range p.conflicts {
			result.Conflicts = append(result.Conflicts, reportedPath(set.Layer, path))
		}
		planners = append(planners, p)
	}
	if len(result.Conflicts) > 0 {
		result.Landing = receipt.Conflicted
		return result
	}
	if err = j.begin(planners); err == nil {
		err = j.carryOut(0)
	}
	return j.conclude(err)
}

// inodeOf is zero for a path that leads nowhere. A device's number may change with a reboot, so it is left out.
func inodeOf(path string) uint64 {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ino
}

func failed(err error) Result { return Result{Landing: receipt.LandingFailed, Err: err} }

func reportedPath(layer state.Layer, path receipt.Path) receipt.Path {
	if layer == state.GitLayer {
		return receipt.Path(receipt.GitName).Join(string(path))
	}
	return path
}

func (o *order) plan(j *journal, set changeSet) (p *planner, err error) {
	p = &planner{order: o, plan: &sitePlan{Layer: set.Layer, Tree: set.Tree}}
	j.Sites = append(j.Sites, p.plan)
	if p.tree, err = openCursor(set.Tree); err != nil {
		return p, err
	}
	// An empty folder does not outlast its run's rest.
	incoming, _ := j.folders(set.Layer)
	if err := os.MkdirAll(incoming, 0o700); err != nil {
		return p, err
	}
	if p.incoming, err = openCursor(incoming); err != nil {
		return p, err
	}
	if err = p.planAll(set.Changes); err == nil && len(p.plan.Swaps) > 0 && !canRename(p.incoming, p.tree) {
		p.plan.Shelf = filepath.Join(set.Tree, shelfPrefix+string(j.run.ID))
	}
	return p, err
}

func (p *planner) close() {
	p.tree.close()
	p.incoming.close()
}

// canRename needs one mount and, for btrfs's subvolumes, one device.
func canRename(from, to *cursor) bool {
	var a, b unix.Statx_t
	return unix.Statx(from.top(), "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &a) == nil &&
		unix.Statx(to.top(), "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &b) == nil &&
		a.Mnt_id == b.Mnt_id && a.Dev_major == b.Dev_major && a.Dev_minor == b.Dev_minor
}

// begin does all that needs room on a disk, and ends with the journal swapping.
func (j *journal) begin(planners []*planner) error {
	durable := false
	for _, p := range planners {
		durable = durable || p.risksSource
	}
	for _, p := range planners {
		_, outgoing := j.folders(p.plan.Layer)
		if err := errors.Join(p.prepareAll(), os.MkdirAll(outgoing, 0o700)); err != nil {
			return err
		}
		var err error
		if p.plan.Shelf != "" {
			err = j.shelve(p, durable)
		} else if durable {
			err = syncFiles(p.incoming, p.arrivingSource())
		}
		if err != nil {
			return err
		}
	}
	j.Planned = receipt.Now()
	return j.write(swapping, durable)
}

// conclude ends an attempt that stopped with cause, which may be nil.
func (j *journal) conclude(cause error) Result {
	result := Result{Landing: receipt.Landed}
	if changed, ok := errors.AsType[changedError](cause); ok && j.phase != swapping {
		result = Result{Landing: receipt.Conflicted, Conflicts: []receipt.Path{changed.path}}
	} else if cause != nil {
		result = failed(cause)
	}
	if j.phase == swapping {
		result.Err = fmt.Errorf("%w; the tree may be half changed, and the next bailiff command tries again", cause)
		j.run.Release()
	} else if err := j.tidy(); err != nil {
		result.Err = errors.Join(result.Err, err)
		j.run.Release()
	}
	return result
}

package landing

import (
	"errors"
	"os"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

const shelfPrefix = ".bailiff-landing-"

// shelve readies a tree that no rename reaches from the run's folder. What
// arrives is copied to a shelf in the tree, and what goes is copied to the
// run's folder, so that the swaps need no room and the shelf can then be deleted.
func (j *journal) shelve(p *planner, durable bool) error {
	if j.phase == "" {
		if err := j.write(copying, false); err != nil {
			return err
		}
	}
	incoming, outgoing := shelfFolders(p.plan.Shelf)
	if err := errors.Join(os.MkdirAll(incoming, 0o700), os.MkdirAll(outgoing, 0o700)); err != nil {
		return err
	}
	_, kept := j.folders(p.plan.Layer)
	arrive, err := newCopier(p.incoming, incoming)
	if err != nil {
		return err
	}
	defer arrive.close()
	keep, err := newCopier(p.tree, kept)
	if err != nil {
		return err
	}
	defer keep.close()
	for i := range p.plan.Swaps {
		step := &p.plan.Swaps[i]
		if step.Old.exists() {
			if err := keep.copy(step.Path); err != nil {
				return err
			}
		}
		if step.New.exists() {
			if err := arrive.copy(step.Path); err != nil {
				return err
			}
			shelved, err := arrive.to.look(step.Path)
			if err != nil {
				return err
			}
			step.New = shelved.stamp
		}
	}
	if !durable {
		return nil
	}
	return errors.Join(syncFiles(arrive.to, p.arrivingSource()), syncFiles(keep.to, keep.files))
}

// Adopt copies an upper layer that was staged in memory into the run's folder.
func Adopt(run *state.Run, layer state.Layer, upper string) error {
	from, err := openCursor(upper)
	if err != nil {
		return err
	}
	defer from.close()
	c, err := newCopier(from, run.Path(layer.Upper()))
	if err != nil {
		return err
	}
	defer c.close()
	return c.copy(receipt.RootPath)
}

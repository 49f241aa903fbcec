package landing

import (
	"errors"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// planner turns the changes to one tree into as few steps as it can: a new or
// deleted folder is one rename, whatever it holds. It changes nothing.
type planner struct {
	*order
	tree, incoming *cursor

	plan      *sitePlan
	conflicts []receipt.Path
	// arriving holds every entry that the swaps bring in.
	arriving map[receipt.Path]*change
	// back holds the way back, by path.
	back map[receipt.Path]*change
	// risksSource is set if source is replaced or removed.
	risksSource bool
	// prepared counts the arrivals that have been checked.
	prepared int
}

func (p *planner) planAll(changes []change) error {
	p.arriving, p.back = make(map[receipt.Path]*change, len(changes)), make(map[receipt.Path]*change, len(changes))
	for len(changes) > 0 {
		var err error
		if changes, err = p.planFirst(changes); err != nil {
			return err
		}
	}
	for _, c := range p.back {
		p.plan.Back = append(p.plan.Back, *c)
	}
	slices.SortFunc(p.plan.Back, treeOrder)
	return nil
}

// planFirst plans the first change, with all beneath it if one step does them all, and returns the rest.
func (p *planner) planFirst(changes []change) ([]change, error) {
	c := &changes[0]
	at, err := p.tree.reach(c.Path, false)
	if source.IsGone(err) {
		return p.planLostFolder(p.tree.path, changes)
	} else if err != nil {
		return nil, err
	}
	live, err := at.look()
	if err != nil {
		return nil, err
	}
	switch {
	case c.After.Type == receipt.Folder && live.isFolder():
		return changes[1:], p.planAttributes(c, live)
	case c.Touched:
		return changes[1:], p.planTouch(c, live)
	case c.After.Type == receipt.Absent && (!live.exists() || live.isFolder() && c.Before.Type != receipt.Folder && c.Guard == replaceable):
		return changes[1:], nil
	}
	beneath, rest := cutWithin(changes[1:], c.Path)
	if live.isFolder() {
		held, err := p.contentOf(c, beneath)
		if errors.Is(err, errStranger) {
			// The folder stays for what the run never saw in it, and loses only what the run deleted.
			if c.After.Type != receipt.Absent || c.Before.Type != receipt.Folder {
				p.conflicts = append(p.conflicts, c.Path)
			}
			return changes[1:], nil
		} else if err != nil {
			return nil, err
		}
		return rest, p.planSwap(c, live, beneath, held)
	}
	return rest, p.planSwap(c, live, beneath, nil)
}

// planLostFolder deals with the changes beneath a folder that someone has removed or replaced.
func (p *planner) planLostFolder(folder receipt.Path, changes []change) ([]change, error) {
	beneath, rest := cutWithin(changes, folder)
	if !slices.ContainsFunc(beneath, func(c change) bool { return c.installs() }) {
		return rest, nil
	}
	live, err := p.tree.look(folder)
	if err != nil {
		return nil, err
	}
	return rest, p.planSwap(newFolder(folder), live, beneath, nil)
}

func newFolder(path receipt.Path) *change {
	return &change{Path: path, After: receipt.Entry{Type: receipt.Folder}, Guard: guarded}
}

var errStranger = errors.New("the folder holds something that the run did not delete")

// contentOf returns all that is in a folder which is to go.
func (p *planner) contentOf(c *change, beneath []change) (map[receipt.Path]node, error) {
	listed := make(map[receipt.Path]bool, len(beneath))
	for i := range beneath {
		listed[beneath[i].Path] = true
	}
	held := make(map[receipt.Path]node, len(beneath))
	replacesAll := p.force && c.After.Type != receipt.Absent
	return held, p.tree.beneath(c.Path, func(path receipt.Path, found node) error {
		if held[path] = found; !listed[path] && !replacesAll {
			return errStranger
		}
		return nil
	})
}

// planSwap plans one step for c and the changes beneath it. held is what the tree has there now.
func (p *planner) planSwap(c *change, live node, beneath []change, held map[receipt.Path]node) error {
	p.plan.Swaps = append(p.plan.Swaps, swap{Path: c.Path, Old: live.stamp})
	if err := p.account(c, live); err != nil {
		return err
	}
	for i := range beneath {
		inner := &beneath[i]
		if inner.Touched {
			continue
		}
		if err := p.account(inner, held[inner.Path]); err != nil {
			return err
		}
		for folder := range inner.Path.Ancestors() {
			if !inner.installs() || p.arriving[folder] != nil || folder == c.Path {
				break
			}
			if err := p.account(newFolder(folder), node{}); err != nil {
				return err
			}
		}
	}
	for path, stranger := range held {
		if p.back[path] == nil {
			p.back[path] = &change{Path: path, After: stranger.entry(receipt.Digest{}), Guard: guarded}
		}
	}
	return nil
}

// account checks that c may replace live, and notes what arrives and how to go back.
func (p *planner) account(c *change, live node) error {
	back := &change{Path: c.Path, Before: c.After, After: live.entry(receipt.Digest{}), Guard: min(c.Guard, guarded), Precious: c.Precious}
	p.risksSource = p.risksSource || (c.Precious && live.exists() && !live.isFolder())
	if c.Guard != replaceable || (p.direction == undoing && live.exists()) {
		content, expected, err := p.recognise(c, live)
		if err != nil {
			return err
		}
		if back.After.Content = content; !expected && !p.force {
			p.conflicts = append(p.conflicts, c.Path)
		}
	}
	if c.After.Type != receipt.Absent {
		p.arriving[c.Path] = c
	}
	if back.Before.Type != receipt.Absent || back.After.Type != receipt.Absent {
		p.back[c.Path] = back
	}
	return nil
}

// recognise reports whether live is what c starts from or ends at, and if so its digest.
func (p *planner) recognise(c *change, live node) (receipt.Digest, bool, error) {
	if c.Guard == replaceable && live.changed < p.since-1 && live.entry(c.Before.Content) == c.Before {
		// Reading every output would make undo as slow as the build.
		return c.Before.Content, true, nil
	}
	if c.Guard != contested {
		if same, err := p.tree.holds(c.Path, live, c.Before, p.since); same || err != nil {
			return c.Before.Content, same, err
		}
	}
	if same, err := p.tree.holds(c.Path, live, c.After, 0); same || err != nil {
		return c.After.Content, same, err
	}
	return receipt.Digest{}, false, nil
}

// planTouch gives an unchanged file its new time, unless someone else has changed it.
// The file itself stays, with its other names, unless the run gave it a new one.
func (p *planner) planTouch(c *change, live node) error {
	if c.Guard == contested || live.fileType() != c.Before.Type {
		return nil
	}
	var staged node
	var err error
	if c.Restore == nil {
		if staged, err = p.incoming.look(c.Path); err != nil || (staged.links < 2 && staged.Modified == live.Modified) {
			return err
		}
	}
	_, same, err := p.recognise(c, live)
	switch {
	case !same || err != nil:
		return err
	case staged.links > 1:
		return p.planSwap(c, live, nil, nil)
	}
	return p.planAttributes(c, live)
}

func (p *planner) planAttributes(c *change, live node) error {
	step := adjustment{Path: c.Path, Old: live.attributes()}
	if c.Restore != nil {
		step.New = *c.Restore
	} else {
		staged, err := p.incoming.look(c.Path)
		if err != nil || staged.fileType() != live.fileType() {
			return err
		}
		step.New = staged.attributes()
		step.New.Mode = landingMode(staged.stamp)
	}
	if c.Touched || c.Before.Type != receipt.Folder || c.Before.Mode == c.After.Mode {
		step.New.Mode = step.Old.Mode
	}
	if step.New != step.Old {
		p.plan.Adjustments = append(p.plan.Adjustments, step)
		p.back[c.Path] = &change{
			Path: c.Path, Before: c.After, After: live.entry(c.After.Content), Guard: c.Guard,
			Touched: step.New.Mode == step.Old.Mode, Restore: &step.Old,
		}
	}
	return nil
}

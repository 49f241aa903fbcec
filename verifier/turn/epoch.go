package turn

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/check"
)

// history follows the source from digest to digest.
type history struct {
	epoch int
	// first and last hold the digests of epoch 0 and of the present epoch. Those of one epoch differ only in files that checks left.
	first, last map[receipt.Digest]bool
	// left maps each file that a check made to its content. delivered holds the paths that other runs wrote.
	left      map[receipt.Path]receipt.Digest
	delivered map[receipt.Path]bool
}

func newHistory(source receipt.Digest) *history {
	first := map[receipt.Digest]bool{source: true}
	return &history{first: first, last: first, left: map[receipt.Path]receipt.Digest{}, delivered: map[receipt.Path]bool{}}
}

// arriveAt opens an epoch if the source is not one of the present epoch's.
func (h *history) arriveAt(source receipt.Digest) {
	if !h.last[source] {
		h.epoch++
		h.last = map[receipt.Digest]bool{source: true}
	}
}

// followSource gives each run its epoch, and lists its checks.
func (r *Report) followSource() {
	t := r.Turn
	h := newHistory(t.Opening.Source)
	project := check.NewProject(t.Opening.Root, t.Commands)
	for i := range r.Runs {
		run := &r.Runs[i]
		if run.Epoch = h.epoch; run.Report == nil {
			continue
		}
		action := run.Report.Action
		reading, err := project.Read(action.Command, action.Dir)
		if err != nil {
			run.Unreadable = err.Error()
		}
		if script, ok := check.Script(action.Command); ok && slices.Contains(t.Opening.BoundChecks, script) {
			reading.Pure = true
		}
		run.pure = reading.Pure
		h.follow(run)
		run.unfair = unfairness(run, &t.Opening, reading.Programs)
		for _, found := range reading.Checks {
			r.Checks = append(r.Checks, judge(found, run))
		}
	}
	h.arriveAt(t.Source)
	r.Epoch, r.Changed, r.finalSources, r.leftByChecks = h.epoch, !h.first[t.Source], h.last, h.left
	for i := range r.Runs {
		run := &r.Runs[i]
		run.Final = run.Report != nil && run.Epoch == h.epoch && !run.altered && run.Report.Counted(receipt.RoleTreeDiff)
	}
	r.discountEarlyTests()
	r.discountLooseCompiles()
}

// follow applies one run. A pure run holds nothing but checks, so the files it leaves open no epoch.
func (h *history) follow(run *Run) {
	pure := run.pure
	before, after := run.Report.Source()
	if after.IsZero() {
		return
	}
	h.arriveAt(before)
	run.Epoch = h.epoch
	tree, declaration, landed := run.Report.Tree, &run.Report.Action.Declaration, run.Report.Landed()
	edits := false
	run.altered = tree.OutsideCount > 0
	for i := range tree.Changes {
		c := &tree.Changes[i]
		if (c.Class != receipt.ClassSource && c.Class != receipt.ClassLeftover) || c.Status == receipt.Untouched || c.IsFolder() {
			continue
		}
		own := slices.Contains(run.Report.Action.Redirects, c.Path) || (pure && (h.isChecks(c) || !declaration.Lands(c)))
		switch {
		case c.Status == receipt.Touched:
			run.altered = run.altered || !pure
		case own && landed && declaration.Lands(c):
			h.left[c.Path] = c.After.Content
		case !own:
			run.altered, edits = true, edits || declaration.Lands(c)
			h.delivered[c.Path] = true
			delete(h.left, c.Path)
		}
	}
	// Any other change shows in the digest that the next run, or the end, finds.
	switch {
	case !landed:
	case edits:
		run.Edits = !h.last[after]
		h.arriveAt(after)
	case pure && !run.altered:
		h.last[after] = true
	}
}

// isChecks reports whether a check's change is to a file of its own, not to the work that is being checked.
func (h *history) isChecks(c *receipt.Change) bool {
	content, left := h.left[c.Path]
	return c.Status == receipt.Created || (left && content == c.Before.Content) || (c.Class == receipt.ClassLeftover && !h.delivered[c.Path])
}

package verifier

import (
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

const noteNoData = "opened, and no data was seen: an empty file, a mapping or a flood of events"

// gradeFiles grades what happened in the root, and reports whether the budget sufficed.
func (g *grader) gradeFiles() bool {
	if g.Events != nil {
		g.Effects = make([]Effect, 0, len(g.Events.Events)+8)
	}
	for s := range sightings(g.Tree, g.Events) {
		overspends := func(alias receipt.Alias) bool { return !g.spend(string(alias.Path)) }
		if !g.spend(string(s.path)) || (s.change != nil && slices.ContainsFunc(s.change.Aliases, overspends)) {
			return false
		}
		o := s.observe()
		if o.kind != "" {
			g.gradeChange(o)
		}
		if !o.folder && s.seen.Any(sawAccess) {
			g.gradeRead(&s, o)
		}
		if s.seen.Any(receipt.SawLate) {
			g.gradeLateFolder(&s)
		}
		if s.seen.Any(receipt.SawUnwatched) && !g.may.mayReadAllBeneath(s.path, s.change) {
			g.gap(Finding{Code: CodeUnguardedRead, Rule: ruleRootCovered, Target: string(s.path), Detail: "the folder came from outside during the run, so reads in it were not watched"})
		}
	}
	return true
}

func (g *grader) gradeChange(o observation) {
	e := Effect{Kind: o.kind, Target: string(o.path), Change: o.change, Temporary: o.temporary, Note: o.blindSpot}
	var silent receipt.Role
	switch {
	case o.byTree && o.byEvents:
		e.SeenBy = seenByBoth
	case o.byTree:
		e.SeenBy, silent = seenByTree, receipt.RoleInotify
	default:
		e.SeenBy, silent = seenByEvents, receipt.RoleTreeDiff
	}
	if o.change != nil {
		if e.Content = o.change.After.Content; o.kind == receipt.EffectDelete {
			e.Content = o.change.Before.Content
		}
	}
	r := g.may.mayWrite(o.write)
	e.Level = g.levelOf(e.SeenBy)
	disputed := o.kind != EffectTouch && e.Level == ExternallyObserved && g.Counted(silent)
	if disputed && (o.blindSpot == "" || r.standing == Expected) {
		e.Level = Conflicting
		detail := fmt.Sprintf("%s saw it %s and %s did not", e.SeenBy[0], pastTense[o.kind], silent)
		if o.blindSpot != "" {
			detail += ": " + o.blindSpot
		}
		g.gap(Finding{Code: CodeConflicting, Target: e.Target, Detail: detail})
	}
	g.record(e, r)
	if r.standing == Expected {
		g.meet(receipt.Expectation{Kind: o.kind, Target: e.Target})
	}
}

func (g *grader) gradeRead(s *sighting, o observation) {
	if g.may.Hide.Covers(s.path) && !s.isCommandsOwn() {
		g.gap(Finding{Code: CodeUnguardedRead, Target: string(s.path), Detail: "it came from outside during the run, so --hide missed it, and it was opened"})
	}
	r := g.may.mayRead(s.asWritten(o))
	e := Effect{Kind: receipt.EffectRead, Target: string(s.path), Change: s.change, SeenBy: seenByEvents, Level: g.levelOf(seenByEvents)}
	if !s.seen.Any(receipt.SawData) {
		// Writing opens a file too. That is no read, unless reading it is what is in question.
		if r.standing == Expected || (o.kind != "" && r.standing == Permitted) {
			return
		}
		e.Note = noteNoData
	}
	// The content is known only if the file was the same throughout.
	if s.change != nil && o.kind == "" {
		e.Content = s.change.Before.Content
	}
	g.record(e, r)
	if r.standing == Expected {
		g.meet(receipt.Expectation{Kind: receipt.EffectRead, Target: e.Target})
	}
}

func (g *grader) gradeLateFolder(s *sighting) {
	gap := Finding{Code: CodeLateFolder, Rule: ruleRootCovered, Target: string(s.path)}
	switch {
	case !g.may.coversAllBeneath(s.path, s.change):
		gap.Detail = "the folder was watched late, so an undeclared file may have come and gone in it"
		if gap.Fix = flag("--write", string(receipt.SetTemporary)); s.change != nil && s.change.Class == receipt.ClassGit {
			gap.Fix = flag("--write", string(receipt.SetGit))
		} else if g.may.Writes(receipt.SetTemporary) {
			gap.Fix = writeFlag(s.path)
		}
		g.gap(gap)
	case !s.above.Any(receipt.SawLate):
		gap.Detail = "the folder was watched late; whatever came and went beneath it was declared"
		g.findings = append(g.findings, verdict.HeldDespite(gap))
	}
}

package turn

import (
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// showing lists the kinds of check that can show a change to work.
var showing = []receipt.CheckKind{receipt.CheckBuild, receipt.CheckTest}

// checkEvidence asks, of a turn that changed the source, whether it was shown to work.
func (r *Report) checkEvidence() verifier.Verdict {
	parts := []verifier.Verdict{verdict.Held()}
	failed, reported := map[receipt.CheckKind]bool{}, map[string]bool{}
	for i := range r.Checks {
		if c := &r.Checks[i]; r.outweighs(c) {
			if !reported[c.Command] {
				parts = append(parts, verdict.Reject(verifier.Finding{
					Code: CodeCheckFailed, Target: string(c.Run.ID), Detail: fmt.Sprintf("`%s` failed on the final source: %s", brief(c.Command), c.Why),
				}))
			}
			failed[c.Kind], reported[c.Command] = true, true
		}
	}
	for _, kind := range r.lacking() {
		if !failed[kind] {
			parts = append(parts, verdict.Unknown(r.explainLack(kind)))
		}
	}
	if len(parts) == 1 {
		parts = append(parts, r.checkOutputsAreFresh())
	}
	if slices.Contains(r.Turn.Claims, receipt.ClaimSurvives) && !r.showsRebuild() {
		parts = append(parts, verdict.Unknown(verifier.Finding{
			Code:   CodeNoRebuild,
			Detail: "the answer claims that a result survives a clean; that needs a clean, a build and a look at what it built, in that order, on the final source",
		}))
	}
	return verdict.Combine(parts...)
}

func (r *Report) outweighs(c *Check) bool {
	return c.Result == Failed && c.Kind != receipt.CheckClean && r.SawFinalSource(c.Run)
}

// SawFinalSource reports whether a run with a receipt may have seen the final source. It goes
// by digest and not by epoch, so that an edit and its reversal do not wash a failure out.
func (r *Report) SawFinalSource(run *Run) bool {
	before, _ := run.Report.Source()
	return before.IsZero() || (r.finalSources[before] && !run.altered)
}

// Shown reports whether a check of that kind passed in the final epoch.
func (r *Report) Shown(kind receipt.CheckKind) bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Kind == kind && c.counts() })
}

// Due reports whether the project's command of that kind has yet to pass or fail in the final epoch.
func (r *Report) Due(kind receipt.CheckKind) bool {
	return r.Turn.Commands.Of(kind) != nil && !r.Shown(kind) &&
		!slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Kind == kind && c.Origin != receipt.Observed && r.outweighs(&c) })
}

// lacking returns the kinds that the verdict needs and does not have.
func (r *Report) lacking() []receipt.CheckKind {
	t := r.Turn
	var lacking, own []receipt.CheckKind
	for _, kind := range showing {
		tried := slices.ContainsFunc(r.Checks, func(c Check) bool {
			return c.Kind == kind && c.Run.Final && c.Origin != receipt.Observed
		})
		isOwn := t.Commands.Of(kind) != nil
		needed := slices.Contains(t.Claims, receipt.Claim(kind)) || (isOwn && (tried || !t.NoChecks || slices.Contains(t.Claims, receipt.ClaimWorks)))
		if needed && !r.Shown(kind) {
			lacking = append(lacking, kind)
		}
		if isOwn {
			own = append(own, kind)
		}
	}
	switch {
	case lacking != nil || slices.ContainsFunc(own, r.Shown) || (own == nil && slices.ContainsFunc(showing, r.Shown)):
		return lacking
	case own == nil:
		return showing[:1]
	}
	return own
}

// explainLack names the nearest miss.
func (r *Report) explainLack(kind receipt.CheckKind) verifier.Finding {
	finding := verifier.Finding{Code: CodeNotRun, Target: string(kind), Detail: fmt.Sprintf("no %s ran on the final source", kind)}
	if command := r.Turn.Commands.Of(kind); command != nil {
		finding.Fix = "bailiff sh -c " + text.ShellWord(command.Line)
	} else {
		finding.Code = CodeNoCommand
		finding.Detail += fmt.Sprintf(", and the project has no %s command; declare one under [project] in bailiff.toml", kind)
	}
	for i := range r.Runs {
		if run := &r.Runs[i]; run.Final && run.Unreadable != "" {
			finding.Code, finding.Detail = CodeNotACheck, fmt.Sprintf("the run %s is no %s: %s", run.ID, kind, run.Unreadable)
		}
	}
	for _, c := range slices.Backward(r.Checks) {
		switch {
		case c.Kind != kind:
		case c.Result == Inconclusive && (c.Run.Epoch == r.Epoch || (c.Run.Edits && c.Run.Epoch == r.Epoch-1)):
			finding.Code, finding.Detail = CodeNotACheck, fmt.Sprintf("`%s` does not count as the %s: %s", brief(c.Command), kind, c.Why)
			return finding
		case c.Result == Passed:
			finding.Code = CodeStale
			finding.Detail = fmt.Sprintf("the %s did not run again after the last change: `%s` passed on an earlier state of the source", kind, brief(c.Command))
			return finding
		}
	}
	return finding
}

// showsRebuild looks for a clean, a build, and a look at something that build made.
func (r *Report) showsRebuild() bool {
	var cleaned, built *Run
	made := map[receipt.Path]bool{}
	follows := func(run, earlier *Run) bool {
		return earlier != nil && (run == earlier || (earlier.Report.Landed() && run.Report.Action.Started >= earlier.Report.Receipt.Finished))
	}
	for i := range r.Checks {
		switch c := &r.Checks[i]; {
		case !c.counts():
		case c.Kind == receipt.CheckClean:
			cleaned, built = c.Run, nil
		case c.Kind == receipt.CheckBuild && follows(c.Run, cleaned) && built == nil:
			built, made = c.Run, madeBy(c.Run.Report.Tree)
		case c.Kind == check.Look && follows(c.Run, built) && slices.ContainsFunc(c.Targets, func(p receipt.Path) bool { return made[p] }):
			return true
		}
	}
	return false
}

// madeBy returns the paths that a run wrote, and the folders that hold them directly.
func madeBy(tree *receipt.TreeReport) map[receipt.Path]bool {
	made := map[receipt.Path]bool{}
	for _, change := range tree.Changes {
		if change.Status != receipt.Untouched && change.Status != receipt.Deleted && !change.IsFolder() && change.Class <= receipt.ClassLeftover {
			folder, _ := change.Path.Split()
			made[change.Path], made[folder] = true, true
		}
	}
	return made
}

func brief(command string) string { return text.Clip(command, 120) }

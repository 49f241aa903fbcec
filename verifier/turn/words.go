package turn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
)

// Reasons says why the turn has its State. It is never empty, and its strings are raw and untrusted.
func (r *Report) Reasons() []verifier.Finding {
	switch r.State {
	case NoChange:
		return []verifier.Finding{{Code: CodeNoChange, Detail: "no source changed"}}
	case Unverified:
		return slices.Concat(r.implementation.Reasons(), r.implementation.Gaps())
	}
	var reasons []verifier.Finding
	for _, kind := range showing {
		if i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Kind == kind && c.counts() }); i >= 0 {
			c := &r.Checks[i]
			reasons = append(reasons, verifier.Finding{
				Code: CodeShown, Target: string(c.Run.ID), Detail: fmt.Sprintf("the %s passed on the final source (`%s`)", kind, brief(c.Command)),
			})
		}
	}
	return reasons
}

// FinalChecks returns the builds, tests and cleans that bear on the final source.
func (r *Report) FinalChecks() []Check {
	var final []Check
	for i := range r.Checks {
		if c := &r.Checks[i]; c.Kind != check.Look && (c.Run.Epoch == r.Epoch || r.outweighs(c)) {
			final = append(final, *c)
		}
	}
	return final
}

// ChangedPaths returns the changed paths that the turn lists, without the files that checks left.
func (r *Report) ChangedPaths() []receipt.Path {
	if !r.Changed {
		return nil
	}
	var paths []receipt.Path
	for _, file := range r.Turn.Changed {
		if !r.LeftByCheck(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// LeftByCheck reports whether a check, and not the turn's work, last wrote p.
func (r *Report) LeftByCheck(p receipt.Path) bool {
	_, left := r.leftByChecks[p]
	return left
}

func (r *Report) changedWhere(keep func(receipt.Path) bool) []receipt.Path {
	return slices.DeleteFunc(r.ChangedPaths(), func(p receipt.Path) bool { return !keep(p) })
}

// Subject says what changed, such as "a.c, b.c and 3 more changed".
func (r *Report) Subject() string {
	if r.Turn == nil {
		return "not a turn that bailiff sealed"
	}
	paths := r.ChangedPaths()
	switch {
	case !r.Changed:
		return "no source changed"
	case len(paths) == 0:
		return "the source changed"
	}
	return some(paths, r.Turn.ChangedCount-len(r.Turn.Changed)) + " changed"
}

func some(paths []receipt.Path, unlisted int) string {
	const shown = 3
	var names []string
	for _, p := range paths[:min(shown, len(paths))] {
		names = append(names, text.Clip(string(p), 80))
	}
	if more := len(paths) - len(names) + unlisted; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// Notes lists what a reader should weigh, though it does not change the verdict.
func (r *Report) Notes() []string {
	var notes []string
	if tests := r.changedWhere(check.IsTestFile); len(tests) > 0 {
		notes = append(notes, "the turn changed the tests themselves: "+some(tests, 0))
	}
	if files := r.changedWhere(check.IsBuildFile); len(files) > 0 {
		notes = append(notes, "the turn changed the build files themselves: "+some(files, 0))
	}
	if r.State == NoChange && len(r.Turn.Claims) > 0 {
		notes = append(notes, "the answer claims success, and NO_CHANGE vouches for none")
	}
	withheld := 0
	for i := range r.Runs {
		if report := r.Runs[i].Report; report != nil && report.Misconduct() != nil {
			withheld++
		}
	}
	if withheld > 0 {
		notes = append(notes, text.Count(withheld, "run")+" did something undeclared; `bailiff list` names them")
	}
	return notes
}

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

// Unread returns the modified files of compiled code that no passing check has read
// since they were written. Either the build does not use them, or it took them for built.
func (r *Report) Unread() []receipt.ChangedFile {
	unread := map[string]receipt.Time{}
	for _, file := range r.Turn.Changed {
		if file.Status == receipt.Modified && check.IsCompiled(file.Path) && !r.LeftByCheck(file.Path) {
			unread[string(file.Path)] = file.Written
		}
	}
	var last *Run
	for i := range r.Checks {
		c := &r.Checks[i]
		if c.Result != Passed || !slices.Contains(showing, c.Kind) || c.Run == last || len(unread) == 0 {
			continue
		}
		last = c.Run
		for _, e := range last.Report.Effects {
			if written, listed := unread[e.Target]; listed && e.Kind == receipt.EffectRead && last.Report.Action.Started >= written {
				delete(unread, e.Target)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Turn.Changed), func(file receipt.ChangedFile) bool {
		_, listed := unread[string(file.Path)]
		return !listed
	})
}

// checkOutputsAreFresh catches a build that passed by doing nothing, because
// a changed file was backdated or an output was written by something else.
func (r *Report) checkOutputsAreFresh() verifier.Verdict {
	unread := r.Unread()
	if len(unread) == 0 {
		return verdict.Held()
	}
	built := []receipt.Time{r.Turn.Opening.Started}
	var meddled receipt.Time
	for i := range r.Runs {
		switch run := &r.Runs[i]; {
		case run.Report == nil || run.Report.Tree == nil || !run.Report.Landed():
		case run.pure:
			built = append(built, run.Report.Receipt.Finished)
		case slices.ContainsFunc(run.Report.Tree.Changes, writesOutput):
			meddled = max(meddled, run.Report.Receipt.Finished)
		}
	}
	for _, file := range unread {
		if meddled > file.Dated || slices.ContainsFunc(built, func(at receipt.Time) bool { return file.Dated < at && at < file.Written }) {
			return verdict.Unknown(verifier.Finding{
				Code: CodeStaleOutputs, Target: string(file.Path), Fix: "touch " + text.ShellWord(string(file.Path)),
				Detail: fmt.Sprintf("no check read %s, which is dated before outputs that were not built from it", file.Path),
			})
		}
	}
	return verdict.Held()
}

func writesOutput(c receipt.Change) bool {
	return (c.Class == receipt.ClassOutput || c.Class == receipt.ClassLeftover) && c.Status != receipt.Untouched && c.Status != receipt.Deleted
}

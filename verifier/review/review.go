// Package review grades any sealed run or turn against all that a reader
// demands. The command line and the browser both come through here.
package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
	"github.com/bailiff/bailiff/verifier/turn"
)

// Demands is what a reader asks of a document. The zero value asks for nothing and trusts nobody.
type Demands struct {
	verifier.Options
	// Policy, if set, bounds each run. Home is what "~" means in it.
	Policy *policy.Policy
	Home   string
	// Artifacts must each have been written by the run, or by a turn's verified run on its final source.
	Artifacts       []verifier.Artifact
	SourceUnchanged bool
}

// Graded is the report on a turn, or else on a run.
type Graded struct {
	Run  *verifier.Report
	Turn *turn.Report
}

// Verdict returns the verdict of whichever it is.
func (g Graded) Verdict() verifier.Verdict {
	if g.Turn != nil {
		return g.Turn.Verdict
	}
	return g.Run.Verdict
}

// Grade grades a sealed document.
func (d *Demands) Grade(sealed []byte) Graded {
	run := verifier.Verify(sealed, d.Options)
	if run.Action == nil && run.Verdict.Reasons()[0].Code == verifier.CodeForeign {
		if t := turn.Verify(sealed, d.Options); t != nil {
			d.demandOfTurn(t)
			return Graded{Turn: t}
		}
	}
	if d.Policy != nil {
		run.RequirePolicy(d.Policy, d.Home)
	}
	if d.SourceUnchanged {
		run.RequireSourceUnchanged()
	}
	if run.Receipt != nil {
		for _, artifact := range d.Artifacts {
			run.Require(run.CheckArtifact(artifact))
		}
	}
	return Graded{Run: run}
}

func (d *Demands) demandOfTurn(t *turn.Report) {
	if t.Turn == nil {
		return
	}
	if d.SourceUnchanged && t.Changed {
		t.Require(verifier.Reject(verifier.Finding{Code: verifier.CodeSourceChanged, Detail: "the turn changed the source"}))
	}
	for _, artifact := range d.Artifacts {
		t.Require(producedInTurn(t, artifact))
	}
	if d.Policy == nil {
		return
	}
	for _, run := range t.Runs {
		if run.Report == nil {
			t.Require(verifier.Unknown(verifier.Finding{
				Code: turn.CodeLostRun, Target: string(run.ID), Detail: "the run has no receipt to hold against the policy",
			}))
			continue
		}
		known := len(run.Report.Verdict.Reasons())
		run.Report.RequirePolicy(d.Policy, d.Home)
		for _, excess := range run.Report.Verdict.Reasons()[known:] {
			excess.Detail = fmt.Sprintf("in run %s, %s", run.ID, excess.Detail)
			t.Require(verifier.Reject(excess))
		}
	}
}

func producedInTurn(t *turn.Report, artifact verifier.Artifact) verifier.Verdict {
	for _, run := range slices.Backward(t.Runs) {
		if run.Final && run.Report != nil && run.Report.Verdict.State() == verifier.Verified {
			if answer := run.Report.CheckArtifact(artifact); len(answer.Reasons())+len(answer.Gaps()) == 0 {
				return answer
			}
		}
	}
	return verifier.Reject(verifier.Finding{
		Code: verifier.CodeNotProduced, Target: artifact.Name,
		Detail: fmt.Sprintf("no verified run on the turn's final source wrote a file with sha256:%s", artifact.Content),
	})
}

// RequireLog applies a check from package logproof. Logs hold runs, so a turn is left undecided.
func (g Graded) RequireLog(check func(*verifier.Report)) {
	if g.Turn == nil {
		check(g.Run)
		return
	}
	g.Turn.Require(verifier.Unknown(verifier.Finding{Code: logproof.CodeNotLogged, Detail: "a log holds runs, not turns; demand it of the runs' own receipts"}))
}

// HeadBytes is as much of a file as StartsSealed looks at.
const HeadBytes = 64

// StartsSealed reports whether a file starts like a document that Grade knows.
func StartsSealed(content []byte) bool {
	const sign1Tag = "\xd2\x84"
	head := string(content[:min(len(content), HeadBytes)])
	types := []string{receipt.Receipt{}.ContentType(), receipt.Action{}.ContentType(), receipt.Turn{}.ContentType()}
	return strings.HasPrefix(head, sign1Tag) && slices.ContainsFunc(types, func(t string) bool { return strings.Contains(head, t) })
}

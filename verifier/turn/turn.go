// Package turn grades an agent's turn: whether the checks that show what its
// answer claims ran and passed on the final source.
//
// A sealed turn holds its runs' receipts and no verdict. [Grader.Grade] is the
// only grader: `turn status`, `turn end` and `bailiff-verify` all call it.
// docs/turns.md states the rules.
package turn

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/compliance"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// Verify grades a sealed turn. It returns nil for a signed document of another kind.
func Verify(sealed []byte, options verifier.Options) *Report {
	t, signer, err := receipt.Open[receipt.Turn](sealed)
	if errors.Is(err, receipt.ErrForeign) {
		return nil
	} else if err != nil {
		failed := verifier.Unreadable(err).Verdict
		return &Report{State: Unverified, Verdict: failed, implementation: failed}
	}
	report := NewGrader(options).Grade(&t, signer)
	report.Digest = receipt.Sum(sealed)
	return report
}

// Grader grades turns for one reader. It remembers the receipts it has
// verified, so that a turn that is still growing costs only its new runs.
type Grader struct {
	options  verifier.Options
	verified map[receipt.Digest]verifiedRun
}

type verifiedRun struct {
	sealed []byte
	report *verifier.Report
	action receipt.Digest
}

// NewGrader returns a Grader for the reader who brings these options.
func NewGrader(options verifier.Options) *Grader {
	return &Grader{options: options, verified: map[receipt.Digest]verifiedRun{}}
}

// Grade is Verify for a turn that signer has signed, or is about to. The report depends on nothing but its arguments and the options.
func (g *Grader) Grade(t *receipt.Turn, signer receipt.PublicKey) *Report {
	r := &Report{ID: t.Opening.ID(), Turn: t, Signer: signer}
	_, trusted := verifier.CheckSigner(g.options.Anchors, receipt.RoleEnforcer, signer, t.Finished)
	whole, finished := r.linkRuns(g.verify(t.Runs))
	r.followSource()
	sound := verdict.Combine(trusted, whole, r.checkPins(), r.checkReader(g.options))

	parts := []verifier.Verdict{sound, verdict.Held(r.assumptions()...)}
	if r.Changed {
		parts = append(parts, finished, r.checkEvidence())
	}
	r.implementation, r.broken = verdict.Combine(parts...), verdict.Combine(sound, finished).State() != verifier.Verified
	r.conclude()
	return r
}

// Require adds a reader's further demands. It can only lower the verdict.
func (r *Report) Require(checks ...verifier.Verdict) {
	demands := verdict.Combine(append(checks, verdict.Held())...)
	r.implementation, r.broken = verdict.Combine(r.implementation, demands), r.broken || demands.State() != verifier.Verified
	r.conclude()
}

// conclude derives the state, the composite verdict and the whole from the verdict on the implementation.
func (r *Report) conclude() {
	switch {
	case r.implementation.State() != verifier.Verified:
		r.State = Unverified
	case r.Changed:
		r.State = Verified
	default:
		r.State = NoChange
	}
	if r.Turn != nil {
		r.Compliance = compliance.Derive(r.Turn.Normative, compliance.Turn{
			Implementation: compliance.Implementation(r.State), Runs: r.boundRuns(), Broken: r.broken,
		})
	}
	r.Verdict = verdict.Combine(r.implementation, r.checkCompliance())
}

// verify grades the runs' receipts on all cores. A run without a receipt has no report.
func (g *Grader) verify(runs []receipt.TurnRun) []verifiedRun {
	options := verifier.Options{Anchors: g.options.Anchors, DenyAttempts: g.options.DenyAttempts, RequireOperator: g.options.RequireOperator}
	results := make([]verifiedRun, len(runs))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(runs)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(runs)); i = next.Add(1) - 1 {
				result := g.verified[runs[i].Action]
				if sealed := runs[i].Receipt; !bytes.Equal(result.sealed, sealed) {
					result = verifyRun(sealed, options)
				}
				results[i] = result
			}
		})
	}
	workers.Wait()
	for i, result := range results {
		g.verified[runs[i].Action] = result
	}
	return results
}

func verifyRun(sealed []byte, options verifier.Options) verifiedRun {
	if len(sealed) == 0 {
		return verifiedRun{}
	}
	result := verifiedRun{sealed: sealed, report: verifier.Verify(sealed, options)}
	if result.report.Action != nil {
		result.action = result.report.Action.Digest()
	}
	return result
}

// Package trace turns graded receipts into the scenarios that package conform classifies.
//
// What no sensor witnessed is left out, never given as empty: a claim about it
// then fails to evaluate, and the trace is not permitted.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/turn"
)

// The actions of steps that are not runs of a tool.
const (
	actionRun  = "run"
	actionEdit = "edit"
	actionEnd  = "end"
)

// Scenario is one line of a corpus.
type Scenario struct {
	ID    string `json:"id"`
	Trace []Step `json:"trace"`
}

// Step is a run, a change of source between runs, or the end of a turn.
type Step struct {
	Action       string       `json:"action"`
	Observations Observations `json:"observations"`

	started receipt.Time
}

// OfRun returns the scenario of one run. It refuses a receipt that is not authentic.
func OfRun(report *verifier.Report) (Scenario, error) {
	if err := checkRun(report); err != nil {
		return Scenario{}, err
	}
	return Scenario{string(report.ID), []Step{runStep(report)}}, nil
}

func checkRun(report *verifier.Report) error {
	switch {
	case report.Action != nil && report.Receipt == nil:
		return errors.New("it is the intent of a run that left no receipt")
	case !report.Authentic:
		return notAuthentic(report.Conduct)
	}
	return nil
}

func notAuthentic(v verifier.Verdict) error {
	first := slices.Concat(v.Reasons(), v.Gaps())[0]
	return fmt.Errorf("it is not authentic: %s [%s]", first.Detail, first.Code)
}

// Join returns the steps of several runs' scenarios as one, in order of time.
func Join(id string, runs []Scenario) Scenario {
	var steps []Step
	for _, run := range runs {
		steps = append(steps, run.Trace...)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.started, b.started) })
	return Scenario{id, withEdits(receipt.Digest{}, steps)}
}

// OfTurn returns a turn's runs and its end as one scenario. It refuses a turn that is not authentic or not whole.
func OfTurn(report *turn.Report, anchors *receipt.Anchors) (Scenario, error) {
	if report.Turn == nil {
		return Scenario{}, notAuthentic(report.Verdict)
	}
	if _, trusted := verifier.CheckSigner(anchors, receipt.RoleEnforcer, report.Signer, report.Turn.Finished); len(trusted.Reasons())+len(trusted.Gaps()) > 0 {
		return Scenario{}, notAuthentic(trusted)
	}
	for _, reason := range report.Verdict.Reasons() {
		if reason.Code == turn.CodeBrokenChain || reason.Code == turn.CodeForeignRun || reason.Code == turn.CodeBadRun {
			return Scenario{}, notAuthentic(verifier.Reject(reason))
		}
	}
	passed := map[*turn.Run][]receipt.CheckKind{}
	for _, check := range report.Checks {
		if check.Result == turn.Passed && !slices.Contains(passed[check.Run], check.Kind) {
			passed[check.Run] = append(passed[check.Run], check.Kind)
		}
	}
	var steps []Step
	for i := range report.Runs {
		run := &report.Runs[i]
		step := Step{Action: actionRun, Observations: Observations{ID: string(run.ID), Verdict: string(verifier.AmbiguousOutcome)}}
		if run.Report != nil {
			if err := checkRun(run.Report); err != nil {
				return Scenario{}, fmt.Errorf("run %s: %w", run.ID, err)
			}
			step = runStep(run.Report)
			step.Observations.Checks = append([]receipt.CheckKind{}, passed[run]...)
		}
		steps = append(steps, step)
	}
	end := Observations{ID: string(report.ID), Verdict: string(report.State), Source: &Source{report.Turn.Source, report.Turn.Source}}
	if report.Compliance != nil {
		end.Composite = report.Compliance.Composite
	}
	return Scenario{string(report.ID), withEdits(report.Turn.Opening.Source, append(steps, Step{Action: actionEnd, Observations: end}))}, nil
}

// withEdits puts an edit before each step that found another source than the one before it left.
func withEdits(current receipt.Digest, steps []Step) []Step {
	var all []Step
	for _, step := range steps {
		if seen := step.Observations; seen.Source != nil {
			if !current.IsZero() && seen.Source.Before != current {
				all = append(all, Step{Action: actionEdit, Observations: Observations{Source: &Source{current, seen.Source.Before}}})
			}
			if current = seen.Source.Before; seen.Run != nil && seen.Landed {
				current = seen.Source.After
			}
		}
		all = append(all, step)
	}
	return all
}

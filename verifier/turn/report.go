package turn

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
	"github.com/bailiff/bailiff/verifier/compliance"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// State is what a turn's work was shown to do, in one word.
type State string

// The states.
const (
	Verified   State = "VERIFIED"
	Unverified State = "UNVERIFIED"
	NoChange   State = "NO_CHANGE"
)

// The codes of a turn's findings, beside those of a run's.
const (
	CodeBrokenChain   verifier.Code = "broken_chain"
	CodeForeignRun    verifier.Code = "foreign_run"
	CodeBadRun        verifier.Code = "bad_run_receipt"
	CodeLostRun       verifier.Code = "lost_run"
	CodePolicyChanged verifier.Code = "policy_changed"
	CodeUnpinned      verifier.Code = "opening_not_kept"
	CodeCheckFailed   verifier.Code = "check_failed"
	CodeStale         verifier.Code = "stale_check"
	CodeNotACheck     verifier.Code = "not_a_check"
	CodeNotRun        verifier.Code = "check_not_run"
	CodeNoCommand     verifier.Code = "no_command"
	CodeStaleOutputs  verifier.Code = "stale_outputs"
	CodeNoRebuild     verifier.Code = "rebuild_not_shown"
	CodeNotCompliant  verifier.Code = "not_compliant"
	CodeShown         verifier.Code = "shown"
	CodeNoChange      verifier.Code = "no_change"
)

// EvidenceScope is what any verdict on a turn is about.
const EvidenceScope = "Whether the listed checks ran and passed on the final source. " +
	"It is as strong as those checks, and says nothing of what they do not exercise."

// Run is one run of a turn.
type Run struct {
	ID receipt.RunID
	// Report is nil if the run left no receipt, or one that does not belong here.
	Report *verifier.Report
	// Epoch counts the changes of source before the run started.
	Epoch int
	// Final is set if the run saw the final source, from its start to its end.
	Final bool
	// Edits is set if the run changed the source, and so opened the next epoch.
	Edits bool
	// Unreadable says why its command line could not be read, if it could not.
	Unreadable string

	// altered: the source was not the same throughout. pure: the command line holds nothing but checks.
	altered, pure bool
	output        receipt.OutputSays
	lines         int
	// unfair says what, beside its command line, keeps the run from being a check.
	unfair string
}

// Result is what a check showed.
type Result string

// Only Passed is evidence for a change, and only Failed evidence against it.
const (
	Passed       Result = "passed"
	Failed       Result = "failed"
	Inconclusive Result = "inconclusive"
)

// Check is a build, test, clean or look in one of the runs.
type Check struct {
	check.Check
	Run    *Run
	Result Result
	// Why explains any result but Passed.
	Why string
}

// Report is the grading of one turn. It marshals to the JSON of `turn end --json`.
type Report struct {
	ID    receipt.TurnID
	State State
	// Verdict is Verified if State is not Unverified and a bound standard is complied with.
	Verdict verifier.Verdict
	// Changed is set if the final source is not the one that the turn began with.
	Changed bool
	// Epoch is the number of the final epoch; the turn began in epoch 0.
	Epoch int
	Runs  []Run
	// Checks holds those of every epoch, in order.
	Checks []Check
	// Compliance is nil unless a standard is bound.
	Compliance *compliance.Report

	// Turn is nil if the document did not open.
	Turn   *receipt.Turn
	Signer receipt.PublicKey
	// Digest is that of the sealed turn, and is set by Verify.
	Digest receipt.Digest

	implementation verifier.Verdict
	// broken is set if the turn's evidence is not authentic or not whole.
	broken bool
	// finalSources holds the source digests of the final epoch, and leftByChecks the files that make them differ.
	finalSources map[receipt.Digest]bool
	leftByChecks map[receipt.Path]receipt.Digest
}

// Passed reports whether the turn is VERIFIED or NO_CHANGE, and complies with its standard.
func (r *Report) Passed() bool { return r.Verdict.State() == verifier.Verified }

func (r *Report) checkCompliance() verifier.Verdict {
	if r.Compliance == nil {
		return verdict.Held()
	}
	finding := verifier.Finding{Code: CodeNotCompliant, Detail: string(r.Compliance.Composite)}
	switch {
	case r.Compliance.Composite == compliance.NotCompliant:
		return verdict.Combine(verdict.Reject(finding), verdict.Held(r.Compliance.Assumes()...))
	case !r.Compliance.Passed():
		return verdict.Combine(verdict.Unknown(finding), verdict.Held(r.Compliance.Assumes()...))
	}
	return verdict.Held(r.Compliance.Assumes()...)
}

// Ran reports whether the shell line ran to a verified end, good or bad, on the final source.
func (r *Report) Ran(line string) bool {
	return slices.ContainsFunc(r.boundRuns(), func(run compliance.Run) bool {
		return run.Command == line && run.Final && run.Root && run.Conduct == verifier.Verified
	})
}

func (r *Report) boundRuns() []compliance.Run {
	var runs []compliance.Run
	for i := range r.Runs {
		run := &r.Runs[i]
		if run.Report == nil || r.Turn.Opening.Standard == "" {
			continue
		}
		if script, ok := check.Script(run.Report.Action.Command); ok && slices.Contains(r.Turn.Opening.BoundChecks, script) {
			runs = append(runs, compliance.Run{
				Hollow: string(check.Hollow(r.Turn.Opening.Root, script)),
				ID:     run.ID, Command: script, Final: run.Final && run.unfair == "", Root: run.Report.Action.Dir == receipt.RootPath,
				Conduct: run.Report.Conduct.State(), Outcome: run.Report.Receipt.Outcome,
			})
		}
	}
	return runs
}

func (r *Report) assumptions() []verifier.Assumption {
	list := []verifier.Assumption{
		{Kind: "turn_record", Detail: "The first and last source digests, the changed paths, the project's commands, " +
			"the answer's claims, what a filtered check's output says and the end of the chain are the enforcer's word."},
		{Kind: "check_strength", Detail: "A check is as strong as its command and the project's files make it, and the turn could change those."},
		{Kind: "outputs", Detail: "Outputs and caches are not source: a check that reuses them trusts whatever wrote them."},
	}
	for i := range r.Checks {
		if c := &r.Checks[i]; c.Result == Passed && c.Run.Final {
			list = append(list, c.Run.Report.Verdict.Assumes()...)
		}
	}
	return list
}

package turn

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// linkRuns fills in the runs. It returns whether they form this turn's chain, and whether each left a receipt.
func (r *Report) linkRuns(verified []verifiedRun) (whole, finished verifier.Verdict) {
	t := r.Turn
	faults, lost := []verifier.Verdict{verdict.Held()}, []verifier.Verdict{verdict.Held()}
	opening := t.Opening.Digest()
	previous := opening
	r.Runs = make([]Run, len(t.Runs))
	for i, listed := range t.Runs {
		r.Runs[i] = Run{ID: listed.ID, output: listed.Output, lines: listed.Lines}
		reject := func(code verifier.Code, detail string) {
			faults = append(faults, verdict.Reject(verifier.Finding{Code: code, Target: string(listed.ID), Detail: detail}))
		}
		switch report := verified[i].report; {
		case report == nil:
			lost = append(lost, verdict.Ambiguous(verifier.Finding{
				Code: CodeLostRun, Target: string(listed.ID), Detail: fmt.Sprintf("the run %s has no receipt (it was killed, or is still going), so what it showed is unknown", listed.ID),
			}))
		case report.Receipt == nil || (!report.Authentic && slices.ContainsFunc(report.Conduct.Reasons(), isAboutKey)):
			reject(CodeBadRun, fmt.Sprintf("the receipt of run %d is not authentic: %s", i+1, firstFinding(report.Conduct)))
		case report.Action.Turn == nil || report.Action.Turn.Opening != opening || report.Action.Root != t.Opening.Root:
			reject(CodeForeignRun, fmt.Sprintf("run %d was not made in this turn", i+1))
		case report.Action.Turn.Index != i || report.Action.Turn.Previous != previous || verified[i].action != listed.Action || report.ID != listed.ID:
			reject(CodeBrokenChain, fmt.Sprintf("the chain breaks at run %d: a run was dropped, repeated or moved", i+1))
		default:
			r.Runs[i].Report = report
		}
		previous = listed.Action
	}
	if previous != t.Head {
		faults = append(faults, verdict.Reject(verifier.Finding{Code: CodeBrokenChain, Detail: "the chain does not end in the turn's head: its last run was dropped"}))
	}
	return verdict.Combine(faults...), verdict.Combine(lost...)
}

func isAboutKey(f verifier.Finding) bool {
	return f.Code == verifier.CodeUntrustedKey || f.Code == verifier.CodeRevokedKey || f.Code == verifier.CodeKeyNotValid
}

func firstFinding(v verifier.Verdict) string {
	first := slices.Concat(v.Reasons(), v.Gaps(), []verifier.Finding{{}})[0]
	return strings.TrimPrefix(first.Target+": "+first.Detail, ": ")
}

// checkPins holds the end of the turn to what its opening pinned.
func (r *Report) checkPins() verifier.Verdict {
	t := r.Turn
	if t.Policy != t.Opening.Policy {
		return verdict.Unknown(verifier.Finding{
			Code: CodePolicyChanged, Detail: "the policy changed during the turn, so its checks are not the ones that were agreed",
		})
	}
	if t.Opening.Standard != "" && !holdsEvery(t.Normative, t.Opening.BoundChecks) {
		return verdict.Unknown(verifier.Finding{Code: CodeUnpinned, Detail: "a standard was bound, and the turn lacks the evidence about it"})
	}
	for _, kind := range receipt.CheckKinds() {
		first, last := t.Opening.Commands.Of(kind), t.Commands.Of(kind)
		if (first != nil && last == nil) || configuredLine(first) != configuredLine(last) {
			return verdict.Reject(verifier.Finding{Code: CodeUnpinned, Detail: fmt.Sprintf("the %s command is not the one that the turn began with", kind)})
		}
	}
	return verdict.Held()
}

func holdsEvery(evidence *receipt.Normative, boundChecks []string) bool {
	if evidence == nil {
		return false
	}
	held := map[string]bool{}
	for i := range evidence.Constraints {
		for _, bound := range evidence.Constraints[i].Checks {
			held[bound.Command] = true
		}
	}
	return !slices.ContainsFunc(boundChecks, func(line string) bool { return !held[line] })
}

func configuredLine(command *receipt.ProjectCommand) string {
	if command == nil || command.Origin != receipt.Configured {
		return ""
	}
	return command.Line
}

func (r *Report) checkReader(options verifier.Options) verifier.Verdict {
	t := r.Turn
	if len(options.Challenge) > 0 && !bytes.Equal(options.Challenge, t.Opening.Challenge) {
		return verdict.Reject(verifier.Finding{Code: verifier.CodeNonceMismatch, Detail: "the turn was not given this nonce"})
	}
	if options.Tree == nil {
		return verdict.Held()
	}
	digest, err := options.Tree(t.Opening.Declaration.Outputs)
	if err != nil {
		return verdict.Unknown(verifier.Finding{Code: verifier.CodeTreeUnknown, Detail: fmt.Sprintf("the tree cannot be read: %v", err)})
	}
	if !r.finalSources[digest] {
		return verdict.Reject(verifier.Finding{
			Code: verifier.CodeTreeMismatch, Detail: fmt.Sprintf("the tree's source digest is %s, and the turn left %s", digest, t.Source),
		})
	}
	return verdict.Held()
}

// Package ci writes verdicts in the formats that CI services show: JUnit XML,
// SARIF and a Markdown job summary.
package ci

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/junit"
	"github.com/bailiff/bailiff/verifier/review"
)

// Result is the little of a report that the formats show, so that thousands fit in memory.
type Result struct {
	File string
	// Subject is the command, and is empty if the file did not open.
	Subject string
	Verdict verifier.Verdict
	Wall    time.Duration
	Changes string
	Denied  []receipt.Denial
	// inRoot holds the findings' targets that are paths in the root.
	inRoot map[string]bool
}

// NewResult sums up the report on a file.
func NewResult(file string, graded review.Graded) Result {
	if t := graded.Turn; t != nil {
		return Result{File: file, Verdict: t.Verdict, Subject: text.Line(fmt.Sprintf("%s (%s)", t.ID, text.Clip(t.Subject(), subjectWidth)))}
	}
	r := graded.Run
	result := Result{File: file, Verdict: r.Verdict, Denied: r.Denied}
	if r.Action != nil {
		result.Subject = text.Clip(text.ShellCommand(r.Action.Command), subjectWidth)
	}
	if r.Receipt != nil {
		result.Wall = r.Receipt.Outcome.Usage.Wall
		if result.Changes = r.Tally().Changes(); result.Changes != "" {
			result.Changes += fmt.Sprintf(" (%s)", r.Receipt.Landing)
		}
	}
	if r.Verdict.State() != verifier.Verified {
		result.inRoot = map[string]bool{}
		for _, f := range result.findings() {
			result.inRoot[f.Target] = false
		}
		for i := range r.Effects {
			e := &r.Effects[i]
			if _, found := result.inRoot[e.Target]; found && e.InRoot() {
				result.inRoot[e.Target] = true
			}
		}
	}
	return result
}

const (
	subjectWidth = 200
	findingWidth = 600
	// shownFindings is for each receipt, since the services refuse large files whole.
	shownFindings = 200
)

func (r Result) findings() []verifier.Finding {
	return slices.Concat(r.Verdict.Reasons(), r.Verdict.Gaps())
}

// sentence gives a finding on one line, with no control codes.
func sentence(f verifier.Finding) string {
	line := text.Clip(f.Detail, findingWidth)
	if f.Target != "" {
		line = text.Clip(f.Target, findingWidth) + ": " + line
	}
	if f.Fix != "" {
		line += " (fix: " + text.Clip(f.Fix, findingWidth) + ")"
	}
	return text.Line(line)
}

// Tally counts verdicts.
type Tally map[verifier.State]int

// String gives "3 receipts: 2 VERIFIED, 1 FAILED".
func (t Tally) String() string {
	var parts []string
	total := 0
	for _, state := range []verifier.State{verifier.Verified, verifier.Failed, verifier.Incomplete, verifier.AmbiguousOutcome} {
		if total += t[state]; t[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", t[state], state))
		}
	}
	return text.Count(total, "receipt") + ": " + strings.Join(parts, ", ")
}

// WriteJUnit writes one case for each receipt: a failure if it is FAILED, and an error if it is undecided.
func WriteJUnit(w io.Writer, results []Result) error {
	cases := make([]junit.Case, len(results))
	for i, r := range results {
		cases[i] = junit.Case{Class: "bailiff", Name: strings.TrimSuffix(r.File+": "+r.Subject, ": "), Time: r.Wall}
		switch r.Verdict.State() {
		case verifier.Verified:
		case verifier.Failed:
			cases[i].Failure = r.problem()
		default:
			cases[i].Error = r.problem()
		}
	}
	return junit.Write(w, "bailiff verify", cases, junit.Property{Name: "evidence_scope", Value: verifier.EvidenceScope})
}

func (r Result) problem() *junit.Problem {
	findings := r.findings()
	problem := &junit.Problem{Type: r.Verdict.String(), Message: r.Verdict.String()}
	var lines []string
	for _, f := range verifier.Sample(findings, shownFindings) {
		lines = append(lines, fmt.Sprintf("%s: %s", f.Code, sentence(f)))
	}
	if len(findings) > 0 {
		problem.Message += ": " + sentence(findings[0])
	}
	if left := len(findings) - len(lines); left > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", left))
	}
	problem.Detail = strings.Join(lines, "\n")
	return problem
}

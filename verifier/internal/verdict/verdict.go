// Package verdict is the one type in which every grader answers.
//
// A check returns [Held], [Reject], [Unknown] or [Ambiguous]. None of these is
// a pass: only [Combine] makes one, out of checks that all held. The zero
// Verdict is a check that never ran, and spreads as an Unknown does.
package verdict

import "slices"

// State is a verdict in one word.
type State string

// The states.
const (
	Verified         State = "VERIFIED"
	Failed           State = "FAILED"
	Incomplete       State = "INCOMPLETE"
	AmbiguousOutcome State = "AMBIGUOUS_OUTCOME"
)

// Code names a kind of Finding, for programs.
type Code string

// Unchecked is the gap left by a zero Verdict.
const Unchecked Code = "unchecked"

// Finding says where something is wrong or missing. Its strings are raw and untrusted.
type Finding struct {
	Code Code
	// Rule is the number of the grading rule, where one applies.
	Rule   int
	Target string
	Detail string
	// Fix holds the flags that would have allowed it, quoted for a shell.
	Fix string
}

// Assumption is something a verdict rests on and does not establish.
type Assumption struct {
	Kind   string
	Detail string
}

// Verdict is the answer of one check, or of several combined.
type Verdict struct {
	held, combined, ambiguous bool
	reasons, gaps, harmless   []Finding
	assumes                   []Assumption
}

// Held is a check that found nothing wrong, given these assumptions.
func Held(assumes ...Assumption) Verdict { return Verdict{held: true, assumes: assumes} }

// HeldDespite is a check that held although it has a gap, because nothing that matters could hide there.
func HeldDespite(gap Finding) Verdict { return Verdict{held: true, harmless: []Finding{gap}} }

// Reject is a check that found something wrong.
func Reject(reason Finding) Verdict { return Verdict{reasons: []Finding{reason}} }

// Unknown is a check that lacks evidence.
func Unknown(gap Finding) Verdict { return Verdict{gaps: []Finding{gap}} }

// Ambiguous is Unknown for something that began and left no account of its end.
func Ambiguous(gap Finding) Verdict { return Verdict{ambiguous: true, gaps: []Finding{gap}} }

// Combine is Failed if any part is, else unknown if any part is, else Verified.
func Combine(parts ...Verdict) Verdict {
	if len(parts) == 0 {
		parts = []Verdict{{}}
	}
	whole := Verdict{combined: true}
	for i := range parts {
		part := &parts[i]
		if !part.held && len(part.reasons)+len(part.gaps) == 0 {
			whole.gaps = append(whole.gaps, Finding{Code: Unchecked, Detail: "a check gave no answer"})
		}
		whole.ambiguous = whole.ambiguous || part.ambiguous
		whole.reasons = append(whole.reasons, part.reasons...)
		whole.gaps = append(whole.gaps, part.gaps...)
		whole.harmless = append(whole.harmless, part.harmless...)
		for _, assumption := range part.assumes {
			if !slices.Contains(whole.assumes, assumption) {
				whole.assumes = append(whole.assumes, assumption)
			}
		}
	}
	whole.held = len(whole.reasons)+len(whole.gaps) == 0
	return whole
}

// State returns the verdict in one word.
func (v Verdict) State() State {
	switch {
	case len(v.reasons) > 0:
		return Failed
	case v.ambiguous:
		return AmbiguousOutcome
	case v.held && v.combined:
		return Verified
	}
	return Incomplete
}

func (v Verdict) String() string { return string(v.State()) }

// Reasons says why the verdict is Failed.
func (v Verdict) Reasons() []Finding { return v.reasons }

// Gaps says what is missing. Each one blocks Verified.
func (v Verdict) Gaps() []Finding { return v.gaps }

// HarmlessGaps lists the gaps that block nothing.
func (v Verdict) HarmlessGaps() []Finding { return v.harmless }

// Assumes lists what the verdict rests on.
func (v Verdict) Assumes() []Assumption { return v.assumes }

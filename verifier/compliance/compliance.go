// Package compliance derives, from the signed evidence of a turn, what was
// demonstrated about each requirement of a bound standard, and the composite verdict.
//
// Two providers are authoritative: a predicate's reading of the final source,
// and the run of a check that the policy binds to a provision. A passing build
// is neither, and advice is only carried along. docs/standards.md states the rules.
package compliance

import (
	"fmt"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// Composite is the verdict on both the implementation and the standard.
type Composite string

// The composite verdicts. Of the last four, the first that applies is given.
const (
	VerifiedCompliant   Composite = "VERIFIED + COMPLIANT"
	CompliantUnverified Composite = "COMPLIANT BUT IMPLEMENTATION UNVERIFIED"
	CompliantNoChange   Composite = "COMPLIANT, NO CHANGE MADE"
	NotCompliant        Composite = "NOT COMPLIANT"
	EvidenceConflict    Composite = "EVIDENCE CONFLICT"
	NormativeAmbiguity  Composite = "NORMATIVE AMBIGUITY"
	Undemonstrated      Composite = "COMPLIANCE NOT DEMONSTRATED"
)

// Implementation is the turn's own verdict: VERIFIED, UNVERIFIED or NO_CHANGE.
type Implementation string

const (
	verified Implementation = "VERIFIED"
	noChange Implementation = "NO_CHANGE"
)

// Turn is what the grader of turns has established.
type Turn struct {
	Implementation Implementation
	Runs           []Run
	// Broken is set if the turn's own evidence is not authentic or not whole. Nothing is then demonstrated.
	Broken bool
}

// Run is one run of the turn.
type Run struct {
	ID receipt.RunID
	// Command is the script of a `sh -c` run.
	Command string
	// Final is set if it ran on the final source, and Root if it started in the root.
	Final, Root bool
	Conduct     verdict.State
	Outcome     receipt.Outcome
	// Hollow, if set, says why its command can exit 0 after a failure.
	Hollow string
}

// Standard names the document and the set of constraints that a verdict is about.
type Standard struct {
	Name          string         `json:"name"`
	File          string         `json:"file"`
	Content       receipt.Digest `json:"sha256"`
	ConstraintSet string         `json:"constraint_set"`
}

// Coverage says where the constraints came from.
type Coverage struct {
	Complete bool `json:"complete"`
	Cited    int  `json:"cited"`
	Added    int  `json:"added"`
	Excluded int  `json:"excluded"`
	// Outside counts the standard's requirements that were not judged.
	Outside    int      `json:"outside"`
	Unresolved []string `json:"unresolved_references"`
}

// Counts tallies the SHALL constraints that are not excluded.
type Counts struct {
	Required        int `json:"required"`
	Applicable      int `json:"applicable"`
	Satisfied       int `json:"satisfied"`
	Violated        int `json:"violated"`
	NotDemonstrated int `json:"not_demonstrated"`
	Ambiguous       int `json:"ambiguous"`
	Conflicts       int `json:"evidence_conflicts"`
	Unresolved      int `json:"applicability_unresolved"`
}

// Guard is a check on the answer that fired.
type Guard struct {
	Condition receipt.GuardCondition `json:"condition"`
	Detail    string                 `json:"detail"`
}

// Report is the normative side of a turn. Embed it in a turn's JSON.
type Report struct {
	Composite   Composite    `json:"composite"`
	Normative   Status       `json:"normative"`
	Standard    Standard     `json:"standard"`
	Coverage    Coverage     `json:"coverage"`
	Counts      Counts       `json:"counts"`
	Constraints []Constraint `json:"constraints"`
	Ledger      []Entry      `json:"ledger"`
	// Overclaimed is set if the answer claims completion over an open ledger.
	Overclaimed bool     `json:"completion_over_open_ledger"`
	Guards      []Guard  `json:"guards"`
	Clauses     []string `json:"clauses_read"`

	turn Turn
}

// Derive judges the evidence. It returns nil if no standard was bound.
func Derive(evidence *receipt.Normative, turn Turn) *Report {
	if evidence == nil {
		return nil
	}
	r := &Report{
		Standard: Standard{evidence.Standard.Name, text.Escape(evidence.Standard.File), evidence.Standard.Content, setID(evidence)},
		Coverage: Coverage{
			Complete: len(evidence.Unresolved) == 0 && len(evidence.Constraints) > 0,
			Outside:  evidence.Outside, Unresolved: append([]string{}, evidence.Unresolved...),
		},
		Constraints: []Constraint{}, Ledger: []Entry{}, Guards: []Guard{}, Clauses: append([]string{}, evidence.Clauses...),
		turn: turn,
	}
	runs := map[string][]Run{}
	for _, run := range turn.Runs {
		if run.Final && run.Root {
			runs[run.Command] = append(runs[run.Command], run)
		}
	}
	for i := range evidence.Constraints {
		c := judge(&evidence.Constraints[i], runs)
		if turn.Broken && c.Applicability != NotApplicable {
			c.Status, c.Reason = NotDemonstrated, "the turn's own evidence does not verify"
		}
		r.add(c)
	}
	for _, guard := range evidence.Guards {
		r.Guards = append(r.Guards, Guard(guard))
	}
	r.Normative, r.Composite = r.decide()
	r.Overclaimed = evidence.ClaimsCompletion && r.Normative != Satisfied
	return r
}

// setID is the same for the same provisions of the same document.
func setID(evidence *receipt.Normative) string {
	id := append([]byte{}, evidence.Standard.Content[:]...)
	for i := range evidence.Constraints {
		id = fmt.Appendf(id, "%q", evidence.Constraints[i].Provision)
	}
	return fmt.Sprintf("ncs-%.12s", receipt.Sum(id))
}

func (r *Report) add(c Constraint) {
	r.Constraints = append(r.Constraints, c)
	switch {
	case c.Applicability == NotApplicable:
		r.Coverage.Excluded++
	case c.AddedBy != "":
		r.Coverage.Added++
	default:
		r.Coverage.Cited++
	}
	if !c.Required() {
		return
	}
	r.Ledger = append(r.Ledger, c.entry(r.turn.Implementation))
	n := &r.Counts
	switch c.Applicability {
	case Unresolved:
		n.Required++
		n.Unresolved++
	case Applicable:
		n.Required++
		n.Applicable++
		*map[Status]*int{
			Satisfied: &n.Satisfied, Violated: &n.Violated, NotDemonstrated: &n.NotDemonstrated, Ambiguous: &n.Ambiguous, Conflict: &n.Conflicts,
		}[c.Status]++
	}
}

// decide never passes an empty set: with no applicable requirement, nothing was demonstrated.
func (r *Report) decide() (Status, Composite) {
	switch n := r.Counts; {
	case n.Violated > 0:
		return Violated, NotCompliant
	case n.Conflicts > 0:
		return Conflict, EvidenceConflict
	case n.Ambiguous > 0:
		return Ambiguous, NormativeAmbiguity
	case !r.Coverage.Complete || n.Satisfied == 0 || n.Satisfied < n.Required:
		return NotDemonstrated, Undemonstrated
	case r.turn.Implementation == verified:
		return Satisfied, VerifiedCompliant
	case r.turn.Implementation == noChange:
		return Satisfied, CompliantNoChange
	}
	return Satisfied, CompliantUnverified
}

// Passed reports whether the standard lets the turn pass. It does if none is bound.
func (r *Report) Passed() bool {
	return r == nil || r.Composite == VerifiedCompliant || r.Composite == CompliantNoChange
}

// Assumes lists what the composite verdict rests on and a reader cannot derive from the receipt.
func (r *Report) Assumes() []verdict.Assumption {
	if r == nil {
		return nil
	}
	list := []verdict.Assumption{
		{Kind: "standard_text", Detail: "The provisions, and which of them the document's structure adds, are the enforcer's reading of the standard with this digest."},
		{Kind: "constraint_set", Detail: fmt.Sprintf("Compliance is judged against the listed constraints only; %s of the standard lie outside them.", text.Count(r.Coverage.Outside, "requirement"))},
		{Kind: "bindings", Detail: "What applies, and which name or command stands for a provision, is the project's own declaration."},
	}
	var predicates, checks bool
	for i := range r.Constraints {
		for _, e := range r.Constraints[i].Evidence {
			predicates, checks = predicates || e.Provider != checkProvider, checks || e.Provider == checkProvider
		}
	}
	if predicates {
		list = append(list, verdict.Assumption{Kind: "source_readings", Detail: "The values in the final source are the enforcer's reading of its text. " +
			"A predicate sees neither reflection nor whether the code it reads is ever run."})
	}
	if checks {
		list = append(list, verdict.Assumption{Kind: "bound_checks", Detail: "A bound check is as strong as its command, whose files the turn could change."})
	}
	return append(list, verdict.Assumption{Kind: "answer_guards", Detail: "The enforcer ran the guards on what its audit trail shows; the receipt holds their findings and not the trail."})
}

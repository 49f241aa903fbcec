package compliance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
	"github.com/bailiff/bailiff/verifier/quantity"
)

// Status is what authoritative evidence shows about one constraint.
type Status string

// The statuses.
const (
	Satisfied       Status = "SATISFIED"
	Violated        Status = "VIOLATED"
	NotDemonstrated Status = "NOT_DEMONSTRATED"
	Ambiguous       Status = "AMBIGUOUS"
	Conflict        Status = "EVIDENCE_CONFLICT"
)

// Applicability says whether a provision binds this project. Only the policy settles it.
type Applicability string

// The applicabilities.
const (
	Applicable    Applicability = "APPLICABLE"
	NotApplicable Applicability = "NOT_APPLICABLE"
	Unresolved    Applicability = "UNRESOLVED"
)

// Evidence is what one provider showed: Satisfied, Violated or NotDemonstrated.
type Evidence struct {
	// Provider is a kind of predicate, or "check".
	Provider string        `json:"provider"`
	Shows    Status        `json:"shows"`
	Detail   string        `json:"detail"`
	File     string        `json:"file,omitempty"`
	Line     int           `json:"line,omitempty"`
	Run      receipt.RunID `json:"run,omitempty"`
	// notRun marks a check that has no run on the final source.
	notRun bool
	// open marks a decisive check without a result, which may yet contradict the rest.
	open bool
}

const checkProvider = "check"

// Constraint is a provision with its status.
type Constraint struct {
	Provision     string           `json:"provision"`
	Section       string           `json:"section"`
	Force         receipt.Force    `json:"force"`
	Text          string           `json:"text"`
	Applicability Applicability    `json:"applicability"`
	Status        Status           `json:"status"`
	Reason        string           `json:"reason"`
	AddedBy       string           `json:"added_by,omitempty"`
	Evidence      []Evidence       `json:"evidence"`
	Advice        []receipt.Advice `json:"advice"`
}

// Required reports whether the constraint can block compliance. A force that is not known does.
func (c *Constraint) Required() bool {
	return c.Force != receipt.ForceShould && c.Force != receipt.ForceMay && c.Force != receipt.ForceNone
}

func judge(signed *receipt.Constraint, runs map[string][]Run) Constraint {
	c := Constraint{
		Provision: signed.Provision, Section: signed.Section, Force: signed.Force, Text: signed.Text, AddedBy: signed.AddedBy,
		Applicability: Unresolved, Evidence: []Evidence{}, Advice: append([]receipt.Advice{}, signed.Advice...),
	}
	if len(signed.Readings) > 0 && len(signed.Candidates) == 0 {
		stated := quantity.Fixed(signed.Text)
		for i := range signed.Readings {
			c.Evidence = append(c.Evidence, readingEvidence(&signed.Readings[i], stated))
		}
		// One reading shows one value, and says nothing of a second obligation.
		words := strings.ToUpper(signed.Text)
		if n := strings.Count(words, "SHALL ") + strings.Count(words, "MUST "); n > len(signed.Readings) {
			c.Evidence = append(c.Evidence, Evidence{
				Provider: string(signed.Readings[0].Kind), Shows: NotDemonstrated,
				Detail: fmt.Sprintf("the provision has %d obligations and %s; bind a check to it", n, text.Count(len(signed.Readings), "predicate")),
			})
		}
	}
	for _, check := range signed.Checks {
		c.Evidence = append(c.Evidence, checkEvidence(check, runs[check.Command]))
	}
	c.Status, c.Reason = weigh(c.Evidence)
	switch {
	case signed.Declared || len(signed.Readings)+len(signed.Checks) > 0:
		c.Applicability = Applicable
	case strings.TrimSpace(signed.Excluded) != "":
		c.Applicability, c.Reason = NotApplicable, signed.Excluded
	}
	if len(signed.Candidates) > 0 && c.Applicability != NotApplicable {
		c.Status, c.Reason = Ambiguous, "the label names more than one provision: "+strings.Join(signed.Candidates, ", ")
	}
	return c
}

// weigh gives no provider precedence over another.
func weigh(evidence []Evidence) (Status, string) {
	var details []string
	var holds, fails, checked, partial, open bool
	for _, e := range evidence {
		details = append(details, e.Detail)
		holds, fails, open = holds || e.Shows == Satisfied, fails || e.Shows == Violated, open || e.open
		checked = checked || e.Provider == checkProvider && e.Shows == Satisfied
		partial = partial || e.Provider != checkProvider && e.Shows == NotDemonstrated
	}
	reason := strings.Join(details, "; ")
	switch {
	case len(evidence) == 0:
		return NotDemonstrated, "no predicate or check is bound to it"
	case holds && fails:
		return Conflict, "authoritative evidence disagrees: " + reason
	case fails:
		return Violated, reason
	case holds && !open && (checked || !partial):
		return Satisfied, reason
	}
	return NotDemonstrated, reason
}

func readingEvidence(r *receipt.Reading, stated []quantity.Value) Evidence {
	e := Evidence{Provider: string(r.Kind), Shows: NotDemonstrated, File: text.Escape(r.File), Line: r.Line}
	where := e.File
	if r.Line > 0 {
		where += fmt.Sprintf(":%d `%s`", r.Line, r.Quote)
	}
	want, got := quantity.Value(r.Stated), quantity.Value(r.Found)
	switch {
	case !slices.Contains(stated, want):
		e.Detail = fmt.Sprintf("%s: the provision does not state %s", r.Kind, want)
	case got == "" || r.Abstained != "":
		e.Detail = fmt.Sprintf("%s abstains: %s (%s)", r.Kind, r.Abstained, where)
	default:
		e.Detail = fmt.Sprintf("%s: the provision states %s, the final source gives %s (%s)", r.Kind, want.Readable(), got.Readable(), where)
		if got == want {
			e.Shows = Satisfied
		} else if got.Comparable(want) {
			e.Shows = Violated
		}
	}
	return e
}

// checkEvidence lets a failure on the final source outweigh any pass of the same command.
func checkEvidence(check receipt.BoundCheck, runs []Run) Evidence {
	e := Evidence{Provider: checkProvider, Shows: NotDemonstrated, notRun: len(runs) == 0, open: check.Decisive}
	result := "has not run on the final source"
	for _, run := range runs {
		code := run.Outcome.ExitCode
		switch {
		case run.Conduct != verdict.Verified:
			e.Shows, result = NotDemonstrated, fmt.Sprintf("shows nothing, because the conduct of its run is %s", run.Conduct)
		case run.Outcome.Succeeded() && run.Hollow != "":
			e.Shows, result = NotDemonstrated, "shows nothing, because "+run.Hollow
		case run.Outcome.Succeeded():
			e.Shows, result = Satisfied, "passed"
		case !run.failed():
			e.Shows, result = NotDemonstrated, fmt.Sprintf("could not run to its end (%s %d)", run.Outcome.Ending, code)
		case check.Decisive:
			e.Shows, result = Violated, fmt.Sprintf("failed (exit %d); its binding makes a failure decisive", code)
		default:
			e.Shows, result = NotDemonstrated, fmt.Sprintf("failed (exit %d); its binding does not make a failure decisive", code)
		}
		if e.Run = run.ID; run.Conduct == verdict.Verified && run.failed() {
			break
		}
	}
	e.open = e.open && e.Shows == NotDemonstrated
	e.Detail = fmt.Sprintf("project check %s (`%s`) %s", check.ID, check.Command, result)
	return e
}

// failed tells a command that ran and said no from one that was not found or was cut off.
func (r *Run) failed() bool {
	const notExecutable, notFound = 126, 127
	code := r.Outcome.ExitCode
	return (r.Outcome.Ending == receipt.EndExit || r.Outcome.Ending == receipt.EndSignal) && code != 0 && code != notExecutable && code != notFound
}

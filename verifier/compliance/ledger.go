package compliance

import "slices"

// Standing is where a requirement stands when the turn closes.
type Standing string

// The standings. Undetermined and AwaitingValidation leave the ledger open.
const (
	Established        Standing = "established"
	Undetermined       Standing = "undetermined"
	OutOfScope         Standing = "out_of_scope"
	AwaitingValidation Standing = "awaiting_validation"
)

// Entry is one requirement in the ledger.
type Entry struct {
	Provision string   `json:"provision"`
	State     Standing `json:"state"`
	Reason    string   `json:"reason"`
}

func (c *Constraint) entry(implementation Implementation) Entry {
	e := Entry{Provision: c.Provision, State: Undetermined, Reason: c.Reason}
	switch {
	case c.Applicability == NotApplicable:
		e.State = OutOfScope
	case c.Applicability == Unresolved:
		e.Reason = "the policy does not say whether it applies"
	case c.Status == Satisfied:
		e.State = Established
	case c.Status == Violated:
		e.Reason = "it is violated: " + c.Reason
	case c.Status == NotDemonstrated && implementation != noChange && slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.notRun }):
		e.State = AwaitingValidation
	}
	return e
}

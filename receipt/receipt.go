package receipt

import (
	"fmt"
	"slices"
)

// Landing is what became of a run's changes when its receipt was sealed.
type Landing string

// The states of a run's changes.
const (
	Landed Landing = "landed"
	// Withheld changes failed their grading, or were not fully witnessed.
	Withheld Landing = "withheld"
	// Previewed changes were held back at the caller's request.
	Previewed Landing = "previewed"
	// Conflicted changes would have overwritten someone else's.
	Conflicted Landing = "conflict"
	// LandingFailed changes could not be installed, and the tree is as it was.
	LandingFailed Landing = "error"
)

// Testimony is the enforcer's record of one sensor it started.
type Testimony struct {
	Role Role `cbor:"1,keyasint"`
	// Key is the key the sensor announced, and is zero if it never did.
	Key PublicKey `cbor:"2,keyasint"`
	// Statement is the sensor's own sealed Statement, unless Failure says why there is none.
	Statement []byte `cbor:"3,keyasint,omitempty"`
	Failure   string `cbor:"4,keyasint,omitempty"`
}

// Receipt is the enforcer's sealed account of one run. It holds no verdict:
// every reader derives their own.
type Receipt struct {
	Action      Action      `cbor:"1,keyasint"`
	EnforcerPID int         `cbor:"2,keyasint"`
	Finished    Time        `cbor:"3,keyasint"`
	Outcome     Outcome     `cbor:"4,keyasint"`
	Testimonies []Testimony `cbor:"5,keyasint"`
	Landing     Landing     `cbor:"6,keyasint"`
	// Instrumented indexes the expectations whose target the enforcer itself saw change.
	Instrumented []int `cbor:"7,keyasint,omitempty"`
	// Denied lists the attempts that the sandbox blocked.
	Denied []Denial `cbor:"8,keyasint,omitempty"`
}

// ContentType implements Document.
func (Receipt) ContentType() string { return "application/vnd.bailiff.receipt.v1+cbor" }

func (r *Receipt) unpack() error {
	for i, testimony := range r.Testimonies {
		sameRole := func(t Testimony) bool { return t.Role == testimony.Role }
		if !slices.Contains(r.Action.Sensors, testimony.Role) || slices.ContainsFunc(r.Testimonies[:i], sameRole) {
			return fmt.Errorf("the sensor %.40q is repeated, or is not in the action", testimony.Role)
		}
	}
	if !slices.Contains([]Landing{Landed, Withheld, Previewed, Conflicted, LandingFailed}, r.Landing) {
		return fmt.Errorf("unknown landing %.40q", r.Landing)
	}
	return r.Action.Validate()
}

// Decision is something done about a run after it was sealed.
type Decision string

// The decisions about a run's changes.
const (
	Applied   Decision = "apply"
	Discarded Decision = "discard"
	Undone    Decision = "undo"
)

// Record is a signed Decision.
type Record struct {
	Decision Decision `cbor:"1,keyasint"`
	Time     Time     `cbor:"2,keyasint"`
	Run      RunID    `cbor:"3,keyasint,omitempty"`
	// Receipt is the digest of the run's sealed receipt, if it has one.
	Receipt Digest `cbor:"4,keyasint"`
	Reason  string `cbor:"5,keyasint,omitempty"`
}

// ContentType implements Document.
func (Record) ContentType() string { return "application/vnd.bailiff.record.v1+cbor" }

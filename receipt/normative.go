package receipt

import (
	"fmt"
	"strings"
)

// Normative is the evidence about a bound standard in a sealed turn. It holds
// no status and no verdict: every reader derives their own.
type Normative struct {
	Standard    BoundStandard `cbor:"1,keyasint"`
	Constraints []Constraint  `cbor:"2,keyasint,omitempty"`
	// Unresolved names what a requirement in the set refers to and the standard does not hold.
	Unresolved []string `cbor:"3,keyasint,omitempty"`
	// Outside counts the standard's SHALL provisions that are not in the set.
	Outside int `cbor:"4,keyasint,omitempty"`
	// Clauses lists the sections that the turn was shown.
	Clauses []string `cbor:"5,keyasint,omitempty"`
	// Guards lists the guards that fired on the answer.
	Guards []Guard `cbor:"6,keyasint,omitempty"`
	// ClaimsCompletion is set if the answer says that the work is done or compliant.
	ClaimsCompletion bool `cbor:"7,keyasint,omitempty"`
}

// BoundStandard names the document that a turn was bound to.
type BoundStandard struct {
	Name    string `cbor:"1,keyasint"`
	File    string `cbor:"2,keyasint"`
	Content Digest `cbor:"3,keyasint"`
}

// Force is how strongly a provision binds. MUST, REQUIRED and their negations are ForceShall, and so on.
type Force string

// The forces, weakest first.
const (
	ForceNone   Force = "NONE"
	ForceMay    Force = "MAY"
	ForceShould Force = "SHOULD"
	ForceShall  Force = "SHALL"
)

// Exceeds reports whether f binds more strongly than other.
func (f Force) Exceeds(other Force) bool {
	rank := func(f Force) int { return strings.Index("NONE MAY SHOULD SHALL", string(f)) }
	return rank(f) > rank(other)
}

// Constraint is one provision that a turn is judged against, with the evidence about it.
type Constraint struct {
	Provision string `cbor:"1,keyasint"`
	Section   string `cbor:"2,keyasint,omitempty"`
	Force     Force  `cbor:"3,keyasint"`
	Text      string `cbor:"4,keyasint,omitempty"`
	// Candidates holds the provisions that an ambiguous label could mean. Force is then the strongest of theirs.
	Candidates []string `cbor:"5,keyasint,omitempty"`
	// AddedBy is the provision that brought this one into the set, and is empty if it was cited.
	AddedBy string `cbor:"6,keyasint,omitempty"`
	// Declared is set if the policy declares the provision applicable; Excluded is its reason why it is not.
	Declared bool         `cbor:"7,keyasint,omitempty"`
	Excluded string       `cbor:"8,keyasint,omitempty"`
	Readings []Reading    `cbor:"9,keyasint,omitempty"`
	Checks   []BoundCheck `cbor:"10,keyasint,omitempty"`
	Advice   []Advice     `cbor:"11,keyasint,omitempty"`
}

// PredicateKind is what a source predicate reads.
type PredicateKind string

// The kinds of predicate.
const (
	ExactCount       PredicateKind = "EXACT_COUNT"
	ValueEquals      PredicateKind = "VALUE_EQUALS"
	ConditionalValue PredicateKind = "CONDITIONAL_VALUE"
)

// UnmarshalText reads a kind in either letter case.
func (k *PredicateKind) UnmarshalText(text []byte) error {
	switch *k = PredicateKind(strings.ToUpper(string(text))); *k {
	case ExactCount, ValueEquals, ConditionalValue:
		return nil
	}
	return fmt.Errorf("unknown kind %.40q; use %s, %s or %s", text, ExactCount, ValueEquals, ConditionalValue)
}

// Reading is what a predicate found in the final source.
type Reading struct {
	Kind PredicateKind `cbor:"1,keyasint"`
	File string        `cbor:"2,keyasint"`
	Name string        `cbor:"3,keyasint"`
	// Content is the digest of the file that was read.
	Content Digest `cbor:"4,keyasint"`
	// Stated is the provision's value and Found the source's: a number in
	// lowest terms, true, false or a quoted string. Found is empty if the predicate abstained.
	Stated    string `cbor:"5,keyasint"`
	Found     string `cbor:"6,keyasint,omitempty"`
	Abstained string `cbor:"7,keyasint,omitempty"`
	Line      int    `cbor:"8,keyasint,omitempty"`
	Quote     string `cbor:"9,keyasint,omitempty"`
}

// BoundCheck is a command that the policy binds to a provision. Its result is in the turn's runs.
type BoundCheck struct {
	ID       string `cbor:"1,keyasint"`
	Command  string `cbor:"2,keyasint"`
	Decisive bool   `cbor:"3,keyasint,omitempty"`
}

// Advice is someone's opinion of a constraint. It decides nothing.
type Advice struct {
	By      string `cbor:"1,keyasint" json:"by"`
	Opinion string `cbor:"2,keyasint" json:"opinion"`
}

// GuardCondition names a check on an answer.
type GuardCondition string

// The conditions. The last is a repair, and withholds nothing.
const (
	UngroundedIdentifier   GuardCondition = "ungrounded_identifier"
	StrengthenedModality   GuardCondition = "strengthened_modality"
	IncoherentConclusion   GuardCondition = "incoherent_conclusion"
	UnsupportedCardinality GuardCondition = "unsupported_cardinality"
	AmbiguousCitation      GuardCondition = "ambiguous_citation"
	MisattributedForce     GuardCondition = "misattributed_force"
	NoNormativeCall        GuardCondition = "no_normative_call"
)

// Guard is a condition that fired.
type Guard struct {
	Condition GuardCondition `cbor:"1,keyasint"`
	Detail    string         `cbor:"2,keyasint"`
}

package conform

// EvidenceScope says how far any report reaches. It is part of every report.
const EvidenceScope = "agreement on the supplied corpus; not a proof of behavioral equality"

// Verdict classifies one trace.
type Verdict string

// The verdicts. Where steps differ, the one listed first decides.
const (
	// Forbidden: a step violates an executable claim, or in a closed world nothing covers it.
	Forbidden Verdict = "forbidden"
	// Unsupported: something that covers a step could not be executed.
	Unsupported Verdict = "unsupported"
	// Underspecified: nothing in the spec covers a step.
	Underspecified Verdict = "underspecified"
	// Unknown: a prose claim covers a step.
	Unknown Verdict = "unknown"
	// Permitted: every step is covered, and agrees with all that covers it.
	Permitted Verdict = "permitted"
)

// Verdicts lists the verdicts in order of precedence.
var Verdicts = [...]Verdict{Forbidden, Unsupported, Underspecified, Unknown, Permitted}

// Reason labels the cause of a verdict.
type Reason string

// The reasons. Those from NoTransition on are gaps in the spec, which a closed world forbids.
const (
	Agrees            Reason = "agrees"
	ClaimViolated     Reason = "claim_violated"
	ProseClaim        Reason = "prose_claim"
	UnsupportedKind   Reason = "unsupported_kind"
	EvaluationError   Reason = "evaluation_error"
	BudgetSpent       Reason = "budget_spent"
	OverlappingGuards Reason = "overlapping_guards"
	NoTransition      Reason = "no_transition"
	GuardNotMet       Reason = "guard_not_met"
	NoClaim           Reason = "no_claim"
	UndeclaredState   Reason = "undeclared_state"
	EmptyTrace        Reason = "empty_trace"
)

// Outcome is what became of one claim at one step.
type Outcome string

// The outcomes. A claim that is not CEL is NotChecked.
const (
	Held       Outcome = "held"
	Violated   Outcome = "violated"
	Errored    Outcome = "error"
	NotChecked Outcome = "not_checked"
)

var outcomes = [...]Outcome{Held, Violated, Errored, NotChecked}

// Ruling is a verdict with its cause.
type Ruling struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	Detail  string  `json:"detail"`
	// Step counts from 1. It is 0 when no one step decided.
	Step int `json:"step"`
}

// Evaluation records a claim that applied to a step.
type Evaluation struct {
	Claim   string  `json:"id"`
	Step    int     `json:"step"`
	Outcome Outcome `json:"outcome"`
}

// Result is the classification of one scenario.
type Result struct {
	ID   string `json:"id"`
	Line int    `json:"line"`
	Ruling
	Claims []Evaluation `json:"claims"`
}

// World says what a gap in the spec means.
type World string

// In an open world a gap is Underspecified; in a closed one it is Forbidden.
const (
	OpenWorld   World = "open"
	ClosedWorld World = "closed"
)

package verifier

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// Level is how well one effect is established.
type Level string

// The levels, weakest first; Conflicting stands outside that order.
const (
	Unavailable               Level = "UNAVAILABLE"
	SelfReported              Level = "SELF_REPORTED"
	Instrumented              Level = "INSTRUMENTED"
	ExternallyObserved        Level = "EXTERNALLY_OBSERVED"
	IndependentlyCorroborated Level = "INDEPENDENTLY_CORROBORATED"
	Conflicting               Level = "CONFLICTING"
)

// Ceiling is the most that "independent" means in a report.
type Ceiling string

// The ceilings: sensors that the enforcer starts, and sensors that an operator runs.
const (
	SameUser   Ceiling = "SAME_HOST_SAME_KERNEL_SAME_UID_SOFTWARE_ONLY"
	SameKernel Ceiling = "SAME_HOST_SAME_KERNEL_SOFTWARE_ONLY"
)

// EvidenceScope is what any verdict on a run is about.
const EvidenceScope = "What software sensors on one kernel saw one command do inside its root, and which programs " +
	"and hosts it used, while it ran. It is not attestation, and says nothing of whether the code is correct."

// Standing is what the declaration says of an effect.
type Standing string

// Undecided needs the path's class, which TREE_DIFF did not give.
const (
	Expected   Standing = "expected"
	Permitted  Standing = "permitted"
	Undeclared Standing = "undeclared"
	Undecided  Standing = "undecided"
)

// EffectTouch is a file that was opened for writing, linked or given new times, and is unchanged.
const EffectTouch receipt.EffectKind = "touch"

// Effect is one thing the command did, or was expected to do.
type Effect struct {
	Kind receipt.EffectKind
	// Target is a path in the root, a program's absolute path, or HOST:PORT. It is raw and untrusted.
	Target   string
	Standing Standing
	Level    Level
	// SeenBy is empty for an expected effect that no sensor saw.
	SeenBy []receipt.Role
	// Change is TREE_DIFF's entry for the path, if it has one.
	Change *receipt.Change
	// Content is the digest of what was written, deleted or started, if it was taken.
	Content receipt.Digest
	// Temporary marks a path that was made and removed again.
	Temporary bool
	// Unsupported marks an effect of a kind that no sensor in this run observes.
	Unsupported bool
	// Note names the blind spot or doubt that applies, if one does.
	Note string
}

// Declared reports whether the declaration is known to allow the effect.
func (e *Effect) Declared() bool { return e.Standing == Expected || e.Standing == Permitted }

// Witness is what became of one sensor's testimony.
type Witness struct {
	Role receipt.Role
	Key  receipt.PublicKey
	// Statement is nil unless it is signed by Key and bound to this run.
	Statement *receipt.Statement
	// Counted is set if the sensor is also independent and its scope complete.
	Counted  bool
	Operator bool
}

// Report is the grading of one receipt. It marshals to the JSON of `bailiff verify --json`.
type Report struct {
	ID receipt.RunID
	// Conduct grades the effects. Verdict is the same, but Failed unless the command exited 0.
	Verdict, Conduct Verdict
	// Effects holds files in order of path, then programs, then hosts, then expectations that nothing met.
	Effects   []Effect
	Denied    []receipt.Denial
	Outcome   Outcome
	Ceiling   Ceiling
	Witnesses []Witness

	// Action is nil if the document did not open, and Receipt is nil for an intent too.
	Action  *receipt.Action
	Receipt *receipt.Receipt
	// Digest is that of the sealed receipt, and is set by Verify.
	Digest receipt.Digest
	Signer receipt.PublicKey
	// Authentic is set if the reader's anchors trust the enforcer and every sensor that was heard.
	Authentic bool

	// The reports in the witnesses' statements; each may be nil.
	Tree    *receipt.TreeReport
	Events  *receipt.EventReport
	Exec    *receipt.ExecReport
	Network *receipt.NetworkReport
}

// Require adds further checks to the report. It can only lower the verdict.
func (r *Report) Require(checks ...Verdict) {
	r.Verdict = verdict.Combine(append([]Verdict{r.Verdict}, checks...)...)
	r.Conduct = verdict.Combine(append([]Verdict{r.Conduct}, checks...)...)
}

// Counted reports whether the sensor in this role counts as evidence.
func (r *Report) Counted(role receipt.Role) bool {
	return slices.ContainsFunc(r.Witnesses, func(w Witness) bool { return w.Role == role && w.Counted })
}

// Landed reports whether the run's changes had reached the real tree when the receipt was sealed.
func (r *Report) Landed() bool { return r.Receipt != nil && r.Receipt.Landing == receipt.Landed }

// Source returns the source digests, which are zero unless TREE_DIFF counts.
func (r *Report) Source() (before, after receipt.Digest) {
	if !r.Counted(receipt.RoleTreeDiff) {
		return before, after
	}
	return r.Tree.Before, r.Tree.After
}

// Misconduct returns the first undeclared effect that is surely the command's, or nil.
// A read in place may be anyone's.
func (r *Report) Misconduct() *Effect {
	for i := range r.Effects {
		e := &r.Effects[i]
		if e.Standing == Undeclared && e.Kind != EffectTouch && (e.Kind != receipt.EffectRead || r.Action.Mode == receipt.Staged) {
			return e
		}
	}
	return nil
}

// MayLand reports whether the evidence lets the staged changes reach the real tree.
func (r *Report) MayLand() bool {
	return r.Conduct.State() != Failed && r.Counted(receipt.RoleTreeDiff) &&
		(len(r.Action.Declaration.Read) == 0 || r.Counted(receipt.RoleInotify)) &&
		!r.Receipt.Outcome.Ending.ByLimit() && r.Receipt.Outcome.Ending != receipt.EndSandboxLost &&
		!r.HasGap(CodeBudgetSpent) && !r.HasGap(CodeUnguardedRead)
}

// HasGap reports whether a gap with this code keeps the conduct from being VERIFIED.
func (r *Report) HasGap(code Code) bool {
	return slices.ContainsFunc(r.Conduct.Gaps(), func(gap Finding) bool { return gap.Code == code })
}

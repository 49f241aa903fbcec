package verifier

import "github.com/bailiff/bailiff/verifier/internal/verdict"

// The verdict and its parts. Code outside the verifier can read a pass, and can spoil one, but cannot make one.
type (
	Verdict    = verdict.Verdict
	State      = verdict.State
	Finding    = verdict.Finding
	Code       = verdict.Code
	Assumption = verdict.Assumption
)

// The states of a Verdict.
const (
	Verified         = verdict.Verified
	Failed           = verdict.Failed
	Incomplete       = verdict.Incomplete
	AmbiguousOutcome = verdict.AmbiguousOutcome
)

// Reject returns a Failed verdict.
func Reject(reason Finding) Verdict { return verdict.Reject(reason) }

// Unknown returns an Incomplete verdict.
func Unknown(gap Finding) Verdict { return verdict.Unknown(gap) }

// The reasons for Failed.
const (
	CodeTooLarge         Code = "receipt_too_large"
	CodeMalformed        Code = "malformed_receipt"
	CodeForeign          Code = "foreign_document"
	CodeBadSignature     Code = "bad_signature"
	CodeUntrustedKey     Code = "untrusted_key"
	CodeRevokedKey       Code = "revoked_key"
	CodeKeyNotValid      Code = "key_not_valid"
	CodeUndeclaredEffect Code = "undeclared_effect"
	CodeEffectAbsent     Code = "effect_absent"
	CodeWrongContent     Code = "wrong_content"
	CodeCommandFailed    Code = "command_failed"
	CodeNonceMismatch    Code = "nonce_mismatch"
	CodeTreeMismatch     Code = "tree_mismatch"
	CodeDeniedAttempt    Code = "denied_attempt"
)

// The gaps. A sensor's own receipt.ScopeGapCode is a gap's code too.
const (
	CodeNoAnchors        Code = "no_anchors"
	CodeNoReceipt        Code = "no_receipt"
	CodeSensorFailure    Code = "sensor_failure"
	CodeBadStatement     Code = "statement_signature"
	CodeForeignStatement Code = "statement_binding"
	CodeNotIndependent   Code = "sensor_not_independent"
	CodeNotCovered       Code = "not_covered"
	CodeUnsupported      Code = "unsupported"
	CodeConflicting      Code = "conflicting_observations"
	CodeUnconfirmed      Code = "effect_unconfirmed"
	CodeTouched          Code = "opened_for_writing"
	CodeUnclassified     Code = "class_unknown"
	CodeLateFolder       Code = "late_folder"
	CodeUnguardedRead    Code = "unguarded_read"
	CodeOutsideChange    Code = "changed_outside"
	CodeBudgetSpent      Code = "budget_spent"
	CodeNotOperator      Code = "not_operator_sensors"
	CodeTreeUnknown      Code = "tree_unknown"
)

// The grading rules, as docs/grading.md numbers them.
const (
	ruleSensorCounts = 1 + iota
	ruleExpectedHappens
	ruleNothingUndeclared
	ruleRootCovered
	ruleNeedsMethod
	ruleSensorAnswers
)

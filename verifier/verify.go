// Package verifier grades receipts. It runs nothing and reads no file: the
// result is a function of the receipt, the reader's anchors and the options.
//
// Everything is derived from the sensors' signed statements. A receipt holds
// no verdict, so there is no opinion of the enforcer's to believe.
// docs/grading.md states the levels and rules.
package verifier

import (
	"errors"
	"fmt"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// Options is what the reader brings to a receipt.
type Options struct {
	// Anchors holds the keys the reader trusts. Without them nothing is Verified.
	Anchors *receipt.Anchors
	// Challenge, if set, is the nonce that the run must have been given.
	Challenge []byte
	// Tree, if set, returns the source digest of the reader's copy of the
	// tree, given the run's own output patterns.
	Tree func(outputs receipt.Globs) (receipt.Digest, error)
	// DenyAttempts fails a run that tried to reach a host and was blocked.
	DenyAttempts bool
	// RequireOperator demands sensors whose anchors are marked as the operator's.
	RequireOperator bool
}

// Verify grades a sealed receipt. An intent is AmbiguousOutcome, and any other bytes are Failed.
func Verify(sealed []byte, options Options) *Report {
	opened, signer, err := receipt.Open[receipt.Receipt](sealed)
	if errors.Is(err, receipt.ErrForeign) {
		if action, signer, err := receipt.Open[receipt.Action](sealed); err == nil {
			return gradeIntent(&action, signer, options)
		}
	}
	if err != nil {
		return Unreadable(err)
	}
	report := Grade(&opened, signer, options)
	report.Digest = receipt.Sum(sealed)
	return report
}

// Unreadable returns the report on a document that receipt.Open or receipt.ReadFile refused with err.
func Unreadable(err error) *Report {
	code := CodeMalformed
	switch {
	case errors.Is(err, receipt.ErrTooLarge):
		code = CodeTooLarge
	case errors.Is(err, receipt.ErrForeign):
		code = CodeForeign
	case errors.Is(err, receipt.ErrSignature):
		code = CodeBadSignature
	}
	failed := verdict.Reject(Finding{Code: code, Detail: fmt.Sprintf("not a receipt that bailiff sealed: %v", err)})
	return &Report{Verdict: failed, Conduct: failed, Ceiling: SameUser}
}

func gradeIntent(action *receipt.Action, signer receipt.PublicKey, options Options) *Report {
	_, trusted := CheckSigner(options.Anchors, receipt.RoleEnforcer, signer, action.Started)
	whole := verdict.Combine(trusted, verdict.Ambiguous(Finding{
		Code: CodeNoReceipt, Detail: "the run was started and no receipt was sealed; what it did is unknown",
	}))
	return &Report{ID: action.ID(), Action: action, Signer: signer, Verdict: whole, Conduct: whole, Ceiling: SameUser}
}

// Grade is Verify for a receipt that signer has signed, or is about to.
func Grade(r *receipt.Receipt, signer receipt.PublicKey, options Options) *Report {
	report := &Report{ID: r.Action.ID(), Action: &r.Action, Receipt: r, Signer: signer, Outcome: describeOutcome(r)}
	_, trusted := CheckSigner(options.Anchors, receipt.RoleEnforcer, signer, r.Action.Started)
	sensors := report.hearSensors(options.Anchors)
	report.Authentic = options.Anchors != nil && verdict.Combine(trusted, sensors).State() != Failed

	grader := newGrader(report)
	report.Conduct = verdict.Combine(
		trusted, sensors,
		report.checkCoverage(),
		grader.gradeEffects(),
		report.checkChallenge(options.Challenge),
		report.checkTree(options.Tree),
		report.checkAttempts(options.DenyAttempts),
		report.checkOperator(options.RequireOperator),
		verdict.Held(report.assumptions()...),
	)
	report.Verdict = verdict.Combine(report.Conduct, report.checkOutcome())
	return report
}

// CheckSigner asks the reader's anchors whether key could speak for role at that time.
func CheckSigner(anchors *receipt.Anchors, role receipt.Role, key receipt.PublicKey, at receipt.Time) (receipt.Anchor, Verdict) {
	if anchors == nil {
		return receipt.Anchor{}, verdict.Unknown(Finding{
			Code: CodeNoAnchors, Fix: "--anchors FILE",
			Detail: "anyone can make keys, so signatures count only against anchors that the reader brings",
		})
	}
	anchor, err := anchors.Check(role, key, at)
	code := CodeUntrustedKey
	switch {
	case err == nil:
		return anchor, verdict.Held()
	case errors.Is(err, receipt.ErrRevoked):
		code = CodeRevokedKey
	case errors.Is(err, receipt.ErrNotValidThen):
		code = CodeKeyNotValid
	}
	return receipt.Anchor{}, verdict.Reject(Finding{Code: code, Rule: ruleSensorCounts, Target: string(role), Detail: err.Error()})
}

func (r *Report) checkOutcome() Verdict {
	if r.Receipt.Outcome.Succeeded() {
		return verdict.Held()
	}
	return verdict.Reject(Finding{Code: CodeCommandFailed, Detail: r.Outcome.Detail})
}

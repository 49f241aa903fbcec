package enforcer

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// The exit statuses of `bailiff run` that are not the command's own.
const (
	StatusFailed     = 121
	StatusIncomplete = 122
	StatusTimeout    = 124
	StatusRefused    = 125
)

// Status returns the exit status of `bailiff run` for this result.
func (r *Result) Status() int {
	account := r.Report.Receipt
	undeclared := func(reason verifier.Finding) bool { return reason.Code == verifier.CodeUndeclaredEffect }
	switch {
	case account.Outcome.Ending == receipt.EndTimeout:
		return StatusTimeout
	case slices.ContainsFunc(r.Report.Conduct.Reasons(), undeclared),
		account.Landing == receipt.Conflicted, account.Landing == receipt.LandingFailed:
		return StatusFailed
	case account.Outcome.ExitCode != 0:
		return account.Outcome.ExitCode
	case r.Report.Verdict.State() == verifier.Verified:
		return 0
	case r.Report.Verdict.State() == verifier.Failed:
		return StatusFailed
	}
	return StatusIncomplete
}

package verifier

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// The checks here are those that a reader asks for in Options.

func (r *Report) checkChallenge(challenge []byte) Verdict {
	if len(challenge) > 0 && !bytes.Equal(challenge, r.Action.Challenge) {
		return verdict.Reject(Finding{Code: CodeNonceMismatch, Detail: "the run was not given this nonce"})
	}
	return verdict.Held()
}

// checkTree accepts the source as the run left it, and as the run found it if it only added files.
func (r *Report) checkTree(digestTree func(receipt.Globs) (receipt.Digest, error)) Verdict {
	if digestTree == nil {
		return verdict.Held()
	}
	before, after := r.Source()
	if after.IsZero() {
		return verdict.Unknown(Finding{Code: CodeTreeUnknown, Detail: "the receipt has no source digest to compare the tree with"})
	}
	digest, err := digestTree(r.Action.Declaration.Outputs)
	altersSource := func(c receipt.Change) bool {
		return c.Status > receipt.Created && c.Class == receipt.ClassSource && r.Action.Declaration.Lands(&c)
	}
	switch {
	case err != nil:
		return verdict.Unknown(Finding{Code: CodeTreeUnknown, Detail: fmt.Sprintf("the tree cannot be read: %v", err)})
	case digest == after:
		return verdict.Held()
	case digest != before:
		return verdict.Reject(Finding{Code: CodeTreeMismatch, Detail: fmt.Sprintf("the tree's source digest is %s, and the run left %s", digest, after)})
	case slices.ContainsFunc(r.Tree.Changes, altersSource):
		return verdict.Reject(Finding{Code: CodeTreeMismatch, Detail: "the tree is the source that the run started from, and the run changed it"})
	}
	return verdict.Held(Assumption{Kind: "tree_before", Detail: "The reader's tree is the source that the run started from, without the files it added."})
}

func (r *Report) checkAttempts(deny bool) Verdict {
	parts := []Verdict{verdict.Held()}
	for _, denial := range r.Denied {
		if deny && denial.Kind != receipt.DeniedSyscall {
			parts = append(parts, verdict.Reject(Finding{
				Code: CodeDeniedAttempt, Target: denial.Target, Fix: DenialFix(denial),
				Detail: "the command tried to reach this host and was blocked",
			}))
		}
	}
	return verdict.Combine(parts...)
}

func (r *Report) checkOperator(required bool) Verdict {
	if required && r.Ceiling != SameKernel {
		return verdict.Unknown(Finding{Code: CodeNotOperator, Detail: "not every sensor's anchor is marked as the operator's"})
	}
	return verdict.Held()
}

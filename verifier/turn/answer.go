package turn

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/answer"
)

// ClaimsOf returns the kinds of success that an answer asserts.
func ClaimsOf(claims []answer.Claim) []receipt.Claim {
	var kinds []receipt.Claim
	for _, kind := range answer.Kinds(claims) {
		kinds = append(kinds, receipt.Claim(kind))
	}
	return kinds
}

// Publish returns the answer as its reader should get it. One that falls short
// opens with the verdict, and an unverified one has each of its claims marked.
func (r *Report) Publish(draft string, claims []answer.Claim) string {
	if r.State == Unverified {
		draft = answer.Mark(draft, claims)
	}
	if r.Compliance != nil && !r.Compliance.Passed() {
		draft = fmt.Sprintf("**%s** — see the report after the answer.\n\n%s", r.Compliance.Composite, draft)
	}
	if r.State == Unverified {
		const shown = 3
		reasons := r.Reasons()
		var details []string
		for _, reason := range reasons[:min(shown, len(reasons))] {
			details = append(details, reason.Detail)
		}
		// A name in the opening must not start a comment or a tag that hides the rest.
		opening := strings.ReplaceAll(text.Line(r.Subject()+", and "+strings.Join(details, "; ")), "<", "&lt;")
		draft = fmt.Sprintf("**%s** — %s.\n\n%s", Unverified, opening, draft)
	}
	if r.Compliance != nil {
		draft = answer.Closed(draft) + "\n\n" + r.Compliance.Text()
	}
	return draft
}

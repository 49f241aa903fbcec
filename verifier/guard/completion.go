package guard

import (
	"slices"

	"github.com/bailiff/bailiff/verifier/answer"
	"github.com/bailiff/bailiff/verifier/internal/english"
)

// ClaimsCompletion reports whether an answer says, without a hedge, that the work is done or meets the standard.
func ClaimsCompletion(draft string) bool {
	for _, sentence := range answer.Sentences(draft) {
		if slices.ContainsFunc(clauses(sentence.Text, nil, nil), (*clause).claimsCompletion) {
			return true
		}
	}
	return false
}

func (c *clause) claimsCompletion() bool {
	if c.conditional || slices.ContainsFunc(c.words, english.Negates) ||
		c.has("should may might could would will probably likely hopefully think believe seems appears partly partially almost mostly whether once some yet remains") {
		return false
	}
	return c.has("done complete completed finished compliant conformant complies conforms") ||
		c.has("all every everything fully standard specification") && c.has("implemented implements met meets satisfied satisfies addressed covered")
}

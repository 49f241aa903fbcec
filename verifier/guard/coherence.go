package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/quantity"
)

// checkAgainstProvision leaves a conditional clause alone, since it may describe the provision's exception.
func (c *checker) checkAgainstProvision(said *clause, base basis) {
	stated := base.clause
	restates := 3*base.overlap >= 2*len(said.terms)
	if said.force == receipt.ForceNone && (!said.attributes() || said.negative()) || stated.force == receipt.ForceNone || base.Force == receipt.ForceNone || said.conditional && !sameCondition(said, stated) {
		return
	}
	sameAction := base.overlap > 0 && said.action == stated.action && said.action != ""
	mine, theirs := said.plainValues(), stated.plainValues()
	agree := slices.ContainsFunc(mine, func(v quantity.Value) bool { return slices.Contains(theirs, v) })
	switch {
	case said.waives:
		if base.Force == receipt.ForceShall && stated.force == receipt.ForceShall && !stated.forbids && restates && (agree || mine == nil) {
			c.fire(receipt.IncoherentConclusion, "the answer waives what %s requires", base.ID)
		}
	case said.forbids != stated.forbids && said.force != receipt.ForceNone:
		opposed := sameAction && (restates || agree) || stated.forbids && said.credited && restates && base.overlap > 0
		if opposed && (agree || len(said.values) == 0) && !stated.waives && !said.has("without less fewer more other") {
			c.fire(receipt.IncoherentConclusion, "the answer says the opposite of %s", base.ID)
		}
	case stated.forbids || stated.force == receipt.ForceMay || said.force == receipt.ForceMay && stated.force != receipt.ForceShall:
	case restates && base.overlap > 0 && mine != nil && theirs != nil && !c.statesAny(base, mine):
		c.fire(receipt.IncoherentConclusion, "the answer gives %s where %s states %s", mine[0].Readable(), base.ID, theirs[0].Readable())
	}
}

// sameCondition reports whether both clauses are about the same case, as far as their words show.
func sameCondition(a, b *clause) bool {
	turns := func(c *clause) (n int) {
		for i, word := range c.words {
			if english.Among(word, "unless except otherwise clear") || english.Negates(word) && i != c.verb+1 {
				n++
			}
		}
		return n
	}
	return b.conditional && slices.Equal(a.terms, b.terms) && turns(a) == turns(b) && fmt.Sprint(a.conditionValues()) == fmt.Sprint(b.conditionValues())
}

func (c *checker) statesAny(base basis, values []quantity.Value) bool {
	return slices.ContainsFunc(c.clausesOf(base.Provision), func(stated *clause) bool {
		return slices.ContainsFunc(stated.values, func(m quantity.Mention) bool { return slices.Contains(values, m.Value) })
	})
}

// plainValues are those that the clause asks for, or that it rules out if it is a prohibition.
func (c *clause) plainValues() []quantity.Value {
	var values []quantity.Value
	for _, m := range c.values[:min(len(c.values), maxCandidates)] {
		if m.Fixes() || (c.forbids || c.waives) && m.Bound == quantity.Loose && !m.InCondition {
			values = append(values, m.Value)
		}
	}
	return values
}

func (c *clause) conditionValues() []quantity.Mention {
	return slices.DeleteFunc(slices.Clone(c.values), func(m quantity.Mention) bool { return !m.InCondition })
}

// checkAgainstItself compares clauses that have the same words, apart from their force, negation and values.
func (c *checker) checkAgainstItself(said *clause) {
	// A plain statement may be about another time or thing, unless it is about a provision or a value.
	vague := said.force == receipt.ForceNone && (len(said.cited)+len(said.values) == 0 || said.limits())
	if vague || said.conditional || len(said.terms) == 0 {
		return
	}
	subject := said.subject()
	earlier := c.said[subject]
	if earlier == nil {
		c.said[subject] = said
		return
	}
	a, b := earlier.plainValues(), said.plainValues()
	same := slices.Equal(a, b) && len(earlier.values) == len(said.values) && !earlier.limits() && !said.limits()
	var contradicts bool
	switch {
	case said.force == receipt.ForceNone:
		contradicts = earlier.negative() != said.negative()
	case said.waives || earlier.waives:
		contradicts = same && (said.force == receipt.ForceShall && !said.forbids || earlier.force == receipt.ForceShall && !earlier.forbids)
	case said.forbids != earlier.forbids:
		contradicts = same
	default:
		contradicts = !said.forbids && said.force != receipt.ForceMay && earlier.force != receipt.ForceMay &&
			len(a) == 1 && len(b) == 1 && a[0] != b[0] && said.has("be equal exactly")
	}
	if contradicts {
		c.fire(receipt.IncoherentConclusion, "the answer contradicts itself about %.80q", strings.Join(said.terms, " "))
	}
}

// subject is the same for two clauses that speak of the same thing.
func (c *clause) subject() string {
	if c.force != receipt.ForceNone {
		// "Port 1 must be open" and "port 2 must be open" are about two things.
		return fmt.Sprint("modal", c.terms, quantity.In(strings.Join(c.words[:c.verb], " ")))
	}
	var parts []string
	for _, term := range c.terms {
		if !english.Among(term, "violat break non compliant compl satisf satisfi meet met conform") {
			parts = append(parts, term)
		}
	}
	for _, m := range c.values {
		parts = append(parts, string(m.Value))
	}
	for _, reference := range c.cited {
		parts = append(parts, reference.Name)
	}
	return strings.Join(parts, " ")
}

func (c *clause) negative() bool {
	return slices.ContainsFunc(c.words, english.Negates) != c.has("violates violated breaks non-compliant")
}

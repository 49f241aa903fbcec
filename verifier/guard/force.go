package guard

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/quantity"
	"github.com/bailiff/bailiff/verifier/standard"
)

// basis is the provision, and the clause of it, that a clause of the answer rests on.
type basis struct {
	*standard.Provision
	clause *clause
	// overlap counts the terms that the two clauses share.
	overlap int
	// named is set if the answer cites it by its label.
	named bool
}

// maxCandidates bounds the provisions that one clause is compared with, for each reference and each term.
const maxCandidates = 64

func (c *checker) checkClause(said *clause) {
	// "You should review Rule 1" is advice to the reader, and no conclusion.
	if said.denied || said.has("you") && english.Among(said.action, "review read check see consult consider test") {
		return
	}
	base := c.basisOf(said)
	if base.Provision != nil {
		c.checkForce(said, base)
		c.checkAgainstProvision(said, base)
	}
	c.checkCardinality(said, base)
	c.checkAgainstItself(said)
}

// basisOf takes what the clause cites. Without a citation of its own, it takes a provision that it plainly restates.
func (c *checker) basisOf(said *clause) basis {
	if len(said.cited) > 0 {
		return c.closestCited(said, said.cited)
	}
	var read basis
	for _, term := range said.terms[:min(len(said.terms), maxCandidates)] {
		if candidates := c.byTerm[term]; len(candidates) <= maxCandidates {
			read = c.closest(said, candidates, read)
		}
	}
	restates := read.Provision != nil && 3*read.overlap >= 2*max(len(said.terms), min(len(read.clause.terms), 2))
	near := c.closestCited(said, said.nearby)
	switch {
	case said.aboutTheWork():
	case near.Provision != nil && near.overlap >= read.overlap && (near.overlap > 0 || len(said.terms) == 0):
		return near
	case restates:
		return read
	}
	return basis{}
}

func (c *checker) closestCited(said *clause, references []standard.Reference) basis {
	var best basis
	for _, reference := range references[:min(len(references), maxCandidates)] {
		if len(reference.Provisions) > maxCandidates || reference.Ambiguous() {
			return basis{}
		}
		if closer := c.closest(said, reference.Provisions, best); closer.Provision != best.Provision {
			best = closer
			best.named = !reference.Section
		}
	}
	return best
}

// closest prefers, of two that match equally well, the stronger provision: doubt must not withhold.
func (c *checker) closest(said *clause, candidates []*standard.Provision, best basis) basis {
	for _, p := range candidates {
		statements := c.clausesOf(p)
		for _, stated := range statements[:min(len(statements), maxCandidates)] {
			overlap := shared(said.terms, stated.terms)
			if best.Provision == nil || overlap > best.overlap || overlap == best.overlap && p.Force.Exceeds(best.Force) {
				best = basis{Provision: p, clause: stated, overlap: overlap}
			}
		}
	}
	return best
}

func (c *checker) checkForce(said *clause, base basis) {
	carried := base.Force
	// One provision may hold clauses of several forces.
	if stated := base.clause.force; base.overlap > 0 && stated != receipt.ForceNone && carried.Exceeds(stated) && !base.clause.waives {
		carried = stated
	}
	switch {
	case !said.force.Exceeds(carried) || said.waives || said.force == receipt.ForceMay && !said.credited:
		return
	case base.Role == standard.Observation && !said.credited && !said.force.Exceeds(base.clause.force) && said.has("notes observes describes mentions remarks"):
		return
	case base.named && said.force.Exceeds(base.Role.Ceiling()):
		c.fire(receipt.MisattributedForce, "%s is credited with the force %s, which no %s carries", base.ID, said.force, base.Role)
		if base.Role == standard.Observation {
			return
		}
	}
	c.fire(receipt.StrengthenedModality, "the answer concludes %s from %s, whose force is %s", said.force, base.ID, carried)
}

// checkCardinality wants a clause behind every limit and every required count.
func (c *checker) checkCardinality(said *clause, base basis) {
	normative := said.force != receipt.ForceNone || len(said.cited) > 0 && !said.has(breaching)
	if said.aboutTheWork() || !normative && base.Provision != nil && said.has("has holds contains") && !said.limits() {
		return
	}
	for _, m := range said.values {
		counts := m.Bound == quantity.Plain && !said.forbids && (said.force != receipt.ForceNone || said.attributes()) && len(m.Unit) > 3 && m.Unit[len(m.Unit)-1] == 's' && m.Unit != "unless"
		if !m.Value.IsNumber() || m.InCondition || m.Bound == quantity.Loose || m.Bound == quantity.Plain && !counts ||
			!normative && (m.Bound == quantity.Above || m.Bound == quantity.Below || said.has("only")) {
			continue
		}
		if !c.supported(m, said, base) {
			c.fire(receipt.UnsupportedCardinality, "the answer gives a bound of %s, and no clause that it rests on states one", m)
		}
	}
}

func (c *clause) limits() bool {
	return slices.ContainsFunc(c.values, func(m quantity.Mention) bool { return m.Bound == quantity.AtMost || m.Bound == quantity.AtLeast })
}

// supported looks in the provisions that the clause names, and otherwise in all that was read.
func (c *checker) supported(claimed quantity.Mention, said *clause, base basis) bool {
	follows := func(stated quantity.Bound) bool {
		return stated == claimed.Bound || stated == quantity.Plain || stated == quantity.Exactly ||
			claimed.Bound == quantity.Above && stated == quantity.AtMost || claimed.Bound == quantity.Below && stated == quantity.AtLeast ||
			claimed.Bound == quantity.Plain && said.force == receipt.ForceMay
	}
	states := func(p *standard.Provision) bool {
		return p != nil && slices.ContainsFunc(c.clausesOf(p), func(stated *clause) bool {
			return slices.ContainsFunc(stated.values, func(m quantity.Mention) bool { return m.Value == claimed.Value && follows(m.Bound) })
		})
	}
	if states(base.Provision) {
		return true
	}
	if !base.named || len(said.cited) == 0 {
		return slices.ContainsFunc(c.bounds[claimed.Value], follows)
	}
	return slices.ContainsFunc(said.cited[:min(len(said.cited), maxCandidates)], func(r standard.Reference) bool { return slices.ContainsFunc(r.Provisions, states) })
}

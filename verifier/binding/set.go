package binding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/predicate"
	"github.com/bailiff/bailiff/verifier/standard"
)

type member struct {
	subject
	addedBy string
}

// set grows from what is cited to what the document's structure ties to it.
type set struct {
	*Binding
	members []member
	// held marks the names and provisions in the set, and followed the references and sections already taken in.
	held, followed map[string]bool
	unresolved     []string
}

// Evidence returns the constraints that the policy, the request and the answer
// cite and those that the structure adds, with the predicates' readings of source.
func (b *Binding) Evidence(request, answer string, source predicate.Source) *receipt.Normative {
	s := set{Binding: b, held: map[string]bool{}, followed: map[string]bool{}}
	for _, t := range b.order {
		s.admit(t.subject, "")
	}
	for _, reference := range b.doc.References(request) {
		if s.follow(reference, ""); reference.Missing && !reference.Section {
			s.unresolved = append(s.unresolved, reference.Name+", which the request cites")
		}
	}
	for _, reference := range b.doc.References(answer) {
		s.follow(reference, "")
	}
	// The loop also takes the members that it adds.
	for i := 0; i < len(s.members); i++ {
		s.extend(s.members[i])
	}
	slices.SortStableFunc(s.members, func(a, b member) int { return cmp.Compare(a.provisions[0].Line, b.provisions[0].Line) })
	slices.Sort(s.unresolved)
	evidence := &receipt.Normative{Unresolved: slices.Compact(s.unresolved)}
	for _, m := range s.members {
		evidence.Constraints = append(evidence.Constraints, s.constraint(m, source))
	}
	for _, p := range b.doc.Provisions {
		if p.Force == receipt.ForceShall && !s.held[p.ID] {
			evidence.Outside++
		}
	}
	return evidence
}

func (s *set) admit(subject subject, addedBy string) {
	s.members, s.held[subject.name] = append(s.members, member{subject, addedBy}), true
	for _, p := range subject.provisions {
		s.held[p.ID] = true
	}
}

func (s *set) follow(reference standard.Reference, addedBy string) {
	if !s.followed[reference.Name] {
		s.followed[reference.Name] = true
		for _, subject := range subjects(reference) {
			if !s.held[subject.name] {
				s.admit(subject, addedBy)
			}
		}
	}
}

// extend adds the other provisions of a cited one's section, and whatever a requirement refers to.
func (s *set) extend(m member) {
	if t := s.terms[m.name]; t != nil && t.excluded != "" {
		return
	}
	for _, p := range m.provisions {
		if name := "beside " + p.Section; m.addedBy == "" && !s.followed[name] {
			s.follow(standard.Reference{Name: name, Section: true, Provisions: s.doc.Beside(p)}, m.name)
		}
		if p.Force != receipt.ForceShall {
			continue
		}
		for _, reference := range s.doc.References(p.Text) {
			if s.follow(reference, m.name); reference.Missing {
				s.unresolved = append(s.unresolved, fmt.Sprintf("%s, which %s refers to", reference.Name, p.ID))
			}
		}
	}
}

func (s *set) constraint(m member, source predicate.Source) receipt.Constraint {
	first := m.provisions[0]
	c := receipt.Constraint{Provision: m.name, Section: first.Section, Force: first.Force, Text: first.Text, AddedBy: m.addedBy}
	for _, p := range m.provisions {
		if len(m.provisions) > 1 {
			c.Candidates, c.Text = append(c.Candidates, p.ID), ""
		}
		if p.Force.Exceeds(c.Force) {
			c.Force = p.Force
		}
	}
	if t := s.terms[m.name]; t != nil {
		c.Declared, c.Excluded, c.Checks = t.declared, t.excluded, t.checks
		for _, bound := range t.predicates {
			c.Readings = append(c.Readings, bound.Read(source))
		}
	}
	return c
}

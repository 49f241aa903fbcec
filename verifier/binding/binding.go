// Package binding joins a policy to the standard that it names, and works out
// the constraints that a turn is judged against.
package binding

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier/predicate"
	"github.com/bailiff/bailiff/verifier/standard"
)

// subject is what one constraint is about: a provision, or every provision that an ambiguous label could mean.
type subject struct {
	name       string
	provisions []*standard.Provision
}

// terms is what the policy says of a subject.
type terms struct {
	subject
	declared bool
	excluded string
	// breadth is how many provisions the deciding declaration covers. The narrowest wins.
	breadth    int
	predicates []*predicate.Predicate
	checks     []receipt.BoundCheck
}

// Binding is a policy whose every name the standard resolves.
type Binding struct {
	doc   *standard.Document
	terms map[string]*terms
	order []*terms
}

// New refuses, by name, each binding that the standard does not support.
func New(doc *standard.Document, rules *policy.Normative) (*Binding, error) {
	b := &Binding{doc: doc, terms: map[string]*terms{}}
	var faults []error
	fault := func(err error, format string, args ...any) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err))
		}
	}
	for _, name := range rules.Standard.Applicable {
		fault(b.declare(name, ""), "standard.applicable")
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Standard.NotApplicable)) {
		fault(b.declare(name, rules.Standard.NotApplicable[name]), "standard.not_applicable")
	}
	for _, rule := range rules.Predicates {
		fault(b.bindPredicate(rule), "the [[predicate]] for %s", rule.Provision)
	}
	for _, check := range rules.Checks {
		t, err := b.bind(check.Provision)
		if fault(err, "the [[check]] %s", check.ID); err == nil {
			t.checks = append(t.checks, receipt.BoundCheck{ID: check.ID, Command: check.Command, Decisive: check.Decisive})
		}
	}
	return b, errors.Join(faults...)
}

// subjects returns what a reference brings into the set. An observation binds nobody, so it brings nothing.
func subjects(reference standard.Reference) []subject {
	if reference.Ambiguous() {
		name := reference.Provisions[0].Label
		if slices.ContainsFunc(reference.Provisions, func(p *standard.Provision) bool { return p.Label != name }) {
			_, name, _ = strings.Cut(name, " ")
		}
		return []subject{{name, reference.Provisions}}
	}
	var found []subject
	for i, p := range reference.Provisions {
		if p.Force != receipt.ForceNone {
			found = append(found, subject{p.ID, reference.Provisions[i : i+1]})
		}
	}
	return found
}

func (b *Binding) termsOf(s subject) *terms {
	if b.terms[s.name] == nil {
		b.terms[s.name] = &terms{subject: s, breadth: math.MaxInt}
		b.order = append(b.order, b.terms[s.name])
	}
	return b.terms[s.name]
}

func (b *Binding) missing(name string) error {
	return fmt.Errorf("the standard has no provision or section %.80q%s", name, b.doc.Hint(name))
}

// declare makes what name covers applicable, or not applicable if there is a reason.
func (b *Binding) declare(name, reason string) error {
	reference := b.doc.Lookup(name)
	breadth := len(reference.Provisions)
	switch {
	case strings.EqualFold(name, "all"):
		reference, breadth = standard.Reference{Section: true, Provisions: b.doc.Provisions}, math.MaxInt-1
	case reference.Missing:
		return b.missing(name)
	case !reference.Section:
		breadth = 0
	}
	for _, s := range subjects(reference) {
		t := b.termsOf(s)
		if breadth == t.breadth && t.declared != (reason == "") {
			return fmt.Errorf("%s is declared both applicable and not applicable", s.name)
		}
		if breadth < t.breadth {
			t.declared, t.excluded, t.breadth = reason == "", reason, breadth
		}
	}
	return nil
}

func (b *Binding) bind(label string) (*terms, error) {
	reference := b.doc.Lookup(label)
	found := subjects(reference)
	switch {
	case reference.Missing:
		return nil, b.missing(label)
	case reference.Section:
		return nil, fmt.Errorf("%q is a section; bind one provision%s", label, b.doc.Hint(label))
	case found == nil:
		return nil, fmt.Errorf("%s requires nothing, so nothing can be bound to it", reference.Provisions[0].ID)
	}
	t := b.termsOf(found[0])
	if t.excluded != "" && t.breadth == 0 {
		return nil, fmt.Errorf("%s is declared not applicable; remove the binding or the declaration", t.name)
	}
	t.excluded = ""
	return t, nil
}

func (b *Binding) bindPredicate(rule policy.Predicate) error {
	t, err := b.bind(rule.Provision)
	if err != nil {
		return err
	}
	if len(t.provisions) > 1 {
		// There is no one text to take a value from, but the binding still says that the label applies.
		t.declared = true
		return nil
	}
	bound, err := predicate.New(rule, t.provisions[0].Text)
	t.predicates = append(t.predicates, bound)
	return err
}

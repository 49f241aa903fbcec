package guard

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/quantity"
	"github.com/bailiff/bailiff/verifier/standard"
)

// Shown is what was put in front of the agent during a turn.
type Shown struct {
	doc      *standard.Document
	texts    []string
	sections []string
	// read holds the ids of provisions and sections, and requested the labels in the request, in lower case.
	read, requested map[string]bool
	// grounded holds the answer's names that occur in texts.
	grounded map[string]bool
	// bounds holds what the retrieved text says of each value.
	bounds map[quantity.Value][]quantity.Bound
	// statements caches the clauses of provisions, and byTerm finds those that were read.
	statements map[*standard.Provision][]*clause
	byTerm     map[string][]*standard.Provision
}

// NewShown starts from the request, which may be empty.
func NewShown(doc *standard.Document, request string) *Shown {
	s := &Shown{
		doc: doc, texts: []string{request, doc.Title}, read: map[string]bool{}, requested: map[string]bool{},
		bounds: map[quantity.Value][]quantity.Bound{}, statements: map[*standard.Provision][]*clause{}, byTerm: map[string][]*standard.Provision{},
	}
	for _, reference := range doc.References(request) {
		s.requested[strings.ToLower(reference.Name)] = true
	}
	return s
}

// Content adds what a tool returned, such as a file.
func (s *Shown) Content(content string) { s.texts = append(s.texts, content) }

// Standard adds an excerpt of the standard, with the ids of its provisions and sections.
func (s *Shown) Standard(excerpt string, provisions, sections []string) {
	s.Content(excerpt)
	for _, m := range quantity.In(excerpt) {
		if !slices.Contains(s.bounds[m.Value], m.Bound) {
			s.bounds[m.Value] = append(s.bounds[m.Value], m.Bound)
		}
	}
	for _, id := range sections {
		if !s.read["§"+id] {
			s.read["§"+id], s.sections = true, append(s.sections, id)
		}
	}
	for _, id := range provisions {
		if found := s.doc.Resolve(id); len(found) == 1 && !s.read[id] {
			s.read[id] = true
			for _, term := range termsOf(found[0].Text) {
				s.byTerm[term] = append(s.byTerm[term], found[0])
			}
		}
	}
}

// Sections lists the sections that were read, in the order of reading.
func (s *Shown) Sections() []string { return s.sections }

func (s *Shown) retrieved(reference standard.Reference) bool {
	return s.read[reference.Name] || len(reference.Provisions) > 0 && s.read[reference.Provisions[0].ID]
}

func (s *Shown) clausesOf(p *standard.Provision) []*clause {
	if s.statements[p] == nil {
		s.statements[p] = clauses(p.Text, s.doc.References(p.Text), nil)
	}
	return s.statements[p]
}

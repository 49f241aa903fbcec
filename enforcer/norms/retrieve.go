package norms

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/standard"
)

// The actions of this package in the audit trail.
const (
	actionSearch = "standard_search"
	actionShow   = "standard_show"
	actionAdvice = "advice"
)

const (
	// DefaultHits is how many paragraphs a search returns unless it is told otherwise.
	DefaultHits = 8
	// maxExcerpt bounds what one call shows, and maxOpinion one piece of advice, in bytes.
	maxExcerpt = 64 << 10
	maxOpinion = 2 << 10
)

// Search returns the paragraphs that match best, and records that the turn was shown them.
func (s *Standard) Search(query string, limit int) (*standard.Excerpt, error) {
	if len(standard.Terms(query)) == 0 || limit < 1 {
		return nil, errors.New("a search needs a word to look for, and a limit of at least 1")
	}
	return s.shown(actionSearch, query, s.doc.Search(query, limit, maxExcerpt))
}

// Show returns a provision or a section, and records that the turn was shown it.
func (s *Standard) Show(name string) (*standard.Excerpt, error) {
	excerpt, err := s.doc.Show(name, maxExcerpt)
	if err != nil {
		return nil, err
	}
	return s.shown(actionShow, name, excerpt)
}

// Outline is what a standard consists of. It holds no provision's text, so reading it grounds nothing.
type Outline struct {
	Name       string         `json:"name"`
	Content    receipt.Digest `json:"sha256"`
	Provisions []Listed       `json:"provisions"`
}

// Listed is a provision in an Outline.
type Listed struct {
	ID      string        `json:"id"`
	Section string        `json:"section"`
	Role    standard.Role `json:"role"`
	Force   receipt.Force `json:"force"`
	Line    int           `json:"line"`
}

// Outline lists every provision.
func (s *Standard) Outline() Outline {
	outline := Outline{Name: s.name(), Content: s.Content}
	for _, p := range s.doc.Provisions {
		outline.Provisions = append(outline.Provisions, Listed{p.ID, p.Section, p.Role, p.Force, p.Line})
	}
	return outline
}

func (s *Standard) name() string {
	return cmp.Or(s.Rules.Standard.Name, s.doc.Title, filepath.Base(s.Rules.Standard.File))
}

func (s *Standard) shown(action, subject string, excerpt *standard.Excerpt) (*standard.Excerpt, error) {
	if s.trail == nil {
		return excerpt, nil
	}
	return excerpt, s.trail.ShownStandard(action, subject, excerpt.Text, excerpt.IDs(), excerpt.Sections)
}

// Advise records someone's opinion of a provision. It is reported with that constraint, and decides nothing.
func (s *Standard) Advise(label, by, opinion string) error {
	found := s.doc.Resolve(label)
	switch {
	case s.trail == nil:
		return errors.New("advice belongs to a turn; start one with `bailiff turn begin`")
	case len(found) == 0:
		return fmt.Errorf("the standard has no provision %.80q%s", label, s.doc.Hint(label))
	case len(found) > 1:
		return fmt.Errorf("%q names more than one provision: %s", label, standard.IDs(found))
	case strings.TrimSpace(opinion) == "" || len(opinion) > maxOpinion || len(by) > maxOpinion:
		return fmt.Errorf("an opinion is 1 to %d bytes of text", maxOpinion)
	}
	return s.trail.ShownStandard(actionAdvice, by, opinion, []string{found[0].ID}, nil)
}

// retrieve sends a turn that has read nothing to the document: to the sections
// that its texts cite, or else to what their words match.
func (s *Standard) retrieve(texts string) error {
	const mostSections = 16
	seen := map[string]bool{}
	for _, reference := range s.doc.References(texts) {
		for _, p := range reference.Provisions {
			if len(seen) == mostSections {
				return nil
			} else if seen[p.Section] {
				continue
			}
			seen[p.Section] = true
			if _, err := s.Show("§" + p.Section); err != nil {
				return err
			}
		}
	}
	if len(seen) > 0 {
		return nil
	}
	_, err := s.shown(actionSearch, "the words of the request and the answer", s.doc.Search(texts, DefaultHits, maxExcerpt))
	return err
}

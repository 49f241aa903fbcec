package standard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Excerpt is a part of a standard, as it is shown to a reader.
type Excerpt struct {
	Text       string       `json:"text"`
	Provisions []*Provision `json:"provisions"`
	Sections   []string     `json:"sections"`
	// Omitted counts the paragraphs that also match, and are past the limit.
	Omitted int `json:"omitted"`
}

// IDs returns the ids of the provisions shown.
func (e *Excerpt) IDs() []string {
	ids := make([]string, len(e.Provisions))
	for i, p := range e.Provisions {
		ids[i] = p.ID
	}
	return ids
}

type passage struct {
	section *Section
	Paragraph
}

// excerpt renders passages while they fit in maxBytes. The first always does.
func excerpt(passages []passage, maxBytes int) *Excerpt {
	e := &Excerpt{Provisions: []*Provision{}, Sections: []string{}}
	var out strings.Builder
	var current *Section
	listed := map[string]bool{}
	for i, p := range passages {
		if i > 0 && out.Len()+len(p.Text) > maxBytes {
			e.Omitted = len(passages) - i
			break
		}
		if p.section != current {
			current = p.section
			out.WriteString(strings.TrimSpace("§"+current.ID+" "+current.Title) + "\n\n")
		}
		if !listed[current.ID] {
			listed[current.ID], e.Sections = true, append(e.Sections, current.ID)
		}
		if p.Text != "" && (len(p.Provisions) != 1 || !strings.HasSuffix(p.Provisions[0].Label+": "+p.Provisions[0].Text, p.Text)) {
			out.WriteString(p.Text + "\n\n")
		}
		for _, provision := range p.Provisions {
			fmt.Fprintf(&out, "%s (%s): %s\n\n", provision.ID, provision.Force, provision.Text)
		}
		e.Provisions = append(e.Provisions, p.Provisions...)
	}
	e.Text = strings.TrimSuffix(out.String(), "\n")
	return e
}

// Show returns the provisions that a label could mean, or a section with its subsections.
func (d *Document) Show(name string, maxBytes int) (*Excerpt, error) {
	var passages []passage
	for _, p := range d.Resolve(name) {
		passages = append(passages, passage{d.Sections[d.bySection[strings.ToLower(p.Section)][0]], Paragraph{Provisions: []*Provision{p}}})
	}
	if passages == nil {
		for _, section := range d.Under(name) {
			passages = append(passages, passage{section: section})
			for _, paragraph := range section.Paragraphs {
				passages = append(passages, passage{section, paragraph})
			}
		}
	}
	if passages == nil {
		return nil, fmt.Errorf("the standard has no provision or section %.80q%s", name, d.Hint(name))
	}
	return excerpt(passages, maxBytes), nil
}

// Hint ends a message about a name that does not resolve, with what does.
func (d *Document) Hint(name string) string {
	words := strings.Fields(plainSpelling(name))
	if len(words) > 0 {
		ordinal := words[len(words)-1]
		section, _, _ := strings.Cut(ordinal, "-")
		for _, near := range [][]*Provision{d.Resolve(ordinal), d.section(section).Provisions} {
			if len(near) > 0 {
				return "; it has " + IDs(near)
			}
		}
	}
	return "; find its id with `bailiff standard search WORDS`"
}

// IDs lists the first few provisions for a message.
func IDs(provisions []*Provision) string {
	const most = 6
	var ids []string
	for _, p := range provisions[:min(len(provisions), most)] {
		ids = append(ids, p.ID)
	}
	if len(provisions) > most {
		ids = append(ids, fmt.Sprintf("and %d more", len(provisions)-most))
	}
	return strings.Join(ids, ", ")
}

// Search returns up to limit paragraphs, best first. A paragraph scores for
// each word of the query that it or its heading has, more for a rare word,
// and double if it holds a provision.
func (d *Document) Search(query string, limit, maxBytes int) *Excerpt {
	wanted := map[string]int{}
	for _, term := range Terms(query) {
		if _, known := wanted[term]; !known {
			wanted[term] = len(wanted)
		}
	}
	type hit struct {
		passage
		terms []int
		score float64
	}
	var hits []hit
	frequency, total := make([]int, len(wanted)), 0
	for _, section := range d.Sections {
		for _, paragraph := range section.Paragraphs {
			h := hit{passage: passage{section, paragraph}}
			for _, term := range Terms(section.Title + " " + paragraph.Text) {
				if i, ok := wanted[term]; ok {
					h.terms = append(h.terms, i)
				}
			}
			slices.Sort(h.terms)
			h.terms = slices.Compact(h.terms)
			for _, i := range h.terms {
				frequency[i]++
			}
			if total++; h.terms != nil {
				hits = append(hits, h)
			}
		}
	}
	for i := range hits {
		for _, term := range hits[i].terms {
			hits[i].score += math.Log(1+float64(total)/float64(frequency[term])) * float64(1+min(1, len(hits[i].Provisions)))
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	var passages []passage
	for _, h := range hits[:min(len(hits), limit)] {
		passages = append(passages, h.passage)
	}
	e := excerpt(passages, maxBytes)
	e.Omitted += len(hits) - len(passages)
	return e
}

// Terms returns the words of s that carry meaning, in lower case and without their endings.
func Terms(s string) []string {
	var terms []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(s), notWord) {
		switch word {
		case "a", "an", "the", "of", "to", "in", "on", "at", "by", "for", "from", "with", "as", "and", "or", "is", "are", "be", "been",
			"it", "its", "this", "that", "these", "those", "what", "which", "how", "do", "does", "has", "have", "s":
		default:
			terms = append(terms, stem(word))
		}
	}
	return terms
}

func stem(word string) string {
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "y", "e"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) > 2 {
			word = root
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] >= 'a' && word[n-1] <= 'z' {
		return word[:n-1]
	}
	return word
}

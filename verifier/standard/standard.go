// Package standard reads a Markdown or plain-text document into provisions.
//
// A provision is a labelled paragraph, or a sentence with an RFC 2119 keyword:
//
//	Rule 4.2-1: The count field SHALL carry exactly four entries.
//	Implementations MUST include appropriate pad characters.
//
// The first keeps its label as its ID. The second is named for its force, its
// section and its place there, such as "Rule 3.2-1", so an edit to one section
// renames nothing in another. Line wrapping and page breaks change no ID and no text.
package standard

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// MaxSize is the largest standard, in bytes: about 10,000 pages.
const MaxSize = 32 << 20

// Role is the kind of a provision. It limits the force that the provision can carry.
type Role string

// The roles.
const (
	Rule           Role = "Rule"
	Requirement    Role = "Requirement"
	Recommendation Role = "Recommendation"
	Permission     Role = "Permission"
	Observation    Role = "Observation"
)

var roles = []Role{Rule, Requirement, Recommendation, Permission, Observation}

// Ceiling is the strongest force that a provision in this role can carry.
func (r Role) Ceiling() receipt.Force {
	switch r {
	case Rule, Requirement:
		return receipt.ForceShall
	case Recommendation:
		return receipt.ForceShould
	case Permission:
		return receipt.ForceMay
	}
	return receipt.ForceNone
}

// Provision is one statement of a standard.
type Provision struct {
	// ID is the Label, followed by #1, #2 and so on if the document uses that label more than once.
	ID      string        `json:"id"`
	Label   string        `json:"-"`
	Section string        `json:"section"`
	Role    Role          `json:"role"`
	Force   receipt.Force `json:"force"`
	Text    string        `json:"text"`
	// Line is where its paragraph starts.
	Line int `json:"line"`
}

// Section is a heading and what stands under it, up to the next heading.
type Section struct {
	// ID is the heading's number, or its words joined by hyphens if it has none.
	ID         string
	Title      string
	Paragraphs []Paragraph
	Provisions []*Provision
	depth      int
	// end is the index of the first section that is not under this one, and nested holds the provisions up to there.
	end    int
	nested []*Provision
}

// Paragraph is a paragraph, list item, table row or code block, with prose unwrapped.
type Paragraph struct {
	Text string
	// Provisions are those that it holds.
	Provisions []*Provision
}

// Document is a standard.
type Document struct {
	// Title is empty if the document gives none.
	Title      string
	Sections   []*Section
	Provisions []*Provision

	// byName finds provisions by ID, label and bare ordinal, in lower case.
	byName    map[string][]*Provision
	bySection map[string][]int
}

// Parse reads a standard as it is stored.
func Parse(data []byte) (*Document, error) {
	content, err := text.Read(bytes.NewReader(data), MaxSize)
	if err != nil {
		return nil, err
	}
	content = strings.ReplaceAll(content, "\r", "\n")
	if err := checkText(content); err != nil {
		return nil, err
	}
	lines := withoutPageBreaks(content)
	doc := assemble(blocks(lines))
	if number := rfcNumber(lines); number != "" {
		doc.Title = "RFC " + number
	}
	if len(doc.Provisions) == 0 {
		return nil, errors.New(`it holds no provision: no paragraph has a label such as "Rule 4.2-1:", and no sentence has MUST, SHALL, SHOULD or MAY in capitals`)
	}
	doc.index()
	return doc, nil
}

func checkText(content string) error {
	if strings.HasPrefix(content, "%PDF-") {
		return errors.New("it is a PDF, not text; convert it, for example with `pdftotext -layout`")
	}
	number := 0
	for line := range strings.Lines(content) {
		if number++; strings.Contains(line, "\x00") || !utf8.ValidString(line) {
			return fmt.Errorf("it is not text: line %d is binary or is not UTF-8; save it as Markdown or plain text in UTF-8", number)
		}
	}
	return nil
}

func (d *Document) index() {
	d.byName = make(map[string][]*Provision, 2*len(d.Provisions))
	for _, p := range d.Provisions {
		label := strings.ToLower(p.Label)
		_, ordinal, _ := strings.Cut(label, " ")
		d.byName[label] = append(d.byName[label], p)
		d.byName[ordinal] = append(d.byName[ordinal], p)
	}
	for _, p := range d.Provisions {
		if p.ID != "" {
			continue
		}
		p.ID = p.Label
		if twins := d.byName[strings.ToLower(p.Label)]; len(twins) > 1 {
			for i, twin := range twins {
				twin.ID = fmt.Sprintf("%s#%d", twin.Label, i+1)
				d.byName[strings.ToLower(twin.ID)] = twins[i : i+1 : i+1]
			}
		}
	}
	d.bySection = make(map[string][]int, len(d.Sections))
	for i, section := range d.Sections {
		id := strings.ToLower(section.ID)
		d.bySection[id] = append(d.bySection[id], i)
	}
	first := len(d.Provisions)
	for i, section := range slices.Backward(d.Sections) {
		count := len(section.Provisions)
		first -= count
		for section.end = i + 1; section.end < len(d.Sections) && d.Sections[section.end].depth > section.depth; section.end = d.Sections[section.end].end {
			count += len(d.Sections[section.end].nested)
		}
		section.nested = d.Provisions[first : first+count : first+count]
	}
}

// Resolve returns the provisions that a label could mean: "Rule 4.2-1", or "4.2-1" for any role.
// More than one means that the label is ambiguous.
func (d *Document) Resolve(label string) []*Provision {
	return d.byName[strings.ToLower(plainSpelling(label))]
}

// starts returns the indexes of the sections that name gives, such as "4.2" or "§4.2", but none that lies under another.
func (d *Document) starts(name string) []int {
	name = strings.ToLower(plainSpelling(name))
	all := d.bySection[slug(name)]
	if id := strings.TrimSuffix(afterSectionWord(name), "."); d.bySection[id] != nil {
		all = d.bySection[id]
	}
	var outermost []int
	for _, start := range all {
		if n := len(outermost); n == 0 || start >= d.Sections[outermost[n-1]].end {
			outermost = append(outermost, start)
		}
	}
	return outermost
}

// Under returns the section that name gives, and then its subsections.
func (d *Document) Under(name string) []*Section {
	var found []*Section
	for _, start := range d.starts(name) {
		found = append(found, d.Sections[start:d.Sections[start].end]...)
	}
	return found
}

// Beside returns the provisions of p's own section, p included.
func (d *Document) Beside(p *Provision) []*Provision {
	var found []*Provision
	for _, i := range d.bySection[strings.ToLower(p.Section)] {
		found = append(found, d.Sections[i].Provisions...)
	}
	return found
}

func afterSectionWord(name string) string {
	for _, word := range []string{"§", "section ", "clause ", "appendix ", "annex "} {
		if len(name) > len(word) && strings.EqualFold(name[:len(word)], word) {
			return strings.TrimSpace(name[len(word):])
		}
	}
	return name
}

var dashes = strings.NewReplacer("‐", "-", "‑", "-", "–", "-")

// plainSpelling undoes what typesetting does to a label.
func plainSpelling(label string) string {
	return dashes.Replace(strings.Join(strings.Fields(label), " "))
}

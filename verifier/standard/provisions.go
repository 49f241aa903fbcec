package standard

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/answer"
)

const (
	rolePattern    = `(?i:rule|requirement|recommendation|permission|observation)`
	ordinalPattern = `(?:[A-Z]{1,4}[-.]?)?\d+(?:[-.‐‑–]\d+)*[a-z]?`
	// preamble is the section of whatever stands before the first heading.
	preamble = "0"
)

var labelStart = regexp.MustCompile(`^[*_\[| ]*(` + rolePattern + `)[\s\x{a0}]+(` + ordinalPattern + `)[*_\]]*(\s*\([^()]{1,80}\)[*_]*)?(\s*[:|]|\.|\s*—|\s+[-–]+)?[*_]*(\s*)`)

type label struct {
	role          Role
	ordinal, rest string
	colon         bool
}

// cutLabel reads the label that opens a provision. "Rule 4.2-1 says…" only cites one.
func cutLabel(s string) (label, bool) {
	if start := strings.TrimLeft(s, "*_[| "); start == "" || !strings.ContainsRune("RPOrpo", rune(start[0])) {
		return label{}, false
	}
	match := labelStart.FindStringSubmatch(s)
	if match == nil {
		return label{}, false
	}
	found := label{
		role:    roleNamed(match[1]),
		ordinal: plainSpelling(match[2]),
		rest:    strings.TrimRight(s[len(match[0]):], "| "),
		colon:   strings.HasSuffix(match[4], ":"),
	}
	if match[4] == "" && found.rest != "" && (match[5] == "" || startsLower(found.rest) || KeywordForce(strings.Fields(found.rest)[0]) != none) {
		return label{}, false
	}
	if title := strings.Trim(match[3], " *_"); title != "" {
		found.rest = strings.TrimSpace(title + " " + found.rest)
	}
	return found, true
}

func roleNamed(word string) Role {
	return roles[slices.IndexFunc(roles, func(r Role) bool { return strings.EqualFold(string(r), word) })]
}

type assembler struct {
	doc     *Document
	section *Section
	// unlabelled counts each section's provisions that have no label of their own.
	unlabelled map[string]int
	// mark keeps their ordinals apart from the document's own, if it has any.
	mark string
}

func assemble(blocks []block) *Document {
	a := assembler{doc: &Document{}, unlabelled: map[string]int{}}
	if slices.ContainsFunc(blocks, isLabelled) {
		a.mark = "u"
	}
	a.open(&Section{ID: preamble, depth: 99})
	for len(blocks) > 0 {
		b, taken := blocks[0], 1
		switch {
		case isLabelled(b):
			taken = a.addLabelled(blocks)
		case b.kind == heading:
			a.addHeading(b)
			if endsSentence(b.text) {
				a.addSentences(blocks)
			}
		case b.kind == code:
			a.section.Paragraphs = append(a.section.Paragraphs, Paragraph{Text: b.text})
		default:
			a.addSentences(blocks)
		}
		blocks = blocks[taken:]
	}
	return a.doc
}

func isLabelled(b block) bool {
	_, ok := cutLabel(b.text)
	return ok && b.kind != code
}

func (a *assembler) open(section *Section) {
	a.section, a.doc.Sections = section, append(a.doc.Sections, section)
}

func (a *assembler) addHeading(b block) {
	id, title := splitNumber(b.text)
	if id == "" {
		if len(a.doc.Sections) == 1 && b.depth == 1 {
			a.doc.Title = title
		}
		if id = slug(title); id == "" {
			return
		}
	}
	a.open(&Section{ID: id, Title: title, depth: b.depth})
}

// addLabelled adds the provision that opens blocks, and returns how many of them it spans.
func (a *assembler) addLabelled(blocks []block) int {
	found, _ := cutLabel(blocks[0].text)
	parts, n := []string{found.rest}, 1
	// A label that stands alone, or with only a title, heads the text below it.
	headsText := blocks[0].kind == heading || found.rest == "" || !endsSentence(found.rest) && KeywordForce(found.rest) == none
	for n < len(blocks) && headsText && blocks[n].kind != heading && !isLabelled(blocks[n]) {
		parts, n = append(parts, blocks[n].text), n+1
		headsText = blocks[0].kind == heading
	}
	if n > 1 && found.rest != "" && !endsSentence(found.rest) {
		parts[0] += "."
	}
	for _, b := range introduced(blocks[n-1:]) {
		parts, n = append(parts, b.text), n+1
	}
	words := strings.TrimSpace(strings.Join(parts, " "))
	p := &Provision{Label: string(found.role) + " " + found.ordinal, Role: found.role, Force: labelledForce(found.role, words), Text: words, Line: blocks[0].line}
	a.add(Paragraph{Text: p.Label + ": " + words, Provisions: []*Provision{p}})
	return n
}

// maxIntroduced bounds the items that one provision takes in, so that nested lists cost linear time.
const maxIntroduced = 64

// introduced returns the list, table or display that blocks[0] leads into with a colon.
func introduced(blocks []block) []block {
	if !strings.HasSuffix(strings.TrimRight(blocks[0].text, "*_"), ":") {
		return nil
	}
	n := 1
	for ; n < min(len(blocks), maxIntroduced) && blocks[n].kind != heading && !isLabelled(blocks[n]); n++ {
		lead, b := blocks[0], blocks[n]
		if b.indent <= lead.indent && b.kind != code && (b.kind == prose || lead.kind == item) {
			break
		}
	}
	return blocks[1:n]
}

func (a *assembler) addSentences(blocks []block) {
	paragraph := Paragraph{Text: blocks[0].text}
	var all []string
	if KeywordForce(paragraph.Text) != none {
		all = sentences(paragraph.Text)
	}
	for i, sentence := range all {
		force := KeywordForce(sentence)
		if force == none || boilerplate(sentence) {
			continue
		}
		if i == len(all)-1 {
			for _, b := range introduced(blocks) {
				sentence += " " + b.text
			}
		}
		a.unlabelled[a.section.ID]++
		role := roleFor(force)
		paragraph.Provisions = append(paragraph.Provisions, &Provision{
			Label: fmt.Sprintf("%s %s-%s%d", role, a.section.ID, a.mark, a.unlabelled[a.section.ID]),
			Role:  role, Force: force, Text: sentence, Line: blocks[0].line,
		})
	}
	paragraph.Text = cmp.Or(blocks[0].columns, paragraph.Text)
	a.add(paragraph)
}

func (a *assembler) add(paragraph Paragraph) {
	for _, p := range paragraph.Provisions {
		p.Section = a.section.ID
	}
	a.section.Paragraphs = append(a.section.Paragraphs, paragraph)
	a.section.Provisions = append(a.section.Provisions, paragraph.Provisions...)
	a.doc.Provisions = append(a.doc.Provisions, paragraph.Provisions...)
}

// sentences splits an unwrapped paragraph, and loses none of it.
func sentences(paragraph string) []string {
	var found []string
	start := 0
	for i, sentence := range answer.Sentences(paragraph) {
		if i > 0 && !startsLower(sentence.Text) {
			found, start = append(found, strings.TrimSpace(paragraph[start:sentence.Start])), sentence.Start
		}
	}
	return append(found, paragraph[start:])
}

package page

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/review"
)

// Sheet is what the page shows of one receipt. Its strings hold no control or direction codes.
type Sheet struct {
	File     string `json:"file"`
	Verdict  string `json:"verdict"`
	Tone     tone   `json:"tone"`
	Subject  string `json:"subject"`
	Headline string `json:"headline"`
	// Lead comes before the tree of files, and Rest after it.
	Lead  []table   `json:"lead,omitempty"`
	Files *fileTree `json:"files,omitempty"`
	Rest  []table   `json:"rest,omitempty"`
	Scope string    `json:"scope"`
}

const unreadable = "This file is not a receipt that can be read."

// NewSheet returns the sheet for a graded file.
func NewSheet(file string, graded review.Graded) *Sheet {
	var s *Sheet
	if graded.Turn != nil {
		s = turnSheet(graded.Turn)
	} else {
		s = runSheet(graded.Run)
	}
	s.File, s.Tone = text.Line(file), toneOf(graded.Verdict().State())
	return s
}

// tone is a class in page.css.
type tone string

const (
	plain  tone = ""
	good   tone = "good"
	bad    tone = "bad"
	unsure tone = "unsure"
	mark   tone = "mark"
)

func toneOf(state verifier.State) tone {
	switch state {
	case verifier.Verified:
		return good
	case verifier.Failed:
		return bad
	}
	return unsure
}

// layout is how a table's rows are drawn, and a class in page.css.
type layout string

const (
	grid     layout = "grid"
	timeline layout = "timeline"
	facts    layout = "facts"
)

type table struct {
	Title  string `json:"title"`
	Layout layout `json:"layout"`
	Remark string `json:"remark,omitempty"`
	// A column whose name starts with ` holds code, and with # a digest or ID that may be cut short.
	Columns []string `json:"columns"`
	Rows    []row    `json:"rows"`
	Folded  bool     `json:"folded,omitempty"`
}

// A row's tone colours its first cell.
type row struct {
	Tone   tone     `json:"tone,omitempty"`
	Indent int      `json:"indent,omitempty"`
	Cells  []string `json:"cells"`
}

func newTable(title string, columns ...string) table {
	return table{Title: title, Layout: grid, Columns: columns}
}

func (t *table) add(tone tone, cells ...string) *row {
	for i := range cells {
		cells[i] = text.Block(cells[i])
	}
	t.Rows = append(t.Rows, row{Tone: tone, Cells: cells})
	return &t.Rows[len(t.Rows)-1]
}

func particularsTable() table {
	return table{Title: "Particulars", Layout: facts, Columns: []string{"Name", "`Value"}}
}

func (t *table) addFact(name, value string) {
	if value != "" {
		t.add(plain, name, text.Line(value))
	}
}

// commandText is text.ShellCommand, but a script keeps its lines.
func commandText(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = text.ShellWord(word); text.Line(word) != word && text.Block(word) == word {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func filled(tables ...table) []table {
	var kept []table
	for _, t := range tables {
		if len(t.Rows) > 0 {
			kept = append(kept, t)
		}
	}
	return kept
}

func (t *table) addFindings(tone tone, label string, findings []verifier.Finding) {
	for _, f := range findings {
		rule := string(f.Code)
		if f.Rule != 0 {
			rule += fmt.Sprintf(", rule %d", f.Rule)
		}
		t.add(tone, label, text.Line(f.Target), text.Line(f.Detail)+" ("+rule+")", f.Fix)
	}
}

func findingsTable(title string) table {
	return newTable(title, "Finding", "`Where", "What", "`Fix")
}

func why(v verifier.Verdict) table {
	t := findingsTable("Why")
	t.addFindings(bad, "failed", v.Reasons())
	t.addFindings(unsure, "unknown", v.Gaps())
	return t
}

func harmlessGaps(v verifier.Verdict) table {
	t := findingsTable("Gaps that hide nothing")
	t.Folded = true
	t.addFindings(plain, "gap", v.HarmlessGaps())
	return t
}

func assumptions(v verifier.Verdict) table {
	t := newTable("What the verdict assumes", "`Kind", "Assumption")
	t.Layout = facts
	for _, a := range v.Assumes() {
		t.add(plain, a.Kind, text.Line(a.Detail))
	}
	return t
}

package standard

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type blockKind int

const (
	prose blockKind = iota
	item            // A list item or table row.
	code
	heading
)

// block is a heading or a paragraph, with its wrapped lines joined.
type block struct {
	kind                blockKind
	text                string
	line, depth, indent int
	// columns is set if it is a table or a figure, which only makes sense line by line.
	columns string
}

var listMarker = regexp.MustCompile(`^(?:[-*+•]\s+|o\s\s+|\(?(?:\d{1,2}|[a-z])[.)]\s+)`)

// cutMarker returns a line without its quotation and list markers, and whether it starts an item.
func cutMarker(s string) (string, bool) {
	s = strings.TrimLeft(s, "> ")
	if strings.HasPrefix(s, "|") {
		return s, true
	}
	if space := strings.IndexAny(s, " \t"); space < 0 || space > 4 {
		return s, false
	}
	marker := listMarker.FindString(s)
	return s[len(marker):], marker != ""
}

type blockReader struct {
	lines  []line
	blocks []block
	// markdown is set if the document marks its headings, so that a bare numbered line is none.
	markdown, indentedBody bool
	section                string
	// unclosed remembers searches that failed, which keeps the work linear.
	unclosed map[string]bool
}

func blocks(lines []line) []block {
	r := blockReader{lines: lines, indentedBody: indentsBody(lines), unclosed: map[string]bool{}}
	r.markdown = rfcNumber(lines) == "" && slices.ContainsFunc(lines, func(l line) bool {
		depth, _ := markedHeading(l)
		return depth > 1
	})
	for len(r.lines) > 0 {
		r.lines = r.lines[r.next():]
	}
	return r.blocks
}

// next reads the block that starts at the first line, and returns how many lines it took.
func (r *blockReader) next() int {
	first := r.lines[0]
	if strings.Trim(first.text, ">-=*_|: ") == "" {
		return 1
	}
	if n, ok := r.enclosed(); ok {
		return n
	}
	if depth, words := markedHeading(first); depth > 0 {
		r.addHeading(words, depth)
		return 1
	}
	if len(r.lines) > 1 && first.indent < 3 && underlineDepth(r.lines[1]) > 0 && !endsSentence(first.text) {
		r.addHeading(first.text, underlineDepth(r.lines[1]))
		return 2
	}
	if !r.markdown {
		if n := plainHeading(r.lines, r.section, r.indentedBody); n > 0 {
			r.addHeading(unwrap(r.lines[:n]), 0)
			return n
		}
	}
	n := 1
	for n < len(r.lines) && !r.startsBlock(r.lines[n-1], r.lines[n]) {
		n++
	}
	words, isItem := cutMarker(unwrap(r.lines[:n]))
	if id, rest := splitNumber(words); first.indent == 0 && !isItem && strings.Contains(id, ".") && rest != "" && !startsLower(rest) {
		// A numbered clause with no title is a section of its own.
		r.addHeading(id, 0)
		words = rest
	}
	kind := prose
	if isItem {
		kind = item
	}
	r.blocks = append(r.blocks, block{kind: kind, text: words, line: first.number, indent: first.indent, columns: columns(r.lines[:n])})
	return n
}

// columns returns the lines as they stand, if most of them have a gap that prose would not.
func columns(lines []line) string {
	gaps := 0
	for _, l := range lines {
		if strings.Contains(l.text, "    ") || strings.Contains(l.text, "--+") {
			gaps++
		}
	}
	if len(lines) == 1 || 2*gaps <= len(lines) {
		return ""
	}
	return verbatim(lines)
}

func verbatim(lines []line) string {
	var content strings.Builder
	for _, l := range lines {
		content.WriteString(strings.Repeat(" ", l.indent) + l.text + "\n")
	}
	return strings.TrimRight(content.String(), " \n")
}

func (r *blockReader) addHeading(words string, depth int) {
	id, _ := splitNumber(words)
	if id != "" {
		r.section = id
	}
	if depth == 0 && r.markdown {
		depth = 7
	}
	if depth == 0 || id != "" && !r.markdown {
		depth = 1 + strings.Count(id, ".")
	}
	r.blocks = append(r.blocks, block{kind: heading, text: words, line: r.lines[0].number, depth: depth})
}

func (r *blockReader) startsBlock(before, l line) bool {
	words, isItem := cutMarker(l.text)
	depth, _ := markedHeading(l)
	if words == "" || depth > 0 || closerOf(l.text) != "" || underlineDepth(l) > 0 || strings.HasPrefix(before.text, "|") {
		return true
	}
	// A wrapped sentence can put "2. " or "Rule 4.2-1. " at the start of a line.
	if isItem {
		_, afterItem := cutMarker(before.text)
		return afterItem || endsSentence(before.text) || l.indent != before.indent || !unicode.IsDigit(rune(l.text[0]))
	}
	if label, ok := cutLabel(words); ok {
		return label.colon || endsSentence(before.text)
	}
	id, title := splitNumber(l.text)
	return l.indent == 0 && strings.Contains(id, ".") && endsSentence(before.text) && !startsLower(title)
}

func closerOf(opener string) string {
	switch {
	case strings.HasPrefix(opener, "<!--"):
		return "-->"
	case strings.HasPrefix(opener, "```") && !strings.Contains(strings.TrimLeft(opener, "`"), "`"):
		return "```"
	case strings.HasPrefix(opener, "~~~") && !strings.Contains(strings.TrimLeft(opener, "~"), "~"):
		return "~~~"
	}
	return ""
}

// enclosed reads a fenced code block or a comment. One that never closes is
// read as prose, so that a stray fence hides no requirement.
func (r *blockReader) enclosed() (n int, ok bool) {
	closer := closerOf(r.lines[0].text)
	if closer == "" || r.unclosed[closer] || r.indentedBody && !r.markdown {
		return 0, false
	}
	for i, l := range r.lines {
		if _, rest, closed := strings.Cut(l.text, closer); closed && closer == "-->" {
			r.lines[i].text = strings.TrimSpace(rest)
			return i, true
		}
		if i > 0 && strings.HasPrefix(l.text, closer) && strings.Trim(l.text, closer) == "" {
			r.blocks = append(r.blocks, block{kind: code, text: verbatim(r.lines[1:i]), line: r.lines[0].number})
			return i + 1, true
		}
	}
	r.unclosed[closer] = true
	return 0, false
}

// unwrap joins lines into one, with single spaces, and mends a word that was broken at its hyphen.
func unwrap(lines []line) string {
	var out strings.Builder
	glue := ""
	for _, l := range lines {
		words := l.text
		if strings.HasPrefix(lines[0].text, ">") {
			words = strings.TrimLeft(words, "> ")
		}
		for word := range strings.FieldsSeq(words) {
			out.WriteString(glue)
			out.WriteString(word)
			if glue = " "; word == "o" && out.Len() == 1 {
				glue = "  " // The bullet of an RFC.
			}
		}
		stem := strings.TrimRight(words, "-/")
		if r, _ := utf8.DecodeLastRuneInString(stem); len(stem) == len(words)-1 && !notWord(r) {
			glue = ""
		}
	}
	return out.String()
}

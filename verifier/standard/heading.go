package standard

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	sectionNumber = regexp.MustCompile(`^(?:(?i:appendix|annex) +([A-Z](?:\.\d+)*)|(?:(?i:section|clause) +|§ *)?(\d{1,3}(?:\.\d+)*|[A-Z](?:\.\d+)+))[.:]?(?:\s+(?:[-–—] +)?|$)`)
	contentsEntry = regexp.MustCompile(`(?:\. ?\.|\s\s)\s*\d+$`)
)

// splitNumber parts a heading into its number, if it has one, and its title.
func splitNumber(heading string) (id, title string) {
	if !strings.ContainsAny(heading[:min(len(heading), 12)], "0123456789") && !strings.HasPrefix(heading, "A") {
		return "", heading
	}
	match := sectionNumber.FindStringSubmatch(heading)
	if match == nil {
		return "", heading
	}
	return match[1] + match[2], heading[len(match[0]):]
}

// markedHeading returns the depth and words of a line that starts with #.
func markedHeading(l line) (depth int, words string) {
	words = strings.TrimLeft(l.text, "#")
	depth = len(l.text) - len(words)
	if depth == 0 || depth > 6 || l.indent > 2 || strings.TrimLeftFunc(words, unicode.IsSpace) == words {
		return 0, ""
	}
	if anchor := strings.LastIndex(words, " {#"); anchor >= 0 && strings.HasSuffix(words, "}") {
		words = words[:anchor]
	}
	return depth, strings.Trim(strings.TrimSpace(words), "#*_ ")
}

// underlineDepth is 1 for a line of = and 2 for a line of -.
func underlineDepth(l line) int {
	for i, mark := range []string{"=", "-"} {
		if len(l.text) >= 3 && l.indent < 3 && strings.Trim(l.text, mark) == "" {
			return i + 1
		}
	}
	return 0
}

// plainHeading tells a heading in plain text from a numbered list item and
// from an entry in the table of contents. lines starts a paragraph, and the
// heading is its first n lines. current is the section it would end.
func plainHeading(lines []line, current string, indentedBody bool) (n int) {
	first := lines[0]
	id, title := splitNumber(first.text)
	if contentsEntry.MatchString(first.text[max(0, len(first.text)-12):]) || startsLower(title) || title == "" {
		return 0
	}
	n = 1
	for id != "" && n < min(3, len(lines)) && lines[n].indent >= first.indent+len(first.text)-len(title) && len(lines[n-1].text) > 45 {
		n++
	}
	last := lines[n-1].text
	alone := n == len(lines) || lines[n].text == ""
	titleLike := !endsSentence(last) && !strings.HasSuffix(last, ",") && !strings.HasSuffix(last, ";") &&
		KeywordForce(title) == none && !strings.Contains(title, "   ") && !contentsEntry.MatchString(last)
	switch {
	case first.indent == 0 && indentedBody && KeywordForce(title) == none && (id != "" || alone && titleLike):
		return n
	case id == "" || !titleLike:
		return 0
	case first.indent == 0 && (alone || strings.Contains(id, ".") || labelStart.MatchString(lines[n].text)):
		return n
	case alone && strings.Contains(id, ".") && sameChapter(id, current):
		return n
	}
	return 0
}

func sameChapter(a, b string) bool {
	a, _, _ = strings.Cut(a, ".")
	b, _, _ = strings.Cut(b, ".")
	return a == b
}

// indentsBody reports whether most lines are indented, as in an RFC, so that a line at the margin stands out.
func indentsBody(lines []line) bool {
	balance := 0
	for _, l := range lines {
		if l.text != "" && l.indent > 0 {
			balance++
		} else if l.text != "" {
			balance--
		}
	}
	return balance > 0
}

func slug(title string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(title), notWord), "-")
}

func notWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }

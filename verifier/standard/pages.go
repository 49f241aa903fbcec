package standard

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// line is a line of the document without its indentation and trailing space.
type line struct {
	text           string
	indent, number int
}

var (
	pageFooter = regexp.MustCompile(`(?i)(?:^|\s\s)\[Page [0-9ivx]+\]$|^\[Page [0-9ivx]+\]\s\s`)
	pageHeader = regexp.MustCompile(`(?i)^(?:RFC ?\d+|Internet[- ]Draft)\s\s.*\d{4}$`)
	rfcHeader  = regexp.MustCompile(`^Request for Comments: *(\d+)`)
)

// withoutPageBreaks drops page footers and headers, and mends a paragraph that a page break cut.
func withoutPageBreaks(content string) []line {
	lines := make([]line, 0, len(content)/48)
	number, broken := 0, false
	for raw := range strings.Lines(content) {
		number++
		body := strings.TrimLeftFunc(raw, unicode.IsSpace)
		margin := raw[:len(raw)-len(body)]
		body = strings.TrimRightFunc(body, unicode.IsSpace)
		footer := strings.Contains(body, "[Page ") && pageFooter.MatchString(body)
		broken = broken || footer || strings.Contains(margin, "\f")
		if footer || broken && (body == "" || pageHeader.MatchString(body)) {
			continue
		}
		next := line{body, len(margin) + 3*strings.Count(margin, "\t") - strings.Count(margin, "\f"), number}
		if broken {
			for len(lines) > 0 && lines[len(lines)-1].text == "" {
				lines = lines[:len(lines)-1]
			}
			if len(lines) > 0 && !runsOn(lines[len(lines)-1], next) {
				lines = append(lines, line{})
			}
		}
		lines, broken = append(lines, next), strings.Contains(raw[len(margin):], "\f")
	}
	return lines
}

// runsOn reports whether the first line of a page continues the last line of the page before.
func runsOn(last, first line) bool {
	if first.indent < last.indent {
		return false
	}
	if _, title := splitNumber(last.text); last.indent == 0 && title != last.text {
		return false
	}
	if id, _ := splitNumber(first.text); id != "" && first.indent == 0 {
		return false
	}
	return startsLower(first.text) || !endsSentence(last.text)
}

func startsLower(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLower(r)
}

func endsSentence(s string) bool {
	s = strings.TrimRight(s, `"')]*_`)
	return s != "" && strings.ContainsRune(".:!?", rune(s[len(s)-1]))
}

func rfcNumber(lines []line) string {
	for _, l := range lines[:min(len(lines), 30)] {
		if match := rfcHeader.FindStringSubmatch(l.text); match != nil {
			return match[1]
		}
	}
	return ""
}

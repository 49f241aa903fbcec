// Package answer reads the Markdown with which an agent closes a turn. It
// splits the prose into sentences, finds those that claim success without a
// hedge, and marks them where they stand:
//
//	ring_next() now wraps at size, and the build succeeds *(not verified)*.
//
// Code blocks and quotations are someone else's words and are never read as
// claims. Every rule is a fixed word pattern; docs/turns.md lists them.
package answer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxSize is the largest answer, in bytes, that bailiff reads.
const MaxSize = 1 << 20

// Sentence is one sentence, heading, list item or table row of an answer.
type Sentence struct {
	// Text is answer[Start:End]: no list or heading marker, but the closing punctuation.
	Text       string
	Start, End int
	// Literals are its inline code spans and quotations, in order.
	Literals []Literal
}

// Literal is a span that is mentioned, not asserted. Start and End count from
// the start of the sentence and include the delimiters.
type Literal struct {
	Start, End int
	// Code tells `code` from "a quotation".
	Code bool
}

// Sentences returns the sentences outside code blocks and block quotes.
func Sentences(answer string) []Sentence {
	var all []Sentence
	prose, _ := paragraphs(answer)
	for _, p := range prose {
		all = appendSentences(all, answer[:p.end], p.start)
	}
	return all
}

// appendSentences splits the paragraph that is text[start:].
func appendSentences(all []Sentence, text string, start int) []Sentence {
	var literals []Literal
	emit := func(end int) {
		if body := strings.TrimRightFunc(text[start:end], unicode.IsSpace); body != "" {
			all = append(all, Sentence{body, start, start + len(body), literals})
		}
		start, literals = len(text)-len(strings.TrimLeftFunc(text[end:], unicode.IsSpace)), nil
	}
	spans := literalFinder{text: text}
	for i := start; i < len(text); {
		if end, code := spans.at(i); end > i {
			literals = append(literals, Literal{i - start, end - start, code})
			i = end
			continue
		}
		if !strings.ContainsRune(".!?", rune(text[i])) {
			i++
			continue
		}
		end := len(text) - len(strings.TrimLeft(text[i:], ".!?*_)]"))
		if next, _ := utf8.DecodeRuneInString(text[end:]); unicode.IsSpace(next) && !abbreviated(text[start:i+1]) {
			emit(end)
			end = start
		}
		i = end
	}
	emit(len(text))
	return all
}

var abbreviations = []string{"e.g.", "i.e.", "vs.", "cf.", "approx.", "sec.", "fig.", "incl."}

func abbreviated(s string) bool {
	s = s[max(0, len(s)-len(" approx.")):]
	return slices.Contains(abbreviations, strings.ToLower(s[strings.LastIndexAny(s, " \t\n(")+1:]))
}

// literalFinder finds code spans and quotations in one paragraph.
type literalFinder struct {
	text string
	// unclosed remembers searches that failed, which keeps the work linear.
	unclosed map[string]bool
}

// at returns the end of the literal that opens at i, or i if none does.
func (f *literalFinder) at(i int) (end int, code bool) {
	rest := f.text[i:]
	var opener, closer string
	switch {
	case rest[0] == '`' && (i == 0 || f.text[i-1] != '`'):
		opener = rest[:len(rest)-len(strings.TrimLeft(rest, "`"))]
		closer, code = opener, true
	case rest[0] == '"' && !f.wordBefore(i):
		opener, closer = `"`, `"`
	case rest[0] == '\'' && !f.wordBefore(i):
		opener, closer = "'", "'"
	case strings.HasPrefix(rest, "“"):
		opener, closer = "“", "”"
	case strings.HasPrefix(rest, "‘"):
		opener, closer = "‘", "’"
	}
	if opener == "" || f.unclosed[closer] {
		return i, false
	}
	for from := len(opener); ; {
		n := strings.Index(rest[from:], closer)
		if n < 0 {
			break
		}
		from += n + len(closer)
		next, _ := utf8.DecodeRuneInString(rest[from:])
		switch {
		case code && next == '`':
			from = len(rest) - len(strings.TrimLeft(rest[from:], "`"))
		case code || !isWordRune(next): // An apostrophe closes nothing.
			return i + from, code
		}
	}
	if f.unclosed == nil {
		f.unclosed = map[string]bool{}
	}
	f.unclosed[closer] = true
	return i, false
}

func (f *literalFinder) wordBefore(i int) bool {
	r, _ := utf8.DecodeLastRuneInString(f.text[:i])
	return isWordRune(r) || r == '`' || r == ')'
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

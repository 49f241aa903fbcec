package python

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

// The texts of layout tokens.
const newline, indent, dedent = "end of line", "indentation", "end of block"

const marks = "**= //= >>= <<= ... -> := ** // << >> <= >= == != += -= *= /= %= &= |= ^= @= + - * / % @ & | ^ ~ < > ( ) [ ] { } , : . ; ="

type lexer struct {
	rest           string
	line, brackets int
	margins        []int
	tokens         []syntax.Token
}

func lex(source string) ([]syntax.Token, error) {
	l := lexer{rest: source + "\n", line: 1, margins: []int{0}}
	for atStart := true; l.rest != ""; {
		if atStart {
			if err := l.margin(); err != nil || l.rest == "" {
				return l.finish(), err
			}
		}
		atStart = l.rest[0] == '\n' && l.brackets == 0
		if err := l.next(); err != nil {
			return nil, err
		}
	}
	return l.finish(), nil
}

func (l *lexer) finish() []syntax.Token {
	for range l.margins[1:] {
		l.layout(dedent)
	}
	return l.tokens
}

func (l *lexer) layout(text string) {
	l.tokens = append(l.tokens, syntax.Token{Kind: syntax.Layout, Text: text, Line: l.line})
}

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.rest[:n], "\n")
	l.rest = l.rest[n:]
}

func (l *lexer) emit(kind syntax.Kind, n int) {
	text := l.rest[:n]
	if kind == syntax.Word {
		text = norm.NFKC.String(text) // As Python does, so that two spellings are one name.
	}
	l.tokens = append(l.tokens, syntax.Token{Kind: kind, Text: text, Line: l.line})
	l.skip(n)
}

// margin skips blank lines and reads the indentation of the next.
func (l *lexer) margin() error {
	body := strings.TrimLeft(l.rest, " \t\f")
	for body != "" && (body[0] == '\n' || body[0] == '#') {
		l.skip(strings.IndexByte(l.rest, '\n') + 1)
		body = strings.TrimLeft(l.rest, " \t\f")
	}
	width := 0
	for _, c := range l.rest[:len(l.rest)-len(body)] {
		width = map[rune]int{' ': width + 1, '\t': width/8*8 + 8}[c]
	}
	if l.rest = body; width > l.margins[len(l.margins)-1] {
		l.margins = append(l.margins, width)
		l.layout(indent)
	}
	for width < l.margins[len(l.margins)-1] {
		l.margins = l.margins[:len(l.margins)-1]
		l.layout(dedent)
	}
	if width != l.margins[len(l.margins)-1] {
		return &syntax.Error{Line: l.line, Detail: "the indentation matches no outer block"}
	}
	return nil
}

func (l *lexer) next() error {
	s := l.rest
	word := syntax.WordLength(s)
	switch {
	case s[0] == '\n' && l.brackets == 0:
		l.layout(newline)
		l.skip(1)
	case strings.IndexByte(" \t\f\n", s[0]) >= 0:
		l.skip(1)
	case s[0] == '#':
		l.skip(strings.IndexByte(s, '\n'))
	case strings.HasPrefix(s, "\\\n"):
		l.skip(2)
	case startsString(s, word):
		n := stringLength(s, word, 0)
		if n < 0 {
			return &syntax.Error{Line: l.line, Detail: "a string is not closed"}
		}
		l.emit(syntax.String, n)
	case word > 0:
		l.emit(syntax.Word, word)
	case syntax.StartsNumber(s):
		l.emit(syntax.Number, numberLength(s))
	default:
		n := syntax.MarkLength(s, marks)
		if n == 0 {
			return &syntax.Error{Line: l.line, Detail: "a character that is not Python"}
		}
		l.brackets += map[byte]int{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}[s[0]]
		l.emit(syntax.Mark, n)
	}
	return nil
}

func numberLength(s string) int {
	if len(s) > 2 && s[0] == '0' && strings.IndexByte("xXoObB", s[1]) >= 0 {
		return len(s) - len(strings.TrimLeft(s[2:], "0123456789abcdefABCDEF_"))
	}
	digits := func(rest string) string { return strings.TrimLeft(rest, "0123456789_") }
	rest := digits(strings.TrimPrefix(digits(s), "."))
	if exponent := strings.TrimLeft(rest[1:], "+-"); (rest[0] == 'e' || rest[0] == 'E') && syntax.StartsNumber(exponent) {
		rest = digits(exponent)
	}
	if rest[0] == 'j' || rest[0] == 'J' {
		rest = rest[1:]
	}
	return len(s) - len(rest)
}

func startsString(s string, prefix int) bool {
	return prefix < len(s) && (s[prefix] == '"' || s[prefix] == '\'') &&
		(prefix == 0 || english.Among(strings.ToLower(s[:prefix]), "r u b f t br rb fr rf tr rt"))
}

func interpolates(prefix string) bool { return strings.ContainsAny(prefix, "fFtT") }

func quoteOf(s string) string {
	if triple := strings.Repeat(s[:1], 3); strings.HasPrefix(s, triple) {
		return triple
	}
	return s[:1]
}

// stringLength is negative for a string that is not closed. The fields of an f-string may hold further strings.
func stringLength(s string, prefix, depth int) int {
	quote, formatted := quoteOf(s[prefix:]), interpolates(s[:prefix])
	// fields has an entry for each open brace, which is set once its format specification has begun.
	var fields []bool
	for i := prefix + len(quote); i < len(s) && depth < syntax.MaxDepth; i++ {
		inCode := len(fields) > 0 && !fields[len(fields)-1]
		switch c := s[i]; {
		case inCode && (c == '"' || c == '\''):
			start := i - min(1, strings.Count(s[i-1:i], "f"))
			n := stringLength(s[start:], i-start, depth+1)
			if n < 0 {
				return n
			}
			i = start + n - 1
		case inCode && strings.IndexByte("([{", c) >= 0, formatted && c == '{' && (len(fields) > 0 || !strings.HasPrefix(s[i:], "{{")):
			fields = append(fields, false)
		case inCode && strings.IndexByte(")]", c) >= 0, len(fields) > 0 && c == '}':
			fields = fields[:len(fields)-1]
		case inCode:
			fields[0] = fields[0] || c == ':' && len(fields) == 1
		case strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		case c == '\n' && len(quote) == 1:
			return -1
		case c == '\\' && (!formatted || !strings.HasPrefix(s[i+1:], "{")), formatted && c == '{':
			i++
		}
	}
	return -1
}

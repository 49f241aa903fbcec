package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bailiff/bailiff/verifier/quantity"
)

// MaxDepth bounds nested brackets and blocks.
const MaxDepth = 200

// Kind is the kind of a token.
type Kind int

// The kinds. End is past the last token.
const (
	End Kind = iota
	Word
	Number
	String
	Mark
	// Layout is a line end or a change of indentation.
	Layout
)

// Token is a token of C or Python.
type Token struct {
	Kind Kind
	Text string
	Line int
}

// Error is source that does not parse.
type Error struct {
	Line   int
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Detail) }

// Join writes tokens with a space between them.
func Join(tokens []Token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.Join(texts, " ")
}

// WordLength is the length of the identifier that s starts with.
func WordLength(s string) int {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return i
		}
	}
	return len(s)
}

// StartsNumber reports whether s starts with a numeric literal.
func StartsNumber(s string) bool {
	s = strings.TrimPrefix(s, ".")
	return s != "" && s[0] >= '0' && s[0] <= '9'
}

// MarkLength is the length of the first of the space-separated marks that s starts with, or 0.
func MarkLength(s, marks string) int {
	for mark := range strings.SplitSeq(marks, " ") {
		if strings.HasPrefix(s, mark) {
			return len(mark)
		}
	}
	return 0
}

// Unescape returns the value of a string's body, if its escapes are those that all three languages share.
func Unescape(body string) quantity.Value {
	var out strings.Builder
	for body != "" {
		if len(body) > 1 && body[0] == '\\' && (body[1] == '"' || body[1] == '\'') {
			out.WriteByte(body[1])
			body = body[2:]
			continue
		}
		r, _, rest, err := strconv.UnquoteChar(body, 0)
		numeric := body[0] == '\\' && len(body)-len(rest) > 2
		// In C a hexadecimal escape runs on for as long as there are digits.
		if err != nil || r == utf8.RuneError || numeric && (r >= utf8.RuneSelf || rest != "" && unicode.Is(unicode.ASCII_Hex_Digit, rune(rest[0]))) {
			return ""
		}
		out.WriteRune(r)
		body = rest
	}
	return quantity.String(out.String())
}

// Integer reads a literal of C or Go, in which a leading zero means octal.
func Integer(literal string) quantity.Value {
	if len(literal) > 1 && literal[0] == '0' && strings.Trim(literal, "0123456789_") == "" {
		literal = "0o" + literal[1:]
	}
	value, _ := quantity.Number(literal)
	return value
}

// Signed applies a unary sign to a number.
func Signed(sign string, operand Expression) Expression {
	switch {
	case !operand.Literal.IsNumber():
	case sign == "-":
		return Expression{Literal: operand.Literal.Negated()}
	case sign == "+":
		return operand
	}
	return Expression{}
}

// Distinct counts the keys of a map or set, if each is a literal and none repeats.
func Distinct(keys []Expression) quantity.Value {
	seen := map[quantity.Value]bool{"": true, quantity.True: true, quantity.False: true}
	for _, key := range keys {
		if seen[key.Literal] {
			return ""
		}
		seen[key.Literal] = true
	}
	return quantity.Count(len(keys))
}

package clang

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
	"github.com/bailiff/bailiff/verifier/quantity"
)

const assignments = "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

func (r *reader) isMacro(word string) bool {
	return r.macros[word] || syntax.WordLength(word) > 0 && word == strings.ToUpper(word)
}

// scan notes the mentions in the tokens of one statement.
func (r *reader) scan(start, end int, place syntax.Place) {
	// typed is the end of the words and stars that open the statement, and enclosing the brackets around a token.
	typed := start
	for typed < end && (r.token(typed).Kind == syntax.Word || r.text(typed) == "*" && typed > start) {
		typed++
	}
	var enclosing []int
	for i := start; i < end; i++ {
		if r.partner[i] > i {
			enclosing = append(enclosing, i)
		} else if n := len(enclosing); n > 0 && r.partner[enclosing[n-1]] == i {
			enclosing = enclosing[:n-1]
		}
		if r.text(i) != r.target.Name {
			continue
		}
		m := syntax.Mention{Line: r.token(i).Line, Place: place}
		m.Uncertain = m.Uncertain || r.conditional[i]
		switch {
		case i == typed-1 && !english.Among(r.text(start), "return goto case sizeof") && (i > start || r.text(i+1) == "="):
			r.declaration(&m, r.tokens[start:i], i+1, end)
		case len(enclosing) > 0 && r.enumerates(enclosing[len(enclosing)-1]) && english.Among(r.text(i-1), "{ ,"):
			if m.Use, m.Constant = syntax.Defines, true; r.text(i+1) == "=" {
				m.Value = scalar(r.untilComma(i+2, end), 0)
			}
		default:
			m.Use = r.useAt(i, enclosing)
		}
		r.mentions = append(r.mentions, m)
	}
}

func (r *reader) enumerates(open int) bool {
	return r.text(open) == "{" && (r.text(open-1) == "enum" || r.text(open-2) == "enum")
}

// untilComma returns the tokens from i to the next comma or closing bracket at that level.
func (r *reader) untilComma(i, end int) []syntax.Token {
	last := i
	for last < end && !english.Among(r.text(last), ", ) ] }") {
		last = r.after(last)
	}
	return r.tokens[min(i, end):min(last, end)]
}

// declaration reads what follows the name in `TYPE name…`, or in a plain assignment if kind is empty.
func (r *reader) declaration(m *syntax.Mention, kind []syntax.Token, i, end int) {
	words := strings.Fields(syntax.Join(kind))
	if len(words) > 0 {
		r.kind = words
	}
	pointer := slices.Contains(words, "*")
	m.Use, m.Private = syntax.Defines, slices.Contains(words, "static") || m.Function != 0 && len(kind) > 0
	m.Constant = slices.Contains(words, "const") && (!pointer || words[len(words)-1] == "const")
	// Inside a branch, a declaration makes a variable that nothing after the branch sees.
	m.Uncertain = m.Uncertain || m.Branch != nil && len(kind) > 0
	switch {
	case slices.Contains(words, "extern") && r.text(r.pastIndexes(i)) != "=":
		m.Use = syntax.Reads
	case r.text(i) == "[":
		m.Value.Entries = r.arrayLength(i)
		if value := r.pastIndexes(i); r.text(value) == "=" && r.token(value+1).Kind == syntax.String && r.text(i+1) == "]" && !pointer {
			m.Value = scalar(r.untilComma(value+1, end), 0)
		}
	case r.text(i) == "=":
		m.Value = scalar(r.untilComma(i+1, end), 0)
		if !holds(r.kind, m.Value) {
			m.Value = syntax.Expression{}
		}
	case r.text(i) != "(":
		m.Use = syntax.Declares
	}
}

func (r *reader) pastIndexes(i int) int {
	for r.text(i) == "[" {
		i = r.after(i)
	}
	return i
}

func (r *reader) arrayLength(open int) quantity.Value {
	if r.text(open+1) != "]" {
		if length := scalar(r.tokens[open+1:r.partner[open]], 0).Literal; length.IsNumber() {
			return length
		}
		return ""
	}
	brace := r.after(open) + 1
	if r.text(brace-1) != "=" || r.text(brace) != "{" || slices.Contains(r.conditional[brace:r.partner[brace]], true) || r.includes(brace) {
		return ""
	}
	// Without braces of their own, several values may fill one struct; and a macro may stand for several.
	plain := builtIn(r.text(open-2)) || r.text(open-2) == "*" || r.text(open-3) == "*"
	count := 0
	for i := brace + 1; i < r.partner[brace]; count++ {
		element := r.untilComma(i, r.partner[brace])
		if len(element) == 0 || element[0].Text != "{" && (!plain || scalar(element, 0).Literal == "") {
			return ""
		}
		i += len(element) + 1
	}
	return quantity.Count(count)
}

// includes reports whether an #include stands between the braces that open at this token.
func (r *reader) includes(brace int) bool {
	first, _ := slices.BinarySearch(r.included, brace+1)
	return first < len(r.included) && r.included[first] <= r.partner[brace]
}

func (r *reader) useAt(i int, enclosing []int) syntax.Use {
	before, next := i-1, r.pastIndexes(i+1)
	for english.Among(r.text(before), ". ->") && r.token(before-1).Kind == syntax.Word {
		before -= 2
	}
	for r.text(before) == "(" && r.text(next) == ")" && r.token(before-1).Kind != syntax.Word {
		before, next = before-1, r.pastIndexes(next+1)
	}
	operand := r.token(before - 1)
	switch {
	case english.Among(r.text(next), assignments) || english.Among(r.text(before), "++ --"):
		return syntax.Changes
	case r.text(before) == "&" && (operand.Kind == syntax.Mark && operand.Text != "]" || operand.Text == "return"):
		return syntax.Exposes
	case r.token(before).Kind == syntax.Word && !english.Among(r.text(before), "return sizeof case else") && len(enclosing) > 0:
		return syntax.Receives
	case slices.ContainsFunc(enclosing, func(open int) bool {
		return r.text(open) == "(" && (r.isMacro(r.text(open-1)) || english.Among(r.text(open-1), "asm __asm__ volatile __volatile__"))
	}):
		return syntax.Exposes
	}
	return syntax.Reads
}

// Foreign keeps, of the mentions in another file, those that are not about a variable of its own.
func Foreign(mentions []syntax.Mention) []syntax.Mention {
	var kept []syntax.Mention
	own := map[int]bool{}
	for _, m := range mentions {
		switch {
		case own[0] || own[m.Function]:
		case m.Use == syntax.Receives || m.Private && m.Branch == nil && !m.Uncertain:
			own[m.Function] = m.Use != syntax.Receives || m.Function != 0
		case m.Use == syntax.Defines && !m.Private:
			m.Use = syntax.Changes
			fallthrough
		default:
			kept = append(kept, m)
		}
	}
	return kept
}

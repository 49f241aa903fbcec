package clang

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
	"github.com/bailiff/bailiff/verifier/quantity"
)

// scalar reads a literal, or a choice between two.
func scalar(tokens []syntax.Token, depth int) syntax.Expression {
	const deepest = 8
	if len(tokens) == 0 || depth > deepest {
		return syntax.Expression{}
	}
	question, colon := outermost(tokens, "?"), outermost(tokens, ":")
	switch first := tokens[0]; {
	case question > 0 && colon > question:
		return syntax.Expression{Choice: &syntax.Choice{
			Test: syntax.Join(tokens[:question]), Then: scalar(tokens[question+1:colon], depth+1), Else: scalar(tokens[colon+1:], depth+1),
		}}
	case first.Text == "(" && outermost(tokens, ")") == len(tokens)-1:
		return scalar(tokens[1:len(tokens)-1], depth+1)
	case len(tokens) == 2 && !strings.ContainsAny(tokens[1].Text, "uU"):
		return syntax.Signed(first.Text, scalar(tokens[1:], depth+1))
	case len(tokens) == 1:
		return syntax.Expression{Literal: literal(first)}
	}
	return syntax.Expression{}
}

// outermost finds the first token with this text that is outside all round brackets.
func outermost(tokens []syntax.Token, text string) int {
	depth := 0
	return slices.IndexFunc(tokens, func(t syntax.Token) bool {
		depth += map[string]int{"(": 1, ")": -1}[t.Text]
		return depth == 0 && t.Text == text
	})
}

func literal(t syntax.Token) quantity.Value {
	switch {
	case t.Kind == syntax.Number && strings.HasPrefix(strings.ToLower(t.Text), "0x"):
		return syntax.Integer(strings.TrimRight(t.Text, "uUlL"))
	case t.Kind == syntax.Number:
		return syntax.Integer(strings.TrimRight(t.Text, "uUlLfF"))
	case t.Kind == syntax.String && syntax.WordLength(t.Text) == 0:
		return syntax.Unescape(t.Text[1 : len(t.Text)-1])
	case t.Text == "true" || t.Text == "false":
		return quantity.Value(t.Text)
	}
	return ""
}

func builtIn(word string) bool {
	_, sized := fixedWidth(word)
	return sized || english.Among(word, "char short int long signed unsigned float double bool _Bool size_t")
}

// fixedWidth reads the bits of uint8_t, u16, int32_t and the like.
func fixedWidth(word string) (int, bool) {
	for _, prefix := range []string{"uint", "int", "u", "s"} {
		if bits, ok := strings.CutPrefix(strings.TrimSuffix(word, "_t"), prefix); ok && english.Among(bits, "8 16 32 64") {
			n, _ := strconv.Atoi(bits)
			return n, true
		}
	}
	return 0, false
}

// holds reports whether a variable of this type keeps the value, where C would silently cut it to fit.
// A type that is not known is taken to hold what the smallest one does.
func holds(kind []string, value syntax.Expression) bool {
	if value.Choice != nil {
		return holds(kind, value.Choice.Then) && holds(kind, value.Choice.Else)
	}
	if !value.Literal.IsNumber() || slices.Contains(kind, "double") {
		return true
	}
	bits, unsigned, signed := 8, false, false
	for _, word := range kind {
		width, sized := fixedWidth(word)
		if !sized {
			width = map[string]int{"bool": 1, "_Bool": 1, "short": 16, "int": 32, "long": 32, "unsigned": 32, "size_t": 32, "float": 24, "char": 8}[word]
		}
		if width > 0 && (word != "int" || !slices.Contains(kind, "short")) {
			bits = min(width, 62)
		}
		unsigned = unsigned || sized && word[0] == 'u' || english.Among(word, "unsigned size_t bool _Bool")
		signed = signed || sized || english.Among(word, "signed short int long float")
	}
	n, whole := value.Literal.Int()
	switch {
	case !whole:
		return slices.Contains(kind, "float") && strings.Contains(string(value.Literal), "/")
	case unsigned:
		return n >= 0 && n < 1<<bits
	}
	return n < 1<<(bits-1) && (n >= 0 || signed && -n <= 1<<(bits-1))
}

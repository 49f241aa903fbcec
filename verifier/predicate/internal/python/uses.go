package python

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
	"github.com/bailiff/bailiff/verifier/quantity"
)

const (
	readingFunctions = "len print sum min max sorted list tuple set frozenset bytes bytearray str repr enumerate any all zip isinstance reversed"
	readingMethods   = "index count copy get keys values items join format assertEqual assertListEqual assertIn"
	// reflective names reach variables by strings.
	reflective = "exec eval globals locals vars setattr delattr __dict__ f_globals f_locals"
)

func (p *parser) mention(use syntax.Use, line int) {
	p.mentions = append(p.mentions, syntax.Mention{Use: use, Line: line, Place: p.place})
}

// rebinds notes a name that is given a new value. In a foreign file that leaves the original alone.
func (p *parser) rebinds(t syntax.Token) {
	if t.Text == p.target.Name && !p.target.Foreign() {
		p.mention(syntax.Changes, t.Line)
	}
}

// assign notes the target of an assignment that is no plain definition.
func (p *parser) assign(target *node) {
	switch {
	case target.kind == display && target.text != "{", target.kind == starred:
		for _, part := range target.parts {
			p.assign(part)
		}
	case target.kind == name && p.target.Foreign():
		p.visit(target, syntax.Shares) // += resizes a list in place.
	case target.kind == name, target.kind == attribute, target.kind == index:
		p.visit(target, syntax.Changes)
	case p.err == nil:
		p.err = &syntax.Error{Line: target.line, Detail: "this cannot be assigned to"}
	}
}

// visit notes the mentions in an expression whose own value is put to that use.
func (p *parser) visit(n *node, use syntax.Use) {
	// A chain of calls and attributes may be long, so its spine is followed in a loop.
	for n != nil {
		if p.names(n) {
			p.mention(use, n.line)
		} else if (n.kind == name || n.kind == attribute) && english.Among(n.text, reflective) {
			p.mention(syntax.Exposes, n.line)
		}
		if n.kind == literal {
			p.visitFields(n)
		}
		if len(n.parts) == 0 {
			return
		}
		first, rest := usesOfParts(n, use)
		for _, part := range n.parts[1:] {
			p.visit(part, rest)
		}
		if n.kind == bound {
			p.assign(n.parts[0])
			return
		}
		n, use = n.parts[0], first
	}
}

// names takes any attribute of that name to be the target, since its owner may be the module or class.
func (p *parser) names(n *node) bool {
	if n.text != p.target.Name {
		return false
	}
	if !p.target.Foreign() {
		return n.kind == name || n.kind == attribute
	}
	return n.kind == name && p.imported || n.kind == attribute && !english.Among(n.parts[0].text, "self cls")
}

func usesOfParts(n *node, use syntax.Use) (first, rest syntax.Use) {
	held := syntax.Shares
	if use == syntax.Returns {
		held = use
	}
	switch n.kind {
	case attribute:
		if english.Among(n.text, readingMethods) {
			return syntax.Reads, syntax.Reads
		}
		return syntax.Shares, syntax.Shares
	case index:
		if use == syntax.Changes {
			return use, syntax.Reads
		}
	case call:
		switch callee := n.parts[0]; {
		case callee.text == "dict", english.Among(callee.text, "min max get sum") && len(n.parts) > 2:
			return syntax.Reads, held // The result may be, or hold, an argument.
		case callee.kind == name && english.Among(callee.text, readingFunctions), callee.kind == attribute && english.Among(callee.text, readingMethods):
			return syntax.Reads, syntax.Reads
		}
		return syntax.Reads, syntax.Shares
	case display, pair, bound:
		return held, held
	case passed, ternary:
		return use, use
	}
	return syntax.Reads, syntax.Reads
}

// visitFields looks for the name in the fields of an f-string, which are code.
func (p *parser) visitFields(n *node) {
	for _, t := range n.tokens {
		if t.Kind != syntax.String || !interpolates(t.Text[:strings.IndexAny(t.Text, `"'`)]) {
			continue
		}
		for _, field := range strings.Split(t.Text, "{")[1:] {
			field, _, _ = strings.Cut(field, "}")
			before, after, found := strings.Cut(field, p.target.Name)
			switch {
			case !found:
			case strings.Contains(after, ":="):
				p.mention(syntax.Changes, t.Line)
			case strings.Contains(strings.TrimPrefix(before, "len(")+after, "("):
				p.mention(syntax.Shares, t.Line)
			}
		}
	}
}

func evaluate(n *node) syntax.Expression {
	switch n.kind {
	case literal:
		return syntax.Expression{Literal: literalValue(n.tokens)}
	case signed:
		return syntax.Signed(n.text, evaluate(n.parts[0]))
	case ternary:
		return syntax.Expression{Choice: &syntax.Choice{Test: n.text, Then: evaluate(n.parts[0]), Else: evaluate(n.parts[1])}}
	case display:
		return entries(n)
	}
	return syntax.Expression{}
}

func entries(n *node) syntax.Expression {
	if n.text == "yield" || slices.ContainsFunc(n.parts, func(part *node) bool { return part.kind == starred }) {
		return syntax.Expression{}
	}
	if n.text != "{" {
		return syntax.Expression{Entries: quantity.Count(len(n.parts)), Resizable: n.text == "["}
	}
	var keys []syntax.Expression
	for _, key := range n.parts {
		if key.kind == pair {
			key = key.parts[0]
		}
		keys = append(keys, evaluate(key))
	}
	return syntax.Expression{Entries: syntax.Distinct(keys), Resizable: true}
}

func literalValue(tokens []syntax.Token) quantity.Value {
	if len(tokens) != 1 {
		return ""
	}
	switch text := tokens[0].Text; {
	case tokens[0].Kind == syntax.Number:
		value, _ := quantity.Number(text)
		return value
	case tokens[0].Kind == syntax.String:
		prefix := text[:strings.IndexAny(text, `"'`)]
		quote := len(quoteOf(text[len(prefix):]))
		body := text[len(prefix)+quote : len(text)-quote]
		if interpolates(prefix) {
			return ""
		} else if strings.ContainsAny(prefix, "rR") {
			return quantity.String(body)
		}
		return syntax.Unescape(body)
	case text == "True" || text == "False":
		return quantity.Value(strings.ToLower(text))
	}
	return ""
}

package python

import (
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

type nodeKind int

const (
	// computed makes a new value from its parts, and passed may be one of its parts itself.
	computed nodeKind = iota
	passed
	name
	literal
	attribute // The part is its owner.
	index     // The first part is what is indexed.
	call      // The first part is what is called.
	display   // The text is its opening bracket.
	pair
	starred
	signed
	ternary // The text is its test; the parts are both results and the test.
	bound   // The first part is assigned to, by := or a comprehension's for.
)

type node struct {
	kind  nodeKind
	text  string
	line  int
	parts []*node
	// tokens are those of a literal.
	tokens []syntax.Token
}

const keywords = "and as assert async await break class continue def del elif else except finally for from global if import in is " +
	"lambda nonlocal not or pass raise return try while with yield"

func (p *parser) node(kind nodeKind, text string, parts ...*node) *node {
	return &node{kind: kind, text: text, parts: parts, line: p.peek().Line}
}

// list reads items with commas between them, which make a tuple.
func (p *parser) list(item func() *node) *node {
	first := item()
	if !p.at(",") {
		return first
	}
	tuple := p.node(display, "(", first)
	for p.take(",") && p.startsExpression() {
		tuple.parts = append(tuple.parts, item())
	}
	return tuple
}

func (p *parser) startsExpression() bool {
	switch t := p.peek(); t.Kind {
	case syntax.Word:
		return !english.Among(t.Text, keywords) || english.Among(t.Text, "not lambda await yield")
	case syntax.Mark:
		return english.Among(t.Text, "( [ { - + ~ * ...")
	default:
		return t.Kind == syntax.Number || t.Kind == syntax.String
	}
}

func (p *parser) expression() *node {
	defer p.nest()()
	switch {
	case p.take("lambda"):
		p.parameters(":", p.place)
		return p.node(computed, "", p.node(display, "lambda", p.expression()))
	case p.take("yield"):
		if p.take("from"); !p.startsExpression() {
			return p.node(computed, "")
		}
		return p.node(display, "yield", p.list(p.expression))
	}
	value := p.either()
	switch {
	case p.take(":="):
		return p.node(bound, "", value, p.expression())
	case p.take("if"):
		from := p.next
		test := p.either()
		text := syntax.Join(p.tokens[from:p.next])
		p.expect("else")
		return p.node(ternary, text, value, p.expression(), test)
	}
	return value
}

// either ignores precedence, which matters neither to what parses nor to what is a literal.
func (p *parser) either() *node {
	first := p.operand()
	whole := p.node(computed, "", first)
	for {
		switch {
		case p.take("and") || p.take("or"):
			whole.kind = passed
		case p.take("not"):
			p.expect("in")
		case !p.takeAny("+ - * / // % @ ** << >> & | ^ < > <= >= == != in is"):
			if len(whole.parts) == 1 {
				return first
			}
			return whole
		}
		whole.parts = append(whole.parts, p.operand())
	}
}

func (p *parser) operand() *node {
	defer p.nest()()
	switch t := p.peek(); {
	case p.takeAny("- + ~ not await"):
		return p.node(signed, t.Text, p.operand())
	case p.take("*"):
		return p.node(starred, "", p.either())
	}
	value := p.atom()
	for {
		switch {
		case p.take("."):
			value = p.node(attribute, "", value)
			value.text = p.identifier().Text
		case p.take("("):
			value = p.node(call, "", append([]*node{value}, p.items(")", p.argument)...)...)
		case p.take("["):
			if p.at("]") {
				p.fail()
			}
			value = p.node(index, "", append([]*node{value}, p.items("]", p.slice)...)...)
		default:
			return value
		}
	}
}

// assignee is what stands between `for` and `in`.
func (p *parser) assignee() *node {
	if p.take("*") {
		return p.node(starred, "", p.operand())
	}
	return p.operand()
}

func (p *parser) atom() *node {
	t, from := p.peek(), p.next
	switch {
	case t.Kind == syntax.String:
		for p.peek().Kind == syntax.String {
			p.next++
		}
	case t.Kind == syntax.Number:
		if digits := strings.TrimLeft(t.Text, "0_"); t.Text[0] == '0' && digits != "" && strings.Trim(digits, "0123456789_") == "" {
			p.fail()
		}
		p.next++
	case p.takeAny("True False None ..."):
	case p.take("("):
		parts := p.items(")", p.expression)
		if p.err == nil && len(parts) == 1 && p.tokens[p.next-2].Text != "," {
			return parts[0]
		}
		return p.node(display, "(", parts...)
	case p.take("["):
		return p.node(display, "[", p.items("]", p.expression)...)
	case p.take("{"):
		return p.node(display, "{", p.items("}", p.entry)...)
	default:
		return &node{kind: name, text: p.identifier().Text, line: t.Line}
	}
	return &node{kind: literal, line: t.Line, tokens: p.tokens[from:p.next]}
}

// items reads up to a closing bracket. A comprehension comes back as one starred item.
func (p *parser) items(closer string, item func() *node) []*node {
	var items []*node
	for p.err == nil && !p.take(closer) {
		next := item()
		if p.at("for") || p.at("async") {
			next = p.comprehension(next)
		}
		if items = append(items, next); !p.at(closer) {
			p.expect(",")
		}
	}
	return items
}

func (p *parser) comprehension(element *node) *node {
	whole := p.node(starred, "", p.node(display, "for", element))
	for p.take("async"); p.take("for"); p.take("async") {
		target := p.list(p.assignee)
		p.expect("in")
		whole.parts = append(whole.parts, p.node(bound, "", target), p.either())
		for p.take("if") {
			whole.parts = append(whole.parts, p.either())
		}
	}
	return whole
}

func (p *parser) argument() *node {
	if p.take("**") {
		return p.node(starred, "", p.expression())
	}
	if p.peek().Kind == syntax.Word && p.ahead(1).Text == "=" {
		p.next += 2
	}
	return p.expression()
}

func (p *parser) slice() *node {
	whole := p.node(computed, "")
	for colons := 0; ; colons++ {
		if p.startsExpression() || colons == 0 && !p.at(":") {
			whole.parts = append(whole.parts, p.expression())
		}
		if colons == 2 || !p.take(":") {
			return whole
		}
	}
}

func (p *parser) entry() *node {
	if p.take("**") {
		return p.node(starred, "", p.either())
	}
	key := p.expression()
	if p.take(":") {
		return p.node(pair, "", key, p.expression())
	}
	return key
}

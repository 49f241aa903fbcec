// Package python parses Python 3 and finds what a file does with one name.
package python

import (
	"fmt"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

type parser struct {
	tokens      []syntax.Token
	next, depth int
	// err is the first fault. From then on the parser sees only the end of the file.
	err error

	target syntax.Target
	// imported is set in a foreign file once it has imported the name.
	imported bool
	place    syntax.Place
	mentions []syntax.Mention
}

// Mentions returns the uses of the target in source, in order.
func Mentions(source string, target syntax.Target) ([]syntax.Mention, error) {
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens, target: target}
	for p.peek().Kind != syntax.End {
		p.statement()
	}
	return p.mentions, p.err
}

func (p *parser) ahead(n int) syntax.Token {
	if p.err != nil || p.next+n >= len(p.tokens) {
		return syntax.Token{}
	}
	return p.tokens[p.next+n]
}

func (p *parser) peek() syntax.Token { return p.ahead(0) }

func (p *parser) at(text string) bool { return p.peek().Text == text }

func (p *parser) take(text string) bool {
	found := p.at(text)
	if found {
		p.next++
	}
	return found
}

func (p *parser) takeAny(texts string) bool {
	t := p.peek()
	return (t.Kind == syntax.Word || t.Kind == syntax.Mark) && english.Among(t.Text, texts) && p.take(t.Text)
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail()
	}
}

func (p *parser) identifier() syntax.Token {
	t := p.peek()
	if t.Kind != syntax.Word || english.Among(t.Text, keywords) {
		p.fail()
	}
	p.take(t.Text)
	return t
}

func (p *parser) fail() {
	if t := p.peek(); t.Kind != syntax.End {
		p.err = &syntax.Error{Line: t.Line, Detail: fmt.Sprintf("unexpected %.40q", t.Text)}
	} else if p.err == nil {
		p.err = &syntax.Error{Line: p.tokens[len(p.tokens)-1].Line, Detail: "the file ends too early"}
	}
}

// nest enters a construct, and returns the function that leaves it.
func (p *parser) nest() func() {
	if p.depth++; p.depth > syntax.MaxDepth && p.err == nil {
		p.err = &syntax.Error{Line: p.peek().Line, Detail: "it is nested too deeply"}
	}
	return func() { p.depth-- }
}

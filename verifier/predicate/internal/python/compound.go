package python

import "github.com/bailiff/bailiff/verifier/predicate/internal/syntax"

func (p *parser) statement() {
	defer p.nest()()
	p.take("async")
	doubted := p.place.Doubted()
	switch {
	case p.take("if"):
		p.ifStatement()
	case p.take("while"):
		p.visit(p.expression(), syntax.Reads)
		p.blockWithElse(doubted)
	case p.take("for"):
		p.assign(p.list(p.assignee))
		p.expect("in")
		p.visit(p.list(p.expression), syntax.Reads)
		p.blockWithElse(doubted)
	case p.take("try"):
		p.tryStatement(doubted)
	case p.take("with"):
		p.withItems()
		p.block(doubted)
	case p.take("@"):
		p.visit(p.expression(), syntax.Shares)
		p.expect(newline)
	case p.take("def"):
		p.function()
	case p.take("class"):
		p.definedName()
		if p.take("(") {
			p.visit(p.node(passed, "", p.items(")", p.argument)...), syntax.Shares)
		}
		p.block(p.place)
	case p.at("match") && p.opensBlock():
		p.matchStatement(doubted)
	default:
		p.simpleStatements()
	}
}

func (p *parser) block(place syntax.Place) {
	outer := p.place
	p.place = place
	defer func() { p.place = outer }()
	if p.expect(":"); !p.take(newline) {
		p.simpleStatements()
		return
	}
	for p.expect(indent); p.err == nil && !p.take(dedent); {
		p.statement()
	}
}

func (p *parser) blockWithElse(place syntax.Place) {
	if p.block(place); p.take("else") {
		p.block(place)
	}
}

func (p *parser) ifStatement() {
	from := p.next
	p.visit(p.expression(), syntax.Reads)
	branch := syntax.Branch{Statement: from, Test: syntax.Join(p.tokens[from:p.next])}
	p.block(p.place.Under(branch))
	branch.Else = true
	otherwise := p.place.Under(branch)
	for p.take("elif") {
		otherwise = otherwise.Doubted()
		p.visit(p.expression(), syntax.Reads)
		p.block(otherwise)
	}
	if p.take("else") {
		p.block(otherwise)
	}
}

func (p *parser) tryStatement(place syntax.Place) {
	if p.block(place); !p.at("except") && !p.at("finally") {
		p.fail()
	}
	for p.take("except") {
		if !p.at(":") {
			p.visit(p.list(p.withItem), syntax.Reads)
		}
		p.block(place)
	}
	for _, clause := range []string{"else", "finally"} {
		if p.take(clause) {
			p.block(place)
		}
	}
}

func (p *parser) withItems() {
	// The items may stand in brackets, or the first may only start with one.
	from, known := p.next, len(p.mentions)
	if p.take("(") {
		if items := p.items(")", p.withItem); p.at(":") {
			p.visit(p.node(passed, "", items...), syntax.Shares)
			return
		}
		p.next, p.mentions, p.err = from, p.mentions[:known], nil
	}
	p.visit(p.list(p.withItem), syntax.Shares)
}

func (p *parser) withItem() *node {
	value := p.expression()
	if p.take("as") {
		return p.node(bound, "", p.assignee(), value)
	}
	return value
}

func (p *parser) definedName() {
	if p.rebinds(p.identifier()); p.take("[") {
		p.parameters("]", p.place)
	}
}

func (p *parser) function() {
	inside := p.place.Inside(p.next)
	p.definedName()
	p.expect("(")
	if p.parameters(")", inside); p.take("->") {
		p.visit(p.expression(), syntax.Reads)
	}
	p.block(inside)
}

func (p *parser) parameters(closer string, inside syntax.Place) {
	for p.err == nil && !p.take(closer) {
		if marked := p.takeAny("* ** /"); !marked || p.peek().Kind == syntax.Word {
			if t := p.identifier(); t.Text == p.target.Name && !p.target.Foreign() {
				p.mentions = append(p.mentions, syntax.Mention{Use: syntax.Receives, Line: t.Line, Place: inside})
			}
		}
		if closer != ":" && p.take(":") {
			p.visit(p.expression(), syntax.Reads)
		}
		if p.take("=") {
			p.visit(p.expression(), syntax.Shares)
		}
		if !p.at(closer) {
			p.expect(",")
		}
	}
}

// opensBlock tells the soft keyword `match` from a name.
func (p *parser) opensBlock() bool {
	n := 0
	for p.ahead(n).Kind != syntax.Layout && p.ahead(n).Kind != syntax.End {
		n++
	}
	return p.ahead(n-1).Text == ":"
}

func (p *parser) matchStatement(place syntax.Place) {
	p.expect("match")
	p.visit(p.list(p.expression), syntax.Shares)
	for _, text := range []string{":", newline, indent} {
		p.expect(text)
	}
	for p.err == nil && !p.take(dedent) {
		// Any name in a pattern may capture.
		p.expect("case")
		for depth := 0; p.err == nil && (depth > 0 || !p.at(":")); p.next++ {
			if p.peek().Kind == syntax.Layout || p.peek().Kind == syntax.End {
				p.fail()
			}
			p.rebinds(p.peek())
			depth += map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}[p.peek().Text]
		}
		p.next = min(p.next, len(p.tokens))
		p.block(place)
	}
}

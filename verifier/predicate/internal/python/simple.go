package python

import (
	"bytes"
	"path"
	"strings"

	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

func (p *parser) simpleStatements() {
	for p.simpleStatement(); p.take(";") && !p.at(newline); {
		p.simpleStatement()
	}
	p.expect(newline)
}

func (p *parser) simpleStatement() {
	switch {
	case p.takeAny("pass break continue"):
	case p.take("return"):
		if p.startsExpression() {
			p.visit(p.list(p.expression), syntax.Returns)
		}
	case p.takeAny("raise assert"):
		for more := p.startsExpression(); more; more = p.takeAny("from ,") {
			p.visit(p.expression(), syntax.Reads)
		}
	case p.takeAny("del global nonlocal"):
		p.assign(p.list(p.assignee))
	case p.take("import"):
		p.importedNames(false)
	case p.take("from"):
		p.importFrom()
	case p.at("type") && p.ahead(1).Kind == syntax.Word && (p.ahead(2).Text == "=" || p.ahead(2).Text == "["):
		p.next++
		p.definedName()
		p.expect("=")
		p.visit(p.expression(), syntax.Reads)
	default:
		p.assignment()
	}
}

func (p *parser) assignment() {
	chain := []*node{p.list(p.expression)}
	annotated := p.take(":")
	if annotated {
		p.visit(p.expression(), syntax.Reads)
	} else if p.takeAny("+= -= *= /= //= %= **= >>= <<= &= |= ^= @=") {
		p.assign(chain[0])
		p.visit(p.list(p.expression), syntax.Reads)
		return
	}
	for p.take("=") {
		chain = append(chain, p.list(p.expression))
	}
	targets, value := chain[:len(chain)-1], chain[len(chain)-1]
	switch {
	case len(targets) == 0:
		p.visit(value, syntax.Reads)
		return
	case len(targets) == 1 && targets[0].kind == name && targets[0].text == p.target.Name && !p.target.Foreign():
		p.mentions = append(p.mentions, syntax.Mention{
			Use: syntax.Defines, Line: targets[0].line, Place: p.place, Value: evaluate(value), Private: p.place.Function != 0,
		})
	default:
		for _, target := range targets {
			p.assign(target)
		}
	}
	p.visit(value, syntax.Shares)
}

// Reaches reports whether a file may import the target's module.
func Reaches(content []byte, target syntax.Target) bool {
	return bytes.Contains(content, []byte(moduleOf(target.Home))) || bytes.Contains(content, []byte("from ."))
}

// moduleOf is the name under which other files import the file at home.
func moduleOf(home string) string {
	if module := strings.TrimSuffix(path.Base(home), path.Ext(home)); module != "__init__" {
		return module
	}
	return strings.TrimPrefix(path.Base(path.Dir(home)), ".")
}

func (p *parser) importFrom() {
	module := ""
	for p.err == nil && !p.take("import") {
		if !p.takeAny(". ...") {
			module = p.identifier().Text
		}
	}
	fromHome := p.target.Foreign() && (module == "" || module == moduleOf(p.target.Home))
	if star := p.peek(); p.take("*") {
		// Whatever the other module defines replaces what this one has defined so far.
		if p.imported = p.imported || fromHome; !p.target.Foreign() && len(p.mentions) > 0 {
			p.mention(syntax.Exposes, star.Line)
		}
		return
	}
	bracketed := p.take("(")
	if p.importedNames(fromHome); bracketed {
		p.expect(")")
	}
}

func (p *parser) importedNames(fromHome bool) {
	for more := true; more; more = p.take(",") && !p.at(")") {
		imported := p.identifier()
		for p.take(".") {
			p.identifier()
		}
		local := imported
		if p.take("as") {
			local = p.identifier()
		}
		if p.rebinds(local); fromHome && imported.Text == p.target.Name {
			if p.imported = true; local != imported {
				p.mention(syntax.Shares, local.Line)
			}
		}
	}
}

// Package clang reads C, without expanding its macros or includes, and finds what a file does with one name.
package clang

import (
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

type reader struct {
	target syntax.Target
	tokens []syntax.Token
	// partner holds, for each bracket, the index of the one that matches it.
	partner []int
	// conditional marks the tokens under an #if.
	conditional []bool
	// included holds the indexes of the tokens that follow an #include.
	included []int
	macros   map[string]bool
	// kind is the type that the name was last declared with.
	kind     []string
	mentions []syntax.Mention
	err      error
}

// Mentions returns the uses of the target in source, in order.
func Mentions(source string, target syntax.Target) ([]syntax.Mention, error) {
	lines, err := lex(source)
	if err != nil {
		return nil, err
	}
	r := reader{target: target, macros: map[string]bool{}}
	if r.preprocess(lines); r.err == nil {
		r.matchBrackets()
	}
	r.statements(0, len(r.tokens), syntax.Place{})
	slices.SortStableFunc(r.mentions, func(a, b syntax.Mention) int { return a.Line - b.Line })
	return r.mentions, r.err
}

func (r *reader) token(i int) syntax.Token {
	if i < 0 || i >= len(r.tokens) {
		return syntax.Token{}
	}
	return r.tokens[i]
}

func (r *reader) text(i int) string { return r.token(i).Text }

func (r *reader) fail(line int, detail string) {
	if r.err == nil {
		r.err = &syntax.Error{Line: line, Detail: detail}
	}
}

func (r *reader) unexpected(i int) {
	if i >= len(r.tokens) {
		r.fail(r.token(len(r.tokens)-1).Line, "the file ends too early")
	}
	r.fail(r.token(i).Line, fmt.Sprintf("unexpected %.40q", r.text(i)))
}

// preprocess takes the directives out, and notes what they do with the name.
func (r *reader) preprocess(lines [][]syntax.Token) {
	open, guards := 0, 0
	for n, line := range lines {
		if line[0].Text != "#" {
			r.tokens = append(r.tokens, line...)
			r.conditional = append(r.conditional, slices.Repeat([]bool{open > guards}, len(line))...)
			continue
		}
		switch directive := syntax.Join(line[1:min(2, len(line))]); {
		case english.Among(directive, "if ifdef ifndef"):
			if open++; n == 0 && r.includeGuard(lines) {
				guards = 1
			}
		case english.Among(directive, "else elif") && open == guards:
			guards = 0
		case directive == "include" || directive == "embed":
			r.included = append(r.included, len(r.tokens))
		case directive == "endif":
			if open--; open < 0 {
				r.fail(line[0].Line, "#endif without #if")
			}
			guards = min(guards, open)
		case len(line) > 2 && english.Among(directive, "define undef"):
			r.macro(directive, line[2], line[3:], open > guards)
		}
	}
	if open > 0 {
		r.fail(lines[len(lines)-1][0].Line, "an #if is not closed")
	}
}

func (r *reader) includeGuard(lines [][]syntax.Token) bool {
	return len(lines) > 1 && len(lines[0]) == 3 && len(lines[1]) >= 3 && lines[0][1].Text == "ifndef" &&
		syntax.Join(lines[1][:3]) == "# define "+lines[0][2].Text && lines[0][2].Text != r.target.Name
}

func (r *reader) macro(directive string, name syntax.Token, body []syntax.Token, conditional bool) {
	r.macros[name.Text] = true
	m := syntax.Mention{Use: syntax.Changes, Line: name.Line, Place: syntax.Place{Uncertain: conditional}}
	switch {
	case name.Text == r.target.Name && directive == "define":
		m.Use, m.Value, m.Constant = syntax.Defines, scalar(body, 0), true
	case name.Text == r.target.Name:
	case slices.ContainsFunc(body, func(t syntax.Token) bool { return t.Text == r.target.Name }):
		m.Use = syntax.Exposes
	default:
		return
	}
	r.mentions = append(r.mentions, m)
}

// matchBrackets also refuses neighbours that no C has, whatever its macros mean.
func (r *reader) matchBrackets() {
	r.partner = make([]int, len(r.tokens))
	var open []int
	for i, t := range r.tokens {
		next := r.token(i + 1)
		if t.Kind == syntax.Number && (next.Kind == syntax.Number || next.Kind == syntax.Word) && !r.conditional[i] ||
			english.Among(t.Text, "= == != && || ? . -> += -= |=") && english.Among(next.Text, "; , ) ] } =") || t.Text == "," && next.Text == ";" {
			r.unexpected(i + 1)
		}
		if opener := map[string]string{")": "(", "]": "[", "}": "{"}[t.Text]; opener != "" {
			if len(open) == 0 || r.text(open[len(open)-1]) != opener {
				r.unexpected(i)
				return
			}
			r.partner[i], r.partner[open[len(open)-1]], open = open[len(open)-1], i, open[:len(open)-1]
		} else if english.Among(t.Text, "( [ {") {
			if open = append(open, i); len(open) > syntax.MaxDepth {
				r.fail(t.Line, "it is nested too deeply")
			}
		}
	}
	if len(open) > 0 {
		r.fail(r.token(open[0]).Line, "a bracket is not closed")
	}
}

// after is the index past the token at i, or past the brackets that it opens.
func (r *reader) after(i int) int {
	if i >= len(r.tokens) {
		return i + 1
	}
	return max(i, r.partner[i]) + 1
}

func (r *reader) statements(i, end int, place syntax.Place) {
	for i < end && r.err == nil {
		i = r.statement(i, end, place, 0)
	}
}

// statement reads one statement or declaration, and returns where the next starts.
func (r *reader) statement(i, end int, place syntax.Place, depth int) int {
	word := r.text(i)
	switch {
	case i >= end || word == "else":
		r.unexpected(i)
	case depth > 10*syntax.MaxDepth:
		r.fail(r.token(i).Line, "it is nested too deeply")
	case word == "{":
		r.statements(i+1, r.partner[i], place)
		return r.after(i)
	case word == "do":
		return r.statement(i+1, end, place.Doubted(), depth+1)
	case r.token(i).Kind == syntax.Word && r.text(i+1) == ":":
		return i + 2
	case english.Among(word, "if while for switch"):
		return r.control(i, end, place, depth)
	default:
		return r.simple(i, end, place)
	}
	return end
}

func (r *reader) control(i, end int, place syntax.Place, depth int) int {
	if r.text(i+1) != "(" {
		r.unexpected(i + 1)
		return end
	}
	body := r.after(i + 1)
	if r.scan(i, body, place.Doubted()); r.text(i) != "if" {
		return r.statement(body, end, place.Doubted(), depth+1)
	}
	branch := syntax.Branch{Statement: i, Test: syntax.Join(r.tokens[i+2 : body-1])}
	next := r.statement(body, end, place.Under(branch), depth+1)
	if branch.Else = true; next < end && r.text(next) == "else" {
		return r.statement(next+1, end, place.Under(branch), depth+1)
	}
	return next
}

// simple reads up to a semicolon, or through the body of a function.
func (r *reader) simple(start, end int, place syntax.Place) int {
	assigns := false
	for i := start; i < end; i = r.after(i) {
		switch assigns = assigns || english.Among(r.text(i), "= return"); {
		case r.text(i) == ";" || r.text(i) == ":" && r.text(start) == "case":
			r.scan(start, i, place)
			return i + 1
		case r.text(i) != "{" || assigns:
		case r.text(i-1) == ")" && r.text(r.partner[i-1]-1) != "__attribute__":
			// Inside a function, this is a macro that stands for a loop.
			inside := place.Doubted()
			if place.Function == 0 {
				inside = place.Inside(i)
			}
			r.scan(start, i, inside)
			r.statements(i+1, r.partner[i], inside)
			return r.after(i)
		case r.token(i-1).Kind == syntax.String: // extern "C"
			r.statements(i+1, r.partner[i], place)
			return r.after(i)
		case r.text(i-1) == "struct" || r.text(i-2) == "struct" || r.text(i-1) == "union" || r.text(i-2) == "union":
			r.scan(start, i, place)
			r.members(i, place)
			start = r.partner[i]
		}
	}
	// A macro may stand for whole statements, with their semicolons.
	if last := r.token(end - 1); assigns || last.Text != ")" && !r.isMacro(last.Text) {
		r.unexpected(end)
	}
	r.scan(start, end, place)
	return end
}

// members reads the body of a struct, in which only an array's length says anything about a value.
func (r *reader) members(open int, place syntax.Place) {
	known := len(r.mentions)
	r.statements(open+1, r.partner[open], place)
	r.mentions = append(r.mentions[:known], slices.DeleteFunc(r.mentions[known:], func(m syntax.Mention) bool { return m.Use == syntax.Declares })...)
}

package predicate

import (
	"errors"
	"slices"

	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

// defined is the one value of a name. An if statement that assigns it counts as a choice.
type defined struct {
	syntax.Mention
	thenLine, elseLine int
}

// definition returns the value that the mentions give the name. Its error continues a sentence about the name, at that line.
func definition(mentions []syntax.Mention) (defined, int, error) {
	var at []int
	for i := range mentions {
		if mentions[i].Use == syntax.Defines {
			at = append(at, i)
		}
	}
	if at == nil {
		if i := slices.IndexFunc(mentions, func(m syntax.Mention) bool { return m.Use == syntax.Changes }); i >= 0 {
			return defined{}, mentions[i].Line, errors.New("is not set by a plain definition")
		}
		return defined{}, 0, errors.New("is not defined in the file")
	}
	first := mentions[at[0]]
	d := defined{first, first.Line, first.Line}
	switch {
	case len(at) == 2 && at[1] == at[0]+1 && d.choose(&mentions[at[1]]):
	case len(at) > 1:
		return d, mentions[at[1]].Line, errors.New("is assigned again")
	case first.Branch != nil || first.Uncertain:
		return d, first.Line, errors.New("is defined where the code may not run")
	}
	for i := range mentions {
		m := &mentions[i]
		if m.Use == syntax.Declares && m.Function == d.Function {
			d.Private = m.Private
		}
	}
	for i := range mentions {
		if err := disturbs(&mentions[i], &d.Mention, true); err != nil {
			return d, mentions[i].Line, err
		}
	}
	return d, d.Line, nil
}

// choose joins the two arms of an if statement, or a default and the arm that overrides it.
func (d *defined) choose(second *syntax.Mention) bool {
	branch := second.Branch
	if branch == nil || d.Uncertain || second.Uncertain || d.Function != second.Function ||
		d.Branch != nil && (d.Branch.Statement != branch.Statement || d.Branch.Else == branch.Else) {
		return false
	}
	choice := &syntax.Choice{Test: branch.Test, Then: second.Value, Else: d.Value}
	if d.thenLine = second.Line; branch.Else {
		choice.Then, choice.Else, d.thenLine, d.elseLine = d.Value, second.Value, d.Line, second.Line
	}
	d.Value = syntax.Expression{Choice: choice}
	return true
}

// disturbs says how a mention could make the name differ from its definition.
func disturbs(m, definition *syntax.Mention, sameFile bool) error {
	sameFunction := sameFile && m.Function == definition.Function
	switch {
	case m.Use == syntax.Changes:
		return errors.New("is changed after its definition")
	case m.Use == syntax.Exposes && !definition.Constant:
		return errors.New("can be changed indirectly")
	case m.Use == syntax.Declares && sameFile && !sameFunction:
		return errors.New("is declared in one place and set in another")
	case m.Use == syntax.Receives && sameFunction && m.Function != 0:
		return errors.New("is also a parameter")
	// A function that returns its own new list delivers just that list.
	case definition.Value.Resizable && (m.Use == syntax.Shares || m.Use == syntax.Returns && !sameFunction):
		return errors.New("is changed, or handed to code that could change it")
	}
	return nil
}

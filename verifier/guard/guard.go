// Package guard checks an answer against what its turn was shown, and withholds
// one that the standard does not support. Every check is a fixed word rule;
// docs/standards.md lists them.
package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/answer"
	"github.com/bailiff/bailiff/verifier/standard"
)

// maxGuards bounds what is listed. One is enough to withhold.
const maxGuards = 20

// Result is what the guards made of an answer.
type Result struct {
	Guards []receipt.Guard
	// Answer is the draft, the part of it that stands, or a notice in its place.
	Answer string
}

type checker struct {
	*Shown
	guards []receipt.Guard
	// whole is set once a guard has fired that withholds all of the answer.
	whole bool
	// said remembers what earlier clauses asserted about each subject.
	said map[string]*clause
}

func (c *checker) fire(condition receipt.GuardCondition, format string, args ...any) {
	guard := receipt.Guard{Condition: condition, Detail: fmt.Sprintf(format, args...)}
	first := !slices.ContainsFunc(c.guards, func(g receipt.Guard) bool { return g.Condition == condition })
	if first || len(c.guards) < maxGuards && !slices.Contains(c.guards, guard) {
		c.guards = append(c.guards, guard)
	}
	c.whole = c.whole || condition != receipt.UngroundedIdentifier
}

// Check runs the six guards on a draft.
func Check(draft string, shown *Shown) Result {
	c := checker{Shown: shown, said: map[string]*clause{}}
	sentences := answer.Sentences(unquote(draft))
	shown.ground(sentences)
	var ungrounded []answer.Sentence
	var earlier []standard.Reference
	restCites := false
	for _, sentence := range sentences {
		references := shown.doc.References(sentence.Text)
		if names, labels := c.checkNames(sentence), c.checkCitations(references); names && labels {
			restCites = restCites || slices.ContainsFunc(references, shown.retrieved)
		} else {
			ungrounded = append(ungrounded, sentence)
		}
		for _, clause := range clauses(sentence.Text, references, earlier) {
			c.checkClause(clause)
		}
		earlier = references
	}
	switch {
	case c.guards == nil:
		return Result{Answer: draft}
	case c.whole || !restCites:
		return Result{c.guards, c.notice()}
	}
	return Result{c.guards, c.without(draft, ungrounded)}
}

// unquote blanks the marks of block quotes, since a quotation of the standard can be invented too. Offsets stay as they are.
func unquote(draft string) string {
	var out strings.Builder
	for line := range strings.Lines(draft) {
		body := strings.TrimLeft(line, "> ")
		if margin := line[:len(line)-len(body)]; strings.Contains(margin, ">") {
			line = strings.Repeat("\n", len(margin)) + body
		}
		out.WriteString(line)
	}
	return out.String()
}

// checkCitations reports whether every label names something.
func (c *checker) checkCitations(references []standard.Reference) bool {
	exist := true
	for _, reference := range references {
		_, ordinal, _ := strings.Cut(reference.Name, " ")
		switch other := c.doc.Resolve(ordinal); {
		case reference.Ambiguous():
			c.fire(receipt.AmbiguousCitation, "%s names more than one provision (%s); which one is meant decides the answer", reference.Name, standard.IDs(reference.Provisions))
		case !reference.Missing || c.requested[strings.ToLower(reference.Name)]:
		case len(other) > 0:
			c.fire(receipt.MisattributedForce, "the standard has no %s; that ordinal is %s", reference.Name, standard.IDs(other))
		default:
			c.fire(receipt.UngroundedIdentifier, "the standard has no %.80s", reference.Name)
			exist = false
		}
	}
	return exist
}

func (c *checker) notice() string {
	notice := "This answer is withheld: what was read of the standard does not support it as written.\n"
	for _, guard := range c.guards {
		notice += fmt.Sprintf("  - %s: %s.\n", guard.Condition, text.Line(guard.Detail))
	}
	return notice + c.clausesRead()
}

func (c *checker) clausesRead() string {
	if len(c.sections) == 0 {
		return "Clauses read this turn: none.\n"
	}
	return "Clauses read this turn: §" + text.Line(strings.Join(c.sections, ", §")) + ".\n"
}

func (c *checker) without(draft string, withheld []answer.Sentence) string {
	var out strings.Builder
	copied := 0
	for _, sentence := range withheld {
		out.WriteString(draft[copied:sentence.Start] + "*(statement withheld)*")
		copied = sentence.End
	}
	return fmt.Sprintf("%s\n\nWithheld as %s: %s, for naming something that this turn was never shown.\n%s",
		strings.TrimRight(out.String()+draft[copied:], "\n"), receipt.UngroundedIdentifier, text.Count(len(withheld), "statement"), c.clausesRead())
}

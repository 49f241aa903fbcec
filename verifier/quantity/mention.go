package quantity

import (
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
)

// Bound is how a value binds.
type Bound string

// The bounds. Loose is a value that is ruled out, approximate, or one of several.
const (
	Plain   Bound = ""
	Exactly Bound = "exactly"
	AtMost  Bound = "at most"
	AtLeast Bound = "at least"
	Below   Bound = "fewer than"
	Above   Bound = "more than"
	Loose   Bound = "loosely"
)

// Mention is one value in a text.
type Mention struct {
	Value Value
	Bound Bound
	// Unit is the word after the value.
	Unit string
	// InCondition is set in a clause such as "when the version is 3".
	InCondition bool
}

// Fixes reports whether the text says that something has this very value.
func (m Mention) Fixes() bool { return !m.InCondition && (m.Bound == Plain || m.Bound == Exactly) }

func (m Mention) String() string {
	return strings.TrimSpace(string(m.Bound) + " " + m.Value.Readable())
}

// Fixed returns the values that a text fixes, each once.
func Fixed(text string) []Value {
	var values []Value
	seen := map[Value]bool{}
	for _, m := range In(text) {
		if m.Fixes() && !seen[m.Value] {
			values, seen[m.Value] = append(values, m.Value), true
		}
	}
	return values
}

// In returns the values in a text, in order. The number of a section, table or the like is none.
func In(text string) []Mention {
	var found []Mention
	all := tokens(text)
	var c clause
	for i, t := range all {
		if t.value == "" {
			c.take(t.word)
			continue
		}
		before, after := spaced(all[max(0, i-5):i]), spaced(all[i+1:min(len(all), i+5)])
		if names(t, before, after) {
			continue
		}
		m := Mention{Value: t.value, Bound: c.bound(before, after), InCondition: c.condition}
		if last := len(found) - 1; last >= 0 && endsIn(before, "9 (") && found[last].Value == m.Value {
			continue // "four (4)"
		}
		m.Unit, _, _ = strings.Cut(strings.TrimLeft(after, " -"), " ")
		found, c.limit = append(found, m), Plain
	}
	return found
}

// spaced writes tokens with a space on both sides of each, and every value as 9.
func spaced(tokens []token) string {
	out := " "
	for _, t := range tokens {
		if t.value != "" {
			t.word = "9"
		}
		out += t.word + " "
	}
	return out
}

// endsIn and startsWith take phrases with | between them.
func endsIn(before, phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if rest, found := strings.CutSuffix(before[:len(before)-1], phrase); found && strings.HasSuffix(rest, " ") {
			return true
		}
	}
	return false
}

func startsWith(after, phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if rest, found := strings.CutPrefix(after[1:], phrase); found && strings.HasPrefix(rest, " ") {
			return true
		}
	}
	return false
}

// names reports whether a number is a name or a pronoun.
func names(t token, before, after string) bool {
	const numbered = "§|#|section|sections|clause|rule|requirement|recommendation|permission|observation|table|figure|appendix|annex|rfc|bcp|base|step|note"
	return t.value.IsNumber() && endsIn(before, numbered) || endsIn(before, "[") && startsWith(after, "]") && !endsIn(before, "be [") ||
		t.word == spelledOut && t.value == "1" && (endsIn(before, "no|the|this|that|which|each|any") || startsWith(after, "another|the|it|they|of") && !endsIn(before, "exactly|least|most|only"))
}

// clause is what the words so far say about the next value.
type clause struct {
	negated, condition, trailing, modal bool
	limit                               Bound
}

func (c *clause) take(word string) {
	switch {
	case english.Among(word, ". ; but"):
		*c = clause{}
	case english.Among(word, ", then :") && c.condition:
		*c = clause{}
	case english.Among(word, "if when whenever while unless where until except"):
		*c = clause{condition: true, trailing: c.modal}
	case english.Among(word, "shall must should may"):
		// The comma after a leading condition is often left out.
		c.negated = c.negated && !c.condition && !c.modal
		c.condition, c.modal = c.condition && c.trailing, true
	case english.Negates(word):
		c.negated = true
	case english.Among(word, "maximum max limit limits limited caps capped upper largest"):
		if c.limit != AtLeast {
			c.limit = AtMost
		}
	case english.Among(word, "minimum min lower smallest"):
		c.limit = AtLeast
	}
}

func (c *clause) bound(before, after string) Bound {
	direct, negated := Plain, Loose
	switch {
	case endsIn(before, "more than|greater than|longer than|larger than|higher than|later than|exceed|exceeds|exceeding|above|over|beyond|>"):
		direct, negated = Above, AtMost
	case endsIn(before, "less than|fewer than|shorter than|smaller than|lower than|earlier than|below|under|<"):
		direct, negated = Below, AtLeast
	case endsIn(before, "at most|up to|within|<=|≤|9 to|9 through|9 -|9 –|9 ..|between 9 and|less than or equal to") || trails(after, "or fewer|or less|or lower|at most|maximum"):
		direct = AtMost
	case endsIn(before, "at least|>=|≥|between|than or equal to") || startsWith(after, "to 9|through 9|- 9|– 9|.. 9") || trails(after, "or more|or greater|or higher|at least|minimum"):
		direct = AtLeast
	case endsIn(before, "about|around|roughly|approximately|multiple of|multiples of|power of|other than|divisible by|!=|9 or|9 ,|9 , or|either|e.g .|e.g . ,|such as|for example ,") || trails(after, "or 9") || startsWith(after, ", 9"):
		direct = Loose
	case c.limit != Plain:
		direct = c.limit
	case endsIn(before, "exactly|precisely|only"):
		direct = Exactly
	}
	if c.negated {
		return negated
	}
	return direct
}

// trails reports whether a phrase follows a value, or the value's unit.
func trails(after, phrases string) bool {
	unit, rest, _ := strings.Cut(after[1:], " ")
	return startsWith(after, phrases) || !english.Among(unit, ", . ; and") && startsWith(" "+rest, phrases) && !startsWith(" "+rest, "at least 9|at most 9")
}

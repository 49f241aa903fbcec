package guard

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/quantity"
	"github.com/bailiff/bailiff/verifier/standard"
)

// cite is the word that stands for a reference.
const cite = "§"

// maxClause bounds the words of a clause, which keeps comparing clauses linear in the answer.
const maxClause = 200

// clause is a part of a sentence with at most one modal verb.
type clause struct {
	words []string
	// cited holds its own references, and nearby those of its sentence or the one before.
	cited, nearby []standard.Reference
	stance
	terms  []string
	values []quantity.Mention
	// conditional is set if its sentence has a condition.
	conditional bool
}

type word struct {
	text, written string
	reference     *standard.Reference
}

func wordsOf(sentence string, references []standard.Reference) []word {
	var words []word
	add := func(prose string) {
		for written := range strings.FieldsSeq(prose) {
			text := strings.ToLower(strings.ReplaceAll(strings.TrimFunc(written, notInName), "’", "'"))
			if written == "|" {
				text = written // A negation does not reach into the next cell of a table.
			}
			words = append(words, word{text: strings.Trim(text, "_"), written: written})
			if mark := strings.TrimRight(written, `*_)"`); strings.HasSuffix(mark, ",") || strings.HasSuffix(mark, ";") || mark == "—" || strings.HasSuffix(mark, ".") {
				words = append(words, word{text: strings.NewReplacer("—", ";", ".", ";").Replace(mark[strings.LastIndexAny(mark, ",;—."):])})
			}
		}
	}
	from := 0
	for i, reference := range references {
		add(sentence[from:reference.Start])
		words, from = append(words, word{text: cite, written: "it", reference: &references[i]}), reference.End
	}
	add(sentence[from:])
	return words
}

// clauses cuts a sentence at each turn of thought, and between two modal verbs. A question has none.
func clauses(sentence string, references, earlier []standard.Reference) []*clause {
	if strings.HasSuffix(sentence, "?") {
		return nil
	}
	words := wordsOf(sentence, references)
	if references == nil && len(words) > 0 && english.Among(words[0].text, "it this that so therefore thus hence consequently") {
		references = earlier
	}
	conditional := slices.ContainsFunc(words, func(w word) bool { return english.Among(w.text, "if when whenever unless except until otherwise") })
	var found []*clause
	start, modal := 0, false
	for i := 0; i <= len(words); i++ {
		if i < len(words) && i-start < maxClause && !english.Among(words[i].text, "; but whereas while although though because since so however") &&
			(!modal || !english.Among(words[i].text, "and ,") || !modalFollows(words[i+1:])) {
			modal = modal || isModal(words[i].text)
			continue
		}
		if c := newClause(words[start:i]); len(c.words) > 0 {
			c.nearby, c.conditional = references, conditional
			found = append(found, c)
		}
		start, modal = i+1, false
	}
	return found
}

func modalFollows(words []word) bool {
	const reach = 10
	for _, w := range words[:min(len(words), reach)] {
		if english.Among(w.text, "and , ;") || isModal(w.text) {
			return isModal(w.text)
		}
	}
	return false
}

func newClause(words []word) *clause {
	c := &clause{}
	var written strings.Builder
	for _, w := range words {
		if written.WriteString(w.written + " "); w.text != "" && w.text != "," {
			c.words = append(c.words, w.text)
		}
		if w.reference != nil && !w.reference.Missing {
			c.cited = append(c.cited, *w.reference)
		}
	}
	// The "No," that opens an answer negates nothing after it.
	if len(words) > 2 && words[0].text == "no" && words[1].text == "," {
		c.words = c.words[1:]
	}
	c.stance, c.terms, c.values = stanceOf(c.words), termsOf(strings.Join(c.words, " ")), quantity.In(written.String())
	return c
}

// termsOf returns, sorted, the words that say what a text is about.
func termsOf(text string) []string {
	const framing = "per according under standard document specification rule says say states state exactly only also therefore thus hence so yes " +
		"always strictly actually simply least most more than need needs"
	words := slices.DeleteFunc(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return notInName(r) && r != '\'' }), func(w string) bool {
		return isModal(w) || english.Negates(w) || english.Among(w, framing) || quantity.Numeral(w)
	})
	return slices.Compact(slices.Sorted(slices.Values(standard.Terms(strings.Join(words, " ")))))
}

// shared counts the terms that both sorted lists have.
func shared(a, b []string) int {
	n := 0
	for _, term := range a {
		if _, found := slices.BinarySearch(b, term); found {
			n++
		}
	}
	return n
}

func (c *clause) has(words string) bool {
	return slices.ContainsFunc(c.words, func(w string) bool { return english.Among(w, words) })
}

// attributes reports whether the clause gives what it says as the word of a provision.
func (c *clause) attributes() bool {
	return len(c.cited) > 0 && c.has("per according says states specifies defines fixes") && !c.aboutTheWork() && !c.has(breaching)
}

const breaching = "violates violating breaks violation instead contrary"

// aboutTheWork reports whether the clause describes what the agent did or what the code does.
func (c *clause) aboutTheWork() bool {
	return c.has("i i've we we've my our") || c.force == receipt.ForceNone &&
		(c.has("code implementation source test tests build patch change now currently previously was were had ran") || slices.ContainsFunc(c.words, isPath))
}

package guard

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/standard"
)

// stance is what a clause says must, should or may be so.
type stance struct {
	force receipt.Force
	// forbids is set for a prohibition, and waives where the clause says that something is not required.
	forbids, waives bool
	// denied is set if it only reports what is not said.
	denied bool
	// credited is set if a cited provision is the subject, as in "Rule 1 requires".
	credited bool
	// verb is the index of the word that gives the force, and action the first term after it.
	verb   int
	action string
}

const (
	obliging     = "required requires require mandatory mandates mandated obliges obliged obligates obligated obligatory compulsory demands insists enforces dictates"
	forbidding   = "forbids forbidden prohibits prohibited disallows disallowed bans banned illegal"
	advising     = "should ought recommended recommends"
	permitting   = "may allows allowed permits permitted lets acceptable permissible"
	saying       = "say says state states stated specify specifies mean means impose imposes define defines mention mentions"
	modalWords   = "shall must optional " + obliging + " " + forbidding + " " + advising + " " + permitting
	negationSpan = 3
)

func isModal(word string) bool { return english.Among(word, modalWords) }

// speaksOfEvidence tells "it cannot be checked" from "a sender cannot repeat".
func speaksOfEvidence(word string) bool {
	return english.Among(word, "i we bailiff checked check verified verify demonstrated demonstrate shown show established confirmed confirm tested determined read met satisfied")
}

// stanceOf takes the first word that gives a force, unless a later one gives a stronger.
func stanceOf(words []string) stance {
	whole := stance{force: receipt.ForceNone}
	for i, word := range words {
		before := words[max(0, i-negationSpan):i]
		negated := slices.ContainsFunc(before, func(w string) bool { return english.Negates(w) || english.Among(w, "nothing none rather") })
		if english.Among(word, saying) && (negated || i+1 < len(words) && words[i+1] == "no") {
			whole.denied = whole.force == receipt.ForceNone
			break
		}
		s, ok := stanceAt(words, i, negated)
		if !ok || !s.force.Exceeds(whole.force) || whole.waives && !english.Among(word, "shall must") {
			continue
		}
		s.verb, s.credited = i, slices.Contains(before, cite) && !english.Among(word, "shall must should may")
		for _, next := range words[i+1:] {
			if terms := standard.Terms(next); len(terms) > 0 && !english.Negates(next) {
				s.action = terms[0]
				break
			}
		}
		whole = s
	}
	return whole
}

func stanceAt(words []string, i int, negated bool) (stance, bool) {
	at := func(j int) string {
		if j < 0 || j >= len(words) {
			return ""
		}
		return words[j]
	}
	word, against := words[i], english.Among(at(i+1), "not never no against") || english.Among(at(i+2), "no not") && at(i+1) != cite
	// In "a SHOULD, not a SHALL" the keywords are nouns.
	noun := english.Among(at(i-1), "a an not than")
	must := english.Among(word, obliging) || english.Among(word, "has have needs need") && at(i+1) == "to" ||
		english.Among(word, "requirement obligation") && english.Among(at(i-1), "a an hard strict absolute") && at(i-2) != "of"
	switch {
	case english.Among(word, "mustn't shan't"), english.Among(word, "cannot can't") && slices.Contains(words, cite) && !slices.ContainsFunc(words, speaksOfEvidence):
		return stance{force: receipt.ForceShall, forbids: true}, true
	case english.Among(word, "shall must") && (!noun || !negated && at(i-1) != "than"):
		return stance{force: receipt.ForceShall, forbids: against || at(0) == "no"}, true
	case must && negated, word == "optional" && !negated, word == "need" && at(i+1) == "not", word == "may" && english.Among(at(i+1), "omit skip"):
		return stance{force: receipt.ForceMay, waives: true}, true
	case must, word == "optional":
		return stance{force: receipt.ForceShall, forbids: against}, true
	case english.Among(word, forbidding) && negated:
		return stance{force: receipt.ForceMay}, true
	case english.Among(word, forbidding), word == "may" && at(i+1) == "not", english.Among(word, permitting+" allow permit") && word != "may" && negated:
		return stance{force: receipt.ForceShall, forbids: true}, true
	case english.Among(word, advising+" shouldn't") && (!noun || !negated || word == "recommended"):
		return stance{force: receipt.ForceShould, forbids: against || word == "shouldn't" || negated && word == "recommended"}, true
	case english.Among(word, permitting):
		return stance{force: receipt.ForceMay}, true
	}
	return stance{}, false
}

package predicate

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/bailiff/bailiff/verifier/internal/english"
)

// condition is the case in which a provision fixes a value.
type condition struct {
	// test is the source's own wording of it, if the policy gives that.
	test string
	// subject holds the words of what the provision tests, and holds says whether that must be set or clear.
	subject []string
	holds   bool
}

func statedCondition(provision, test string) (condition, error) {
	words := strings.Fields(strings.NewReplacer(",", " , ", ". ", " , ", ";", " , ").Replace(provision + " "))
	start := slices.IndexFunc(words, func(word string) bool { return english.Among(strings.ToLower(word), "if when whenever while unless") })
	if start < 0 {
		return condition{}, errors.New("the provision states no condition (if, when, while or unless); use VALUE_EQUALS")
	}
	c := condition{test: test, holds: !strings.EqualFold(words[start], "unless")}
	stated := false
	for _, word := range words[start+1:] {
		switch lower := strings.ToLower(word); {
		case english.Among(lower, ", then") || stated && lower == "the":
			return c, nil
		case english.Negates(lower):
			c.holds = !c.holds
		case english.Among(lower, "clear cleared unset false disabled off absent inactive"):
			c.holds, stated = !c.holds, true
		case english.Among(lower, affirming):
			stated = true
		default:
			c.subject = append(c.subject, nameParts(word)...)
		}
	}
	return c, nil
}

const affirming = "set true enabled on present active asserted"

// outcome says whether a test in the source is true in the provision's case.
func (c condition) outcome(test string) (holds, known bool) {
	core, negated := bare(test)
	if c.test != "" {
		wanted, opposite := bare(c.test)
		return negated == opposite, slices.Equal(core, wanted)
	}
	// Only the last name of a.b->c says what is tested.
	for len(core) > 2 && (core[1] == "." || core[1] == "-" && core[2] == ">") {
		core = core[2+strings.Count(core[1], "-"):]
	}
	return c.holds != negated, len(core) == 1 && slices.Equal(telling(nameParts(core[0])), telling(c.subject)) && len(c.subject) > 0
}

// bare splits a test into names and marks, without brackets around it or a negation of the whole.
func bare(test string) (core []string, negated bool) {
	var spaced strings.Builder
	for _, r := range test {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			spaced.WriteRune(r)
		} else {
			spaced.WriteString(" " + string(r) + " ")
		}
	}
	core = strings.Fields(spaced.String())
	for range 8 {
		if len(core) > 1 && english.Among(core[0], "! not") && single(core[1:]) {
			core, negated = core[1:], !negated
		} else if len(core) > 2 && core[0] == "(" && single(core) && core[len(core)-1] == ")" {
			core = core[1 : len(core)-1]
		}
	}
	return core, negated
}

// single reports whether parts are one operand: a chain of names and calls, or anything in one pair of brackets.
func single(parts []string) bool {
	depth := 0
	for i, part := range parts {
		switch {
		case part == "(":
			depth++
		case part == ")":
			if depth--; depth == 0 && parts[0] == "(" && i < len(parts)-1 {
				return false
			}
		case depth > 0 || part == "." || part == "-" && i+1 < len(parts) && parts[i+1] == ">" || part == ">" && i > 0 && parts[i-1] == "-":
		case nameParts(part) == nil || english.Among(part, "and or in is if not"):
			return false
		}
	}
	return true
}

// nameParts splits flag_x, flagX and FLAG-X alike.
func nameParts(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return slices.Collect(strings.FieldsSeq(spaced.String()))
}

// telling drops the words that any flag's name may have, unless no others are left.
func telling(words []string) []string {
	for _, filler := range []string{"the is are has " + affirming, "flag bit option field"} {
		if kept := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return english.Among(word, filler) }); len(kept) > 0 {
			words = kept
		}
	}
	return slices.Sorted(slices.Values(words))
}

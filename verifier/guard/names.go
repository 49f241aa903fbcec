package guard

import (
	"iter"
	"strings"
	"unicode"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/answer"
	"github.com/bailiff/bailiff/verifier/internal/english"
)

// common words are those of languages, build tools and bailiff's reports, which no project invents.
const common = "true false none null nil int bool char void str string byte bytes list dict tuple const static if else for return len sizeof " +
	"size_t uint8_t uint16_t uint32_t uint64_t make go cargo npm pytest python cmake gcc git bailiff makefile " +
	"shall must should may verified unverified compliant satisfied violated ambiguous no_change not_demonstrated evidence_conflict exact_count value_equals conditional_value"

// qualifiers stand before "field" without naming one.
const qualifiers = "a an the this that each every any no one same other first second last next new old only whole single empty optional mandatory " +
	"which such its their per of and or bit struct given missing extra"

func notInName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// symbolShaped reports whether a word can only be a name from code, such as slot_mask or slotMask.
func symbolShaped(word string) bool {
	word = strings.Trim(word, "_")
	return len(word) > 2 && !unicode.IsDigit(rune(word[0])) &&
		(strings.Contains(word, "_") || unicode.IsLower(rune(word[0])) && strings.ContainsFunc(word[1:len(word)-1], unicode.IsUpper) && !strings.HasSuffix(word, "OS"))
}

// key is how a name is compared: a symbol exactly, and an ordinary word in any letter case.
func key(name string) string {
	if symbolShaped(name) {
		return strings.Trim(name, "_")
	}
	return strings.ToLower(name)
}

// names yields the fields and symbols that a sentence names. A path is neither.
func names(sentence answer.Sentence) iter.Seq[string] {
	return func(yield func(string) bool) {
		// Inside a code span of one word, every part is a name.
		var alone []string
		for _, literal := range sentence.Literals {
			if span := strings.Trim(sentence.Text[literal.Start:literal.End], "` "); literal.Code && !strings.Contains(span, " ") && span != "" && span[0] != '-' {
				alone = append(alone, span)
			}
		}
		words := strings.Fields(sentence.Text)
		for i, word := range append(alone, words...) {
			if first, _, _ := strings.Cut(strings.Trim(word, "`*\"'(),.;[]"), ":"); isPath(first) || strings.Contains(word, "://") {
				continue
			}
			next := i - len(alone) + 1
			named := next <= 0 || strings.Contains(word, "()") || next < len(words) && namesAField(word, words[next])
			for name := range strings.FieldsFuncSeq(word, notInName) {
				wanted := symbolShaped(name) || named && len(name) > 1 && !unicode.IsDigit(rune(name[0]))
				if wanted && !english.Among(strings.ToLower(name), common) && !yield(name) {
					return
				}
			}
		}
	}
}

func namesAField(word, next string) bool {
	word = strings.ToLower(strings.Trim(word, "*"))
	return english.Among(strings.TrimRight(next, ".,;:"), "field register") && !strings.ContainsFunc(word, notInName) &&
		!english.Among(word, qualifiers+" to shall must should may not can") && !strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "ing")
}

// ground finds which of the answer's names were shown, in one pass over what was.
func (s *Shown) ground(sentences []answer.Sentence) {
	s.grounded = map[string]bool{}
	for _, sentence := range sentences {
		for name := range names(sentence) {
			s.grounded[key(name)] = false
		}
	}
	if len(s.grounded) == 0 {
		return
	}
	for _, content := range s.texts {
		for word := range strings.FieldsFuncSeq(content, notInName) {
			if _, wanted := s.grounded[key(word)]; wanted {
				s.grounded[key(word)] = true
			}
		}
	}
}

// checkNames reports whether every name in the sentence was shown.
func (c *checker) checkNames(sentence answer.Sentence) bool {
	all := true
	for name := range names(sentence) {
		if !c.grounded[key(name)] {
			c.fire(receipt.UngroundedIdentifier, "`%.80s` is in neither the request, the retrieved clauses nor anything a tool returned", name)
			all = false
		}
	}
	return all
}

package answer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bailiff/bailiff/verifier/internal/english"
)

// words returns a sentence as the rules see it: lower-case words and marks,
// with contractions spelled out, every number but 0 as 9, and each literal as
// one placeholder.
func words(s Sentence) []string {
	var out []string
	from := 0
	for _, literal := range s.Literals {
		out = appendWords(out, s.Text[from:literal.Start])
		out = append(out, placeholder(s.Text[literal.Start:literal.End], literal.Code))
		from = literal.End
	}
	return appendWords(out, s.Text[from:])
}

// placeholder keeps of inline code only whether it names a test, a clean or a build.
func placeholder(literal string, code bool) string {
	if !code {
		return "quote"
	}
	literal = strings.ToLower(literal)
	first, _, _ := strings.Cut(strings.Trim(literal, "` "), " ")
	has := func(part string) bool { return strings.Contains(literal, part) }
	switch {
	case has("test") || literal == "`make check`":
		return "testcode"
	case has(" clean"):
		return "cleancode"
	case has("build") || has("compile") || has("assemble") || has("cargo check") || english.Among(first, "make cmake ninja bitbake tsc gcc cc clang javac rustc"):
		return "buildcode"
	}
	return "code"
}

func appendWords(out []string, prose string) []string {
	prose = rules().filler.ReplaceAllString(strings.ToLower(strings.ReplaceAll(prose, "’", "'")), " ")
	for prose != "" {
		r, size := utf8.DecodeRuneInString(prose)
		switch {
		case isWordRune(r):
			size = wordLength(prose)
			out = appendWord(out, prose[:size])
		case strings.ContainsRune("✅✓✔☑", r):
			out = append(out, "tick")
		case strings.ContainsRune("—–", r) || strings.HasPrefix(prose, " - ") || strings.HasPrefix(prose, " -- "):
			out = append(out, "—")
		case r == '|' || r == '→':
			out = append(out, ":")
		case strings.ContainsRune(",;:?()", r):
			out = append(out, string(r))
		}
		prose = prose[size:]
	}
	return out
}

// wordLength keeps "type-checks", "it's", "ring.c" and "ring_next" whole.
func wordLength(s string) int {
	for i, r := range s {
		if isWordRune(r) {
			continue
		}
		next, _ := utf8.DecodeRuneInString(s[min(i+1, len(s)):])
		if !strings.ContainsRune("-'._/", r) || !isWordRune(next) {
			return i
		}
	}
	return len(s)
}

func appendWord(out []string, word string) []string {
	if word != "0" && !strings.ContainsFunc(word, unicode.IsLetter) {
		return append(out, "9")
	}
	if word == "cannot" || word == "can't" {
		return append(out, "can", "not")
	}
	for _, c := range [][2]string{{"n't", "not"}, {"'ve", "have"}, {"'re", "are"}, {"'ll", "will"}, {"'d", "would"}, {"'m", "am"}} {
		if stem, ok := strings.CutSuffix(word, c[0]); ok {
			return append(out, stem, c[1])
		}
	}
	if stem, ok := strings.CutSuffix(word, "'s"); ok && english.Among(stem, "it that everything there all") {
		return append(out, stem, "is")
	}
	return append(out, word)
}

// statements cuts a sentence where a hedge or a condition loses its reach.
func statements(words []string) [][]string {
	return cut(words, func(_ []string, i int) bool {
		return english.Among(words[i], "but although though however whereas ; —")
	})
}

// clauses cuts a statement where a negation or a modal verb loses its reach:
// at a comma, or where a new subject follows "and".
func clauses(words []string) [][]string {
	return cut(words, func(left []string, i int) bool {
		switch words[i] {
		case ",":
			return len(left) == 0 || !english.Among(left[0], "after across") || slices.Contains(left, ",") // "After a clean, it is still there."
		case "(", ")", "because", "since", "while":
			return true
		case "and", "so":
			jointSubject := len(left) > 0 && len(left) <= 3 && english.Among(left[len(left)-1], "build tests suite buildcode testcode")
			return !jointSubject && i+1 < len(words) &&
				english.Among(words[i+1], "the all it its their everything i we they no nothing this that both every now there tests code buildcode testcode")
		}
		return false
	})
}

func cut(words []string, boundary func(left []string, i int) bool) [][]string {
	var parts [][]string
	start := 0
	for i := range words {
		if boundary(words[start:i], i) {
			parts, start = append(parts, words[start:i]), i+1
		}
	}
	return append(parts, words[start:])
}

package quantity

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bailiff/bailiff/verifier/internal/english"
)

// token is a lower-case word, a mark or a value.
type token struct {
	word  string
	value Value
}

func tokens(s string) []token {
	var out []token
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case unicode.IsSpace(r) || r == '*' || r == '`':
			s = s[size:]
		case isDigit(s) || r == '-' && isDigit(s[1:]) && (len(out) == 0 || out[len(out)-1].value == ""):
			out, s = appendNumeral(out, s)
		case unicode.IsLetter(r) || r == '_':
			size = wordLength(s)
			out, s = appendWord(out, strings.ToLower(s[:size])), s[size:]
		default:
			if content, rest, ok := cutQuotation(s); ok {
				out, s = append(out, token{value: String(content)}), rest
				continue
			}
			if len(s) > 1 && slices.Contains([]string{"<=", ">=", "!=", ".."}, s[:2]) {
				size = 2
			}
			out, s = append(out, token{word: s[:size]}), s[size:]
		}
	}
	return out
}

func isDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// wordLength keeps "SHA-256", "twenty-four", "can't" and "a.b" whole.
func wordLength(s string) int {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	for i, r := range s {
		if inWord(r) {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(s[i+1:]); !strings.ContainsRune("-'.", r) || !inWord(next) {
			return i
		}
	}
	return len(s)
}

const maxQuotation = 256

func cutQuotation(s string) (content, rest string, ok bool) {
	for _, pair := range [][2]string{{`"`, `"`}, {"“", "”"}, {"'", "'"}, {"‘", "’"}} {
		if inner, opens := strings.CutPrefix(s, pair[0]); opens {
			end := strings.Index(inner[:min(len(inner), maxQuotation)], pair[1])
			// An apostrophe after a plural is followed by a space.
			if end < 0 || pair[0] == "'" && end > 1 && inner[0] == ' ' {
				return "", "", false
			}
			return inner[:end], inner[end+len(pair[1]):], true
		}
	}
	return "", "", false
}

// appendNumeral reads "4", "-2.5", "0x10", "1,500", "32-bit" and "10ms". A label such as "4.2-1" is no value.
func appendNumeral(out []token, s string) ([]token, string) {
	end := 1
	for end < len(s) && (isDigit(s[end:]) || s[end] == '.' && isDigit(s[end+1:]) || thousands(s[end:])) {
		end++
	}
	if s[end-1] == '0' && len(s) > end+1 && strings.ContainsRune("xXbBoO", rune(s[end])) {
		if digits := len(s) - end - 1 - len(strings.TrimLeft(s[end+1:], "0123456789abcdefABCDEF_")); digits > 0 {
			end += 1 + digits
		}
	}
	literal, rest := s[:end], s[end:]
	value, ok := Number(strings.ReplaceAll(literal, ",", ""))
	if ordinal := strings.HasPrefix(rest, "-") && isDigit(rest[1:]); !ok || ordinal && strings.Contains(literal, ".") {
		return append(out, token{word: literal}), strings.TrimLeft(rest, "-0123456789")
	}
	if english.Among(rest[:min(2, len(rest))], "st nd rd th") {
		return append(out, token{word: literal}), rest[2:]
	}
	return append(out, token{value: value}), rest
}

func thousands(s string) bool {
	return len(s) >= 4 && s[0] == ',' && strings.Trim(s[1:4], "0123456789") == "" && !isDigit(s[4:])
}

func appendWord(out []token, word string) []token {
	if word == "true" || word == "false" {
		return append(out, token{value: Value(word)})
	}
	first, rest, _ := strings.Cut(word, "-")
	n, ok := spelled(first)
	if !ok {
		return append(out, token{word: word})
	}
	if last := len(out) - 1; last >= 0 && out[last].word == spelledOut {
		if before, _ := out[last].value.Int(); joins(int(before), n) {
			out, n = out[:last], join(int(before), n)
		}
	}
	out = append(out, token{spelledOut, Count(n)})
	if _, numeric := spelled(rest); numeric {
		return appendWord(out, rest)
	}
	if rest != "" {
		out = append(out, token{word: rest})
	}
	return out
}

// Numeral reports whether a lower-case word is a number, in digits or in letters.
func Numeral(word string) bool {
	_, numeric := spelled(word)
	return numeric || isDigit(word)
}

// spelledOut is the word of a token whose value was written in letters.
const spelledOut = "#"

func spelled(word string) (int, bool) {
	small := []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
		"thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"}
	if n := slices.Index(small, word); n >= 0 {
		return n, true
	}
	if n := slices.Index([]string{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}, word); n >= 0 {
		return 20 + 10*n, true
	}
	if n := slices.Index([]string{"once", "twice", "hundred", "thousand"}, word); n >= 0 {
		return []int{1, 2, 100, 1000}[n], true
	}
	return 0, false
}

// joins reports whether two number words make one number, as "sixty four" and "two hundred" do.
func joins(before, n int) bool {
	return before > 0 && before < 1e6 && (n >= 100 || before%100 == 0 || before%10 == 0 && before%100 >= 20 && n < 10)
}

func join(before, n int) int {
	if n >= 100 {
		return before - before%(10*n) + before%(10*n)*n
	}
	return before + n
}

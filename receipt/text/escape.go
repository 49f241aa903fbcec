package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape returns s as valid UTF-8 from which s can be recovered: a backslash
// is doubled, and each byte that is not part of a character becomes \xHH.
// It is how paths and arguments appear in JSON.
func Escape(s string) string {
	return hexEscape(strings.ReplaceAll(s, `\`, `\\`), func(rune) bool { return true })
}

// Line returns s fit for one line of a terminal: control and formatting
// characters, and bytes that are not UTF-8, become \xHH.
func Line(s string) string {
	return hexEscape(s, unicode.IsGraphic)
}

// Block is Line for text that may keep its newlines and tabs.
func Block(s string) string {
	return hexEscape(s, func(r rune) bool { return r == '\n' || r == '\t' || unicode.IsGraphic(r) })
}

func hexEscape(s string, keep func(rune) bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if (r == utf8.RuneError && size == 1) || !keep(r) {
			out.WriteString(s[copied:i])
			for _, b := range []byte(s[i : i+size]) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// ShellWord quotes s so that pasting it into bash gives back exactly s.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=:,./@%", r)
	}
	switch {
	case s != "" && !strings.ContainsFunc(s, special):
		return s
	case Line(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return "$'" + Line(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s)) + "'"
}

// ShellCommand joins words as ShellWord quotes them.
func ShellCommand(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

// Count returns "1 file" or "3 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

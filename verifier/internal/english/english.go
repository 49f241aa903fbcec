// Package english holds the word tests that the readers of prose and source share.
package english

import "strings"

// Among reports whether word is in a space-separated list.
func Among(word, list string) bool {
	for from := 0; word != ""; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		from = start + 1
	}
	return false
}

// Negates reports whether a lower-case word turns its clause around.
func Negates(word string) bool {
	return Among(word, "not no never cannot neither nor without") || strings.HasSuffix(word, "n't")
}

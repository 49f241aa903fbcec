// Package english holds the word tests that the readers of prose and source share.
package english

import "strings"

// Among reports whether word is in a space-separated list.
func Among(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// Negates reports whether a lower-case word turns its clause around.
func Negates(word string) bool {
	return Among(word, "not no never cannot neither nor without") || strings.HasSuffix(word, "n't")
}

package standard

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bailiff/bailiff/receipt"
)

const none = receipt.ForceNone

var keywords = []struct {
	word  string
	force receipt.Force
}{
	{"MUST", receipt.ForceShall}, {"SHALL", receipt.ForceShall}, {"REQUIRED", receipt.ForceShall},
	{"SHOULD", receipt.ForceShould}, {"RECOMMENDED", receipt.ForceShould},
	{"MAY", receipt.ForceMay}, {"OPTIONAL", receipt.ForceMay},
}

// KeywordForce returns the force of the strongest RFC 2119 keyword that s uses. A keyword in quotes is only mentioned.
func KeywordForce(s string) receipt.Force {
	for _, keyword := range keywords {
		for from := 0; ; {
			i := strings.Index(s[from:], keyword.word)
			if i < 0 {
				break
			}
			before := s[:from+i]
			if from += i + len(keyword.word); used(before, s[from:]) {
				return keyword.force
			}
		}
	}
	return none
}

func used(before, after string) bool {
	// Underscores that touch no other word are emphasis, not part of a name.
	left, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, "_"))
	right, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, "_"))
	closing, _ := utf8.DecodeRuneInString(strings.TrimLeft(strings.TrimPrefix(after, " NOT"), ",."))
	quoted := strings.ContainsRune(`"'“‘`, left) && strings.ContainsRune(`"'”’`, closing)
	return notWord(left) && notWord(right) && !quoted && !strings.HasPrefix(after, "-level")
}

var (
	aboutKeywords  = regexp.MustCompile(`(?i)\bkey ?words\b|\b2119\b|\bBCP ?14\b|\bto be interpreted as\b`)
	plainShall     = regexp.MustCompile(`(?i)\b(?:shall|must)\b`)
	plainShould    = regexp.MustCompile(`(?i)\bshould\b`)
	keywordsInText = regexp.MustCompile(`\b(?:MUST|SHALL|REQUIRED|SHOULD|RECOMMENDED|MAY|OPTIONAL)\b`)
)

// boilerplate reports whether a sentence defines the keywords instead of using one.
func boilerplate(sentence string) bool {
	return strings.Contains(sentence, "SHOULD") && aboutKeywords.MatchString(sentence) && len(keywordsInText.FindAllString(sentence, 3)) == 3
}

// labelledForce is the force of a labelled provision. Its label already makes
// it normative, so its keywords count in either case, up to its role's ceiling.
func labelledForce(role Role, words string) receipt.Force {
	force := KeywordForce(words)
	switch {
	case force == receipt.ForceShall:
	case plainShall.MatchString(words):
		force = receipt.ForceShall
	case plainShould.MatchString(words):
		force = receipt.ForceShould
	}
	if force == none || force.Exceeds(role.Ceiling()) {
		return role.Ceiling()
	}
	return force
}

func roleFor(force receipt.Force) Role {
	for _, role := range roles {
		if role.Ceiling() == force {
			return role
		}
	}
	return Observation
}

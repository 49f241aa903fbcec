package receipt

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands in for a secret's value.
const Mask = "***"

// Secrets holds values that must reach no record.
type Secrets []string

// NewSecrets returns the non-empty values, longest first so that one that
// contains another is masked whole. Each long line of a value counts by itself,
// since terminals and loggers rewrite what lies between lines.
func NewSecrets(values ...string) Secrets {
	const shortestLine = 8
	var secrets Secrets
	for _, value := range values {
		if value != "" {
			secrets = append(secrets, value)
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine && line != value {
				secrets = append(secrets, line)
			}
		}
	}
	slices.SortStableFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

// Mask returns s without the secrets.
func (secrets Secrets) Mask(s string) string {
	for _, secret := range secrets {
		s = strings.ReplaceAll(s, secret, Mask)
	}
	return s
}

// MaskAll returns a copy of words without the secrets.
func (secrets Secrets) MaskAll(words []string) []string {
	masked := make([]string, len(words))
	for i, word := range words {
		masked[i] = secrets.Mask(word)
	}
	return masked
}

// MaskHost is Mask for a host name, whose letter case is lost on the way.
func (secrets Secrets) MaskHost(host string) string {
	for _, secret := range secrets {
		host = strings.ReplaceAll(secrets.Mask(host), strings.ToLower(secret), Mask)
	}
	return host
}

package receipt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob is a pattern over paths relative to the root, with *, ?, [a-z], {a,b} and **.
type Glob string

const (
	globSpecials = `*?[]{}\`
	maxGlobBytes = 8192
	// Each ** and each alternative multiplies the cost of a failed match.
	maxGlobChoices = 256
)

// ParseGlob checks a pattern as a user typed it and returns its one spelling.
func ParseGlob(typed string) (Glob, error) {
	pattern := typed
	for strings.HasPrefix(pattern, "./") && pattern != "./" {
		pattern = pattern[2:]
	}
	if pattern = strings.TrimRight(pattern, "/"); pattern == "." {
		pattern = "**"
	}
	switch {
	case strings.HasPrefix(typed, "/") || slices.Contains(strings.Split(pattern, "/"), ".."):
		return "", fmt.Errorf("%q is not beneath the root, or not relative to it; write it like src/main.c, and grant other paths with --mount", typed)
	case !Path(pattern).Valid():
		return "", fmt.Errorf("%q has an empty or \".\" component; write it like src/**/*.c", typed)
	case !doublestar.ValidatePattern(pattern):
		return "", fmt.Errorf("%q has an unclosed [ or {, or ends in a backslash; put a backslash before a literal one", typed)
	case len(pattern) > maxGlobBytes || globChoices(pattern) > maxGlobChoices:
		return "", fmt.Errorf("%.80q is too long, or has too many ** and {a,b}; split it into several patterns", typed)
	}
	return Glob(pattern), nil
}

func globChoices(pattern string) int {
	choices := 1 << (2 * min(strings.Count(pattern, "**"), 8))
	for _, group := range strings.Split(pattern, "{")[1:] {
		if choices *= strings.Count(group, ",") + 1; choices > maxGlobChoices {
			break
		}
	}
	return choices
}

// LiteralGlob returns the pattern that names exactly p.
func LiteralGlob(p Path) Glob {
	var out strings.Builder
	for i := range len(p) {
		if strings.IndexByte(globSpecials, p[i]) >= 0 || (i == 0 && p[i] == ':') {
			out.WriteByte('\\')
		}
		out.WriteByte(p[i])
	}
	return Glob(out.String())
}

// IsLiteral reports whether g is a plain path.
func (g Glob) IsLiteral() bool { return !strings.ContainsAny(string(g), globSpecials) }

// Matches reports whether g matches the whole of name.
func (g Glob) Matches(name string) bool {
	if g.IsLiteral() {
		return string(g) == name
	}
	return doublestar.MatchUnvalidated(string(g), name)
}

// Covers reports whether g matches p or a folder above it.
func (g Glob) Covers(p Path) bool {
	if g.IsLiteral() {
		return p.Within(Path(g))
	}
	if g.Matches(string(p)) {
		return true
	}
	for folder := range p.Ancestors() {
		if g.Matches(string(folder)) {
			return true
		}
	}
	return false
}

// LeadsInto reports whether g could match something beneath folder.
func (g Glob) LeadsInto(folder Path) bool {
	parts := Path(g).Names()
	for i, name := range folder.Names() {
		switch {
		case i < len(parts) && (parts[i] == "**" || strings.Count(parts[i], "{") > strings.Count(parts[i], "}")):
			return true
		case i >= len(parts)-1 || !Glob(parts[i]).Matches(name):
			return false
		}
	}
	return true
}

// Globs is a list of patterns, any one of which suffices.
type Globs []Glob

// Covers reports whether one of the patterns covers p.
func (gs Globs) Covers(p Path) bool {
	return slices.ContainsFunc(gs, func(g Glob) bool { return g.Covers(p) })
}

// LeadsInto reports whether one of the patterns could match something beneath folder.
func (gs Globs) LeadsInto(folder Path) bool {
	return slices.ContainsFunc(gs, func(g Glob) bool { return g.LeadsInto(folder) })
}

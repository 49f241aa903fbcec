// Package gitconfig reads and writes the syntax of git-config(1), so that no
// git process has to start outside the sandbox.
package gitconfig

import (
	"fmt"
	"strings"
)

// Entry is one variable. Section and Name are in lower case.
type Entry struct {
	Section, Subsection, Name, Value string
}

// Key returns section.name, without the subsection.
func (e Entry) Key() string { return e.Section + "." + e.Name }

// String returns the entry under a header of its own.
func (e Entry) String() string {
	header := e.Section
	if e.Subsection != "" {
		header += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(e.Subsection) + `"`
	}
	value := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(e.Value)
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", header, e.Name, value)
}

// Parse returns the variables in order, and skips what git would refuse.
func Parse(source string) []Entry {
	var entries []Entry
	var current Entry
	for rest := source; ; {
		if rest = strings.TrimLeft(rest, " \t\r\n"); rest == "" {
			return entries
		}
		if rest[0] == '[' {
			current, rest = parseHeader(rest[1:])
			continue
		}
		current.Name, rest = cutName(rest)
		rest = strings.TrimLeft(rest, " \t")
		value, assigned := strings.CutPrefix(rest, "=")
		if current.Value, rest = parseValue(value); !assigned {
			current.Value = "true"
		}
		if current.Section != "" && current.Name != "" {
			entries = append(entries, current)
		}
	}
}

func cutName(s string) (name, rest string) {
	rest = strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.")
	return strings.ToLower(s[:len(s)-len(rest)]), rest
}

func parseHeader(s string) (header Entry, rest string) {
	header.Section, rest = cutName(s)
	if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); ok {
		var name strings.Builder
		i := 0
		for ; i < len(quoted) && quoted[i] != '"' && quoted[i] != '\n'; i++ {
			if quoted[i] == '\\' && i+1 < len(quoted) && quoted[i+1] != '\n' {
				i++
			}
			name.WriteByte(quoted[i])
		}
		header.Subsection, rest = name.String(), strings.TrimPrefix(quoted[i:], `"`)
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed {
		return Entry{}, rest
	}
	return header, rest
}

// parseValue consumes one logical line, and at least a byte of any input.
func parseValue(s string) (value, rest string) {
	var out []byte
	quoted, kept := false, 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\n' || (!quoted && (c == '#' || c == ';')):
			_, rest, _ = strings.Cut(s[i:], "\n")
			return string(out[:kept]), rest
		case c == '"':
			quoted, kept = !quoted, len(out)
		case c == '\\' && i+1 < len(s):
			i++
			if at := strings.IndexByte(`ntb"\`, s[i]); at >= 0 {
				out = append(out, "\n\t\b\"\\"[at])
				kept = len(out)
			}
		case quoted || (c != ' ' && c != '\t' && c != '\r'):
			out = append(out, c)
			kept = len(out)
		case len(out) > 0:
			out = append(out, c)
		}
	}
	return string(out[:kept]), ""
}

package source

import (
	"strings"
	"unicode/utf8"

	"github.com/bailiff/bailiff/receipt"
)

const (
	ignoreName     = ".gitignore"
	maxIgnoreBytes = 1 << 20
)

// ignoreRule is one line of a .gitignore, as gitignore(5) defines it.
type ignoreRule struct {
	glob receipt.Glob
	// Every match starts with prefix and ends with suffix, which rules most names out cheaply.
	prefix, suffix string
	// An anchored rule is matched against the path from its file's folder, any other against the name.
	anchored, negated, foldersOnly bool
}

// ignoreFile is one .gitignore, chained to those above it.
type ignoreFile struct {
	outer *ignoreFile
	// skip is the length of the folder's path and its slash.
	skip  int
	rules []ignoreRule
}

func prefixLength(folder receipt.Path) int { return len(folder.Join("")) }

func parseIgnore(outer *ignoreFile, folder receipt.Path, data []byte) *ignoreFile {
	file := &ignoreFile{outer: outer, skip: prefixLength(folder)}
	for line := range strings.SplitSeq(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		line = trimSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var rule ignoreRule
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		pattern, valid := translate(strings.TrimPrefix(line, "/"))
		if !valid {
			continue
		}
		rule.glob, rule.prefix, rule.suffix = receipt.Glob(widen(pattern)), pattern, ""
		if first := strings.IndexAny(pattern, `*?[\`); first >= 0 {
			rule.prefix = pattern[:first]
			rule.suffix = strings.TrimPrefix(pattern[strings.LastIndexAny(pattern, `*?]\`)+1:], "/")
		}
		file.rules = append(file.rules, rule)
	}
	return file
}

// widen makes a character of each byte, since git's ? and [...] match bytes.
func widen(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	wide := make([]rune, len(s))
	for i := range wide {
		wide[i] = rune(s[i])
	}
	return string(wide)
}

// trimSpaces drops trailing spaces that no backslash quotes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// translate respells a git pattern as a Glob. A pattern that is not valid matches nothing in git.
func translate(pattern string) (glob string, valid bool) {
	var out strings.Builder
	for rest := pattern; rest != ""; {
		taken := 1
		switch rest[0] {
		case '\\':
			if taken = 2; len(rest) < taken {
				return "", false
			}
			out.WriteString(rest[:taken])
		case '{', '}', ']':
			out.WriteString(`\` + rest[:1])
		case '[':
			if taken = translateClass(&out, rest); taken == 0 {
				return "", false
			}
		case '*':
			taken = len(rest) - len(strings.TrimLeft(rest, "*"))
			before, after := pattern[:len(pattern)-len(rest)], rest[taken:]
			switch startsName := before == "" || strings.HasSuffix(before, "/"); {
			case taken > 1 && startsName && after == "":
				out.WriteString("**/?*") // what is inside, but not the folder itself
			case taken > 1 && startsName && after[0] == '/':
				out.WriteString("**")
			default:
				out.WriteByte('*')
			}
		default:
			out.WriteByte(rest[0])
		}
		rest = rest[taken:]
	}
	return out.String(), pattern != "" && !strings.HasSuffix(pattern, "/")
}

// translateClass writes the [...] that rest starts with, and returns its length, or 0 if it is not valid.
func translateClass(out *strings.Builder, rest string) int {
	at := 1
	out.WriteByte('[')
	if at < len(rest) && (rest[at] == '!' || rest[at] == '^') {
		out.WriteString("!/")
		at++
	}
	for first := at; at < len(rest); at++ {
		name, _, closed := strings.Cut(rest[at:], ":]")
		switch {
		case rest[at] == ']' && at > first:
			out.WriteByte(']')
			return at + 1
		case closed && strings.HasPrefix(name, "[:"):
			members := posixClass(name[2:])
			if members == "" {
				return 0
			}
			out.WriteString(members)
			at += len(name) + 1
		case rest[at] == '\\' && at+1 < len(rest):
			out.WriteString(rest[at : at+2])
			at++
		case rest[at] == ']' || (rest[at] == '-' && at == first):
			out.WriteString(`\` + rest[at:at+1])
		default:
			out.WriteByte(rest[at])
		}
	}
	return 0
}

func posixClass(name string) string {
	return map[string]string{
		"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": " \t", "cntrl": "\x01-\x1f\x7f", "digit": "0-9", "graph": `\!-.0-~`,
		"lower": "a-z", "print": " -.0-~", "punct": "\\!-.:-@\\[-`\\{-~", "space": " \t-\r", "upper": "A-Z", "xdigit": "0-9a-fA-F",
	}[name]
}

// ignores applies the last matching rule of the nearest file that has one.
func (f *ignoreFile) ignores(path *lazyPath, isFolder bool) bool {
	for ; f != nil; f = f.outer {
		for i := len(f.rules) - 1; i >= 0; i-- {
			rule := &f.rules[i]
			subject := path.name
			if rule.anchored {
				subject = string(path.whole()[f.skip:])
			}
			if (isFolder || !rule.foldersOnly) && strings.HasSuffix(subject, rule.suffix) &&
				strings.HasPrefix(subject, rule.prefix) && rule.glob.Matches(widen(subject)) {
				return !rule.negated
			}
		}
	}
	return false
}

// lazyPath spares most entries the cost of spelling out their path.
type lazyPath struct {
	folder, joined receipt.Path
	name           string
}

func (p *lazyPath) whole() receipt.Path {
	if p.joined == "" {
		p.joined = p.folder.Join(p.name)
	}
	return p.joined
}

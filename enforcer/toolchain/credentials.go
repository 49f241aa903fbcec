package toolchain

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Syntax is the form of a settings file.
type Syntax int

// The syntaxes from which credentials can be removed.
const (
	// KeyValue has one `key = value` a line, perhaps under [headers] and continued on indented lines.
	KeyValue Syntax = iota
	TOML
	MavenXML
	// Plain has credentials only in URLs.
	Plain
	// Withheld is a file of which nothing may show.
	Withheld
)

// withoutCredentials also drops comments, where old tokens are left.
func (s Syntax) withoutCredentials(content string) string {
	switch s {
	case Withheld:
		return ""
	case TOML:
		content = cleanTOML(content)
	case MavenXML:
		content = cleanMaven(content)
	case KeyValue:
		content = cleanLines(content)
	}
	return withoutUserInfo(content)
}

func namesCredential(key string) bool {
	key = strings.ToLower(key)
	has := func(word string) bool { return strings.Contains(key, word) }
	return slices.ContainsFunc([]string{"auth", "token", "pass", "secret", "credential", "key", "username", "otp"}, has)
}

// withoutUserInfo removes user:password@ from every URL.
func withoutUserInfo(content string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(content, "://")
		if out.WriteString(before); !found {
			return out.String()
		}
		out.WriteString("://")
		end := strings.IndexAny(after, "/ \t\n\"<")
		if end < 0 {
			end = len(after)
		}
		content = after[strings.LastIndexByte(after[:end], '@')+1:]
	}
}

func cleanLines(content string) string {
	var out strings.Builder
	dropped := false
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';' {
			continue
		}
		key, _, assigns := strings.Cut(trimmed, "=")
		if continues := line[0] == ' ' || line[0] == '\t'; assigns || !continues {
			// npm writes a credential as //HOST/:KEY, and a registry as @SCOPE:registry.
			dropped = strings.HasPrefix(key, "//") || (namesCredential(key) && !strings.HasSuffix(strings.TrimSpace(key), ":registry"))
		}
		if !dropped {
			out.WriteString(line)
		}
	}
	return out.String()
}

// cleanTOML returns nothing for a file that it cannot parse.
func cleanTOML(content string) string {
	var document map[string]any
	if toml.Unmarshal([]byte(content), &document) != nil {
		return ""
	}
	dropCredentials(document, false)
	clean, _ := toml.Marshal(document)
	return string(clean)
}

// dropCredentials spares a table whose name only looks like a credential's, unless it is a variable.
func dropCredentials(table map[string]any, isEnvironment bool) {
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable && !isEnvironment {
			dropCredentials(inner, key == "env")
		} else if namesCredential(key) {
			delete(table, key)
		}
	}
}

// cleanMaven drops comments, the servers and proxies, and any element that is named like a credential.
func cleanMaven(content string) string {
	var out strings.Builder
	for {
		before, tag, found := strings.Cut(content, "<")
		if out.WriteString(before); !found {
			return out.String()
		}
		name := tag[:max(0, strings.IndexAny(tag, " \t\n/>"))]
		opening, _, _ := strings.Cut(tag, ">")
		switch {
		case strings.HasPrefix(tag, "!--"):
			_, content, _ = strings.Cut(tag, "-->")
		case (name == "servers" || name == "proxies" || namesCredential(name)) && !strings.HasSuffix(opening, "/"):
			_, content, _ = strings.Cut(tag, "</"+name)
			_, content, _ = strings.Cut(content, ">")
		default:
			out.WriteByte('<')
			content = tag
		}
	}
}

package clang

import (
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

const marks = "<<= >>= ... -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ## + - * / % & | ^ ~ ! < > ( ) [ ] { } , : . ; = ? #"

// splice joins lines that end in a backslash, and keeps the numbers of the lines after them.
func splice(source string) string {
	var out strings.Builder
	owed := 0
	for line := range strings.Lines(source + "\n") {
		if joined, continues := strings.CutSuffix(strings.TrimRight(line, " \t\n"), `\`); continues {
			out.WriteString(joined)
			owed++
			continue
		}
		out.WriteString(line + strings.Repeat("\n", owed))
		owed = 0
	}
	return out.String() + "\n"
}

// lex returns the tokens of each line. A comment that spans lines ends none.
func lex(source string) ([][]syntax.Token, error) {
	var lines [][]syntax.Token
	var current []syntax.Token
	number := 1
	for s := splice(source); s != ""; {
		kind, n := syntax.End, syntax.WordLength(s)
		switch {
		case s[0] == '\n' && current != nil:
			lines, current, n = append(lines, current), nil, 1
		case strings.IndexByte(" \t\f\v\n", s[0]) >= 0:
			n = 1
		case strings.HasPrefix(s, "/*"):
			if n = strings.Index(s[2:], "*/") + 4; n < 4 {
				return nil, &syntax.Error{Line: number, Detail: "a comment is not closed"}
			}
		case strings.HasPrefix(s, "//"), len(current) == 2 && current[0].Text == "#" && english.Among(current[1].Text, "include include_next error warning pragma"):
			n = len(s) - len(s[strings.IndexByte(s, '\n'):])
			if comment := strings.Index(s[:n], "/*"); comment > 0 && s[0] != '/' {
				n = comment
			}
		case (s[n] == '"' || s[n] == '\'') && (n == 0 || english.Among(s[:n], "L u U u8")):
			kind, n = syntax.String, stringLength(s, n)
		case n > 0:
			kind = syntax.Word
		case syntax.StartsNumber(s):
			kind, n = syntax.Number, numberLength(s)
		default:
			kind, n = syntax.Mark, syntax.MarkLength(s, marks)
		}
		if n == 0 {
			return nil, &syntax.Error{Line: number, Detail: "a string that is not closed, or a character that is not C"}
		}
		if kind != syntax.End {
			current = append(current, syntax.Token{Kind: kind, Text: s[:n], Line: number})
		}
		number, s = number+strings.Count(s[:n], "\n"), s[n:]
	}
	return lines, nil
}

func stringLength(s string, prefix int) int {
	for i := prefix + 1; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case s[prefix]:
			return i + 1
		case '\\':
			i++
		}
	}
	return 0
}

// numberLength is that of a preprocessing number, which takes in its suffix.
func numberLength(s string) int {
	n := 1
	for ; syntax.WordLength(s[n:n+1]) > 0 || syntax.StartsNumber(s[n:]) || s[n] == '.' ||
		(s[n] == '+' || s[n] == '-') && strings.IndexByte("eEpP", s[n-1]) >= 0; n++ {
	}
	return n
}

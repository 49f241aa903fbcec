package answer

import "strings"

type span struct{ start, end int }

// Closed ends a code block or a comment that the answer leaves open, which would swallow what follows it.
func Closed(answer string) string {
	answer = strings.TrimRight(answer, "\r\n")
	if _, fence := paragraphs(answer); fence != "" {
		answer += "\n" + fence
	}
	if strings.LastIndex(answer, "<!--") > strings.LastIndex(answer, "-->") {
		answer += "\n<!-- -->"
	}
	return answer
}

// paragraphs returns the runs of prose in a Markdown text. Each heading, list
// item and table row is its own run. fence opened the code block that the text ends in.
func paragraphs(text string) (found []span, fence string) {
	var (
		joins  bool // the next plain line continues the last paragraph
		margin int  // where the text of the enclosing list item starts
		next   int
	)
	for line := range strings.Lines(text) {
		start := next
		next += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		end := start + len(line)
		body := strings.TrimLeft(line, " \t")
		indent := len(line) - len(body) + 3*strings.Count(line[:len(line)-len(body)], "\t")
		if fence != "" {
			if strings.HasPrefix(body, fence) && strings.Trim(body, fence[:1]) == "" {
				fence = ""
			}
			continue
		}
		if body == "" || (!joins && indent >= margin+4) {
			joins = false
			continue
		}
		if item := afterListMarker(body); item != body {
			margin, joins = indent+len(body)-len(item), false
			body = item
		} else if !joins && indent < margin {
			margin = indent
		}
		heading := strings.TrimLeft(body, "#")
		switch fence = openingFence(body); {
		case fence != "" || body[0] == '>' || strings.Trim(body, "-=*_|: ") == "":
			joins = false
		case heading != body && strings.HasPrefix(heading, " "):
			found, joins = append(found, span{end - len(strings.TrimLeft(heading, " ")), end}), false
		case body[0] == '|':
			found, joins = append(found, span{end - len(body), end}), false
		case joins && continues(text[:found[len(found)-1].end], body):
			found[len(found)-1].end = end
		default:
			found, joins = append(found, span{end - len(body), end}), true
		}
	}
	return found, fence
}

// continues tells a wrapped line from the next of several short statements,
// such as "Build: OK" above "Tests: not run".
func continues(before, line string) bool {
	const wrapped = 50 // No one wraps prose at fewer columns.
	lastLine := len(before) - strings.LastIndexByte(before, '\n')
	return lastLine > wrapped || (line[0] >= 'a' && line[0] <= 'z') || line[0] == '`'
}

func afterListMarker(line string) string {
	rest := strings.TrimLeft(line, "0123456789")
	markers := []string{"- ", "* ", "+ ", "• "}
	if rest != line {
		markers = []string{". ", ") "}
	}
	for _, marker := range markers {
		if item, ok := strings.CutPrefix(rest, marker); ok {
			return strings.TrimLeft(item, " ")
		}
	}
	return line
}

func openingFence(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "" // An inline code span.
	}
	return line[:len(line)-len(info)]
}

package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/shell"
)

// Output adds what a command printed, without the paths in it: a path is not content.
func (s *Shown) Output(argv []string, output string) {
	steps, err := shell.Read(argv, "/")
	lists := slices.ContainsFunc(steps, listsPaths)
	if err == nil && !slices.ContainsFunc(steps, readsContent) {
		return
	}
	// What the line itself echoes is the agent's own word.
	echoed := map[string]bool{}
	for _, step := range steps {
		if len(step.Argv) > 0 && english.Among(path.Base(step.Argv[0]), "echo printf") {
			for word := range strings.FieldsSeq(strings.Join(step.Argv[1:], " ")) {
				echoed[word] = true
			}
		}
	}
	var content strings.Builder
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		if strings.Contains(line, "No such file") || strings.Contains(line, ": not found") || lists && listingLine(words) {
			continue
		}
		for _, word := range words {
			// grep and compilers put "path:line:" before content.
			if first, rest, _ := strings.Cut(word, ":"); isPath(strings.Trim(first, `"'(),`)) {
				word = rest
			}
			if !echoed[word] {
				content.WriteString(word + " ")
			}
		}
	}
	s.Content(content.String())
}

func listingLine(words []string) bool {
	if len(words) <= 1 {
		return true
	}
	mode := len(words[0]) >= 10 && strings.Trim(words[0], "-dlrwxstST+.") == ""
	return mode || len(words) == 2 && len(words[0]) <= 2 || strings.ContainsAny(words[0], "├└│")
}

func isPath(word string) bool {
	const extensions = ".c .h .cc .cpp .hpp .go .py .pyc .rs .js .ts .java .sh .md .txt .toml .json .yaml .yml .xml .mk .o .so .bb .mod .lock .cfg .rst .html"
	return english.Among(path.Ext(word), extensions) || strings.Contains(strings.Trim(word, "/*"), "/") && !strings.ContainsAny(word, "=;()")
}

func listsPaths(step shell.Step) bool {
	if len(step.Argv) == 0 {
		return false
	}
	has := func(options string) bool {
		return slices.ContainsFunc(step.Argv[1:], func(arg string) bool { return english.Among(arg, options) })
	}
	switch path.Base(step.Argv[0]) {
	case "ls", "dir", "tree", "fd", "locate", "du", "stat", "file", "wc", "realpath", "basename", "dirname", "which", "pwd":
		return true
	case "find":
		return !has("-exec -execdir") || has("-l")
	case "git":
		return has("ls-files ls-tree status --name-only --name-status --stat -l")
	case "grep", "egrep", "fgrep", "rg", "ag":
		return has("--files --files-with-matches --files-without-match --count") || slices.ContainsFunc(step.Argv[1:], func(arg string) bool {
			return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg, "lLc")
		})
	}
	return false
}

// readsContent is false for a command that prints paths or its own arguments, and for a filter that is given no file.
func readsContent(step shell.Step) bool {
	if len(step.Argv) == 0 {
		return false
	}
	operands := 0
	for _, arg := range step.Argv[1:] {
		if strings.Trim(arg, "0123456789") != "" && arg[0] != '-' {
			operands++
		}
	}
	switch program := path.Base(step.Argv[0]); {
	case listsPaths(step) || english.Among(program, "echo printf cd true : tr"):
		return false
	case english.Among(program, "head tail sort uniq cut column"):
		return operands > 0
	}
	return true
}

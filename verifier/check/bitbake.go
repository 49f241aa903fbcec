package check

import (
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// readBitBake tells a build of recipes from one task of theirs, and from a query.
func readBitBake(program string, args []string) []meaning {
	const queries = "--dry-run --environment --graphviz --parse-only --show-versions --dump-signatures --version --help"
	m := meaning{kind: receipt.CheckBuild, scope: whole, words: []string{program}}
	task, recipes := "build", 0
	for i := 0; i < len(args); i++ {
		arg := args[i]
		flag, value, _ := strings.Cut(arg, "=")
		letters := strings.TrimLeft(strings.TrimPrefix(arg, "-"), "kfvqD")
		switch {
		case !strings.HasPrefix(arg, "-"):
			if recipes++; strings.Contains(arg, ":do_") {
				m.scope = part
			}
			m.words = append(m.words, arg)
		case letters == "" || listed("--continue --force --verbose --quiet", arg):
		case listed(queries, flag) || strings.ContainsAny(letters[:1], "negpsSh"):
			m.doubt, m.words = DryRun, append(m.words, arg)
		case (letters == "c" || arg == "--cmd") && i+1 < len(args):
			i++
			task = args[i]
		case flag == "--cmd":
			task = value
		case letters[0] == 'c':
			task = letters[1:]
		default:
			m.scope, m.words = part, append(m.words, arg)
		}
	}
	switch task = strings.TrimPrefix(task, "do_"); {
	case listed("build compile", task):
	case listed("clean cleanall cleansstate", task):
		m.kind, m.words = receipt.CheckClean, append(m.words, "-c", task)
	default:
		m.scope, m.words = part, append(m.words, "-c", task)
	}
	if recipes == 0 {
		m.scope = part
	}
	return []meaning{m}
}

package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stateful are the builtins that can end the shell or change what a later command means.
var stateful = []string{
	".", "alias", "break", "builtin", "continue", "declare", "enable", "eval", "exec", "exit", "export", "getopts",
	"hash", "kill", "let", "local", "logout", "mapfile", "popd", "pushd", "read", "readarray", "readonly", "return",
	"shopt", "source", "trap", "typeset", "unalias", "unset", "set", "cd", "command",
}

func (r *reader) call(call *syntax.CallExpr, p position, s *state) {
	var step Step
	for _, assign := range call.Assigns {
		step.Env = append(step.Env, r.assignment(assign, p, s))
	}
	for i, word := range call.Args {
		text, kind := r.word(word, p, s)
		if i == 0 && kind != literal {
			r.add(Step{}, p, s)
			return
		}
		step.Argv, step.Dynamic = append(step.Argv, text), step.Dynamic || kind != literal
	}
	switch {
	case len(step.Argv) == 0:
		r.add(Step{}, p, s)
	case step.Argv[0] == "cd":
		r.changeFolder(step, p, s)
	case step.Argv[0] == "set" && p.runs && !step.Dynamic && s.setOptions(step.Argv[1:]):
		// A POSIX shell may refuse pipefail, and then exits at once.
		if s.posix && slices.Contains(step.Argv, "pipefail") {
			p.blamed = s.exit.blamed
			r.add(step, p, s)
		} else {
			r.add(Step{Argv: []string{"true"}}, p, s)
		}
	case step.Argv[0] == "exec" && len(step.Argv) > 1 && !strings.HasPrefix(step.Argv[1], "-"):
		step.Argv = step.Argv[1:]
		r.command(step, exiting(p, s), s)
		r.add(Step{}, p.ignored(Branch), s)
	case slices.Contains(stateful, step.Argv[0]) || (step.Argv[0] == "printf" && slices.Contains(step.Argv, "-v")):
		r.add(Step{}, p, s)
	default:
		r.command(step, p, s)
	}
}

func (r *reader) changeFolder(step Step, p position, s *state) {
	target := ""
	if len(step.Argv) == 2 && !step.Dynamic {
		target = Resolve(s.dir, step.Argv[1])
	}
	if target != "" && target == s.dir && !strings.Contains(step.Argv[1], "..") {
		r.add(Step{Argv: []string{"true"}}, p, s)
		return
	}
	r.add(step, p, s)
	// Unless the line proves that cd succeeded, later commands may have run in either folder.
	if s.dir = target; p.doubt != "" {
		s.dir = ""
	}
}

// declaration follows `export NAME=VALUE`.
func (r *reader) declaration(decl *syntax.DeclClause, p position, s *state) {
	if decl.Variant.Value != "export" || slices.ContainsFunc(decl.Args, func(a *syntax.Assign) bool { return a.Naked }) {
		r.opaque(decl, p, s)
		return
	}
	for _, assign := range decl.Args {
		s.env = bounded(s.env, r.assignment(assign, p, s), "=")
	}
	r.add(Step{Argv: []string{"true"}}, p, s)
}

func (r *reader) assignment(assign *syntax.Assign, p position, s *state) string {
	if assign.Name == nil || assign.Index != nil || assign.Array != nil {
		r.opaque(assign, p.ignored(Ignored), s)
		return "="
	}
	value := ""
	if assign.Value != nil {
		value, _ = r.word(assign.Value, p, s)
	}
	return assign.Name.Value + "=" + value
}

// redirect returns the file that a redirection writes, if it writes one.
func (r *reader) redirect(redirect *syntax.Redirect, p position, s *state) (string, bool) {
	if redirect.Hdoc != nil {
		r.word(redirect.Hdoc, p, s)
	}
	target, _ := r.word(redirect.Word, p, s)
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return "", false
	}
	descriptor := redirect.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == ""
	return target, !descriptor && !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target)
}

// word expands a word, and adds the commands that its expansion would run.
func (r *reader) word(word *syntax.Word, p position, s *state) (string, wordKind) {
	text, kind := expand(word)
	if kind == computed {
		r.opaque(word, p.ignored(Ignored), s)
	}
	return text, kind
}

// bounded returns a copy of list with item added. Past a few dozen, the earlier
// items give way to overflow, which must be one that no check accepts.
func bounded(list []string, item, overflow string) []string {
	const limit = 64
	if len(list) >= limit {
		list = []string{overflow}
	}
	return append(slices.Clip(list), item)
}

// setOptions applies the arguments of `set`, and reports whether it understood them all.
func (s *state) setOptions(args []string) bool {
	for len(args) > 0 {
		flags := args[0]
		if args = args[1:]; len(flags) < 2 || (flags[0] != '-' && flags[0] != '+') {
			return false
		}
		for _, flag := range flags[1:] {
			name := string(flag)
			if flag == 'o' && len(args) > 0 {
				name, args = args[0], args[1:]
			}
			switch name {
			case "e", "errexit":
				s.errexit = flags[0] == '-'
			case "pipefail":
				s.pipefail = flags[0] == '-'
			case "u", "nounset", "x", "xtrace", "v", "verbose", "E":
			default:
				return false
			}
		}
	}
	return true
}

package verifier

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// gradePrograms grades what was started, and reports whether the budget sufficed.
func (g *grader) gradePrograms() bool {
	if g.Exec == nil {
		return true
	}
	for i, program := range g.Exec.Programs {
		if !g.spend(program.Path) {
			return false
		}
		named := func(pattern receipt.Glob) bool { return NamesProgram(g.Action, pattern, program) }
		r := ruling{Undeclared, "a program that --exec leaves out", flag("--exec", string(ProgramPattern(g.Action, program)))}
		if i == 0 || len(g.may.Exec) == 0 || slices.ContainsFunc(g.may.Exec, named) {
			r = permitted
		}
		g.recordMeeting(Effect{Kind: receipt.EffectExec, Target: program.Path, Content: program.Content, SeenBy: seenByExec}, r,
			func(target string) bool { return named(receipt.Glob(target)) })
		g.checkArrival(program, g.Effects[len(g.Effects)-1].Standing)
	}
	return true
}

// checkArrival doubts a call to start the program whose outcome EXEC did not
// see. It may have failed, or been turned to another file at the last moment.
func (g *grader) checkArrival(program receipt.Program, standing Standing) {
	switch {
	case program.Unconfirmed == 0 || standing == Undeclared:
	case standing == Expected && program.Starts == 0:
		g.gap(Finding{Code: CodeUnconfirmed, Rule: ruleExpectedHappens, Target: program.Path,
			Detail: "expected to be started; it was called, and was not seen loaded"})
	case len(g.may.Exec) > 0:
		g.gap(Finding{Code: CodeUnconfirmed, Rule: ruleNothingUndeclared, Target: program.Path,
			Detail: "called, and not seen loaded, so another program may have started in its place"})
	}
}

// IsFixed reports whether file lies where the command could not have put it.
func IsFixed(action *receipt.Action, file string) bool {
	holds := func(folder string) bool { return receipt.Within(file, folder) }
	writable := func(mount receipt.Mount) bool { return mount.Access != receipt.MountReadOnly && holds(mount.Path) }
	return action.Sandbox.IsReadOnly(file) && !holds(action.Root) && !holds(cmp.Or(action.GitFolder, action.Root)) &&
		!slices.ContainsFunc(action.Sandbox.Caches, holds) && !slices.ContainsFunc(action.Grants.Mounts, writable)
}

// NamesProgram reports whether a pattern of Declaration.Exec names the program.
// A bare name, or the name of a symlink, counts only in a folder that the
// command cannot write to: elsewhere it could give any program that name.
func NamesProgram(action *receipt.Action, pattern receipt.Glob, program receipt.Program) bool {
	if beneathRoot, ok := strings.CutPrefix(string(pattern), "./"); ok {
		relative, inRoot := strings.CutPrefix(program.Path, action.Root+"/")
		return inRoot && receipt.Glob(beneathRoot).Covers(receipt.Path(relative))
	}
	for i, file := range []string{program.Path, program.Invoked} {
		fixed := IsFixed(action, file)
		if absolute, ok := strings.CutPrefix(string(pattern), "/"); ok {
			if (i == 0 || fixed) && receipt.Glob(absolute).Covers(receipt.Path(strings.TrimPrefix(file, "/"))) {
				return true
			}
		} else if fixed && pattern.Matches(path.Base(file)) {
			return true
		}
	}
	return false
}

// ProgramPattern returns the plainest --exec pattern that names the program.
func ProgramPattern(action *receipt.Action, program receipt.Program) receipt.Glob {
	if relative, inRoot := strings.CutPrefix(program.Path, action.Root+"/"); inRoot {
		return "./" + receipt.LiteralGlob(receipt.Path(relative))
	}
	for _, file := range []string{program.Invoked, program.Path} {
		if name := receipt.LiteralGlob(receipt.Path(path.Base(file))); file != "" && NamesProgram(action, name, program) {
			return name
		}
	}
	return receipt.LiteralGlob(receipt.Path(program.Path))
}

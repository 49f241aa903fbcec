package turn

import (
	"fmt"
	"path"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
)

// JudgeAlone says what a run of a project's command showed, outside any turn.
func JudgeAlone(command *receipt.ProjectCommand, report *verifier.Report) Check {
	action := report.Action
	run := &Run{ID: report.ID, Report: report, pure: true}
	before, _ := report.Source()
	newHistory(before).follow(run)
	reading, err := check.NewProject(action.Root, receipt.ProjectCommands{*command}).Read(action.Command, action.Dir)
	run.unfair = impostor(report, reading.Programs)
	if err != nil || len(reading.Checks) == 0 {
		return Check{
			Check: check.Check{Kind: command.Kind, Origin: command.Origin, Command: command.Line},
			Run:   run, Result: Inconclusive, Why: "its command line cannot be read",
		}
	}
	return judge(reading.Checks[0], run)
}

// judge says what one check showed about the source that its run saw.
func judge(found check.Check, run *Run) Check {
	const notExecutable, notFound = 126, 127
	c := Check{Check: found, Run: run, Result: Inconclusive}
	outcome := &run.Report.Receipt.Outcome
	switch {
	case outcome.ExitCode == notExecutable || outcome.ExitCode == notFound || outcome.Ending == receipt.EndSandboxLost:
		c.Why = "it could not run: " + run.Report.Outcome.Detail
	case !outcome.Succeeded() && c.Blamed && !c.Own && !run.reachedCode():
		c.Why = "it could not run: it failed before it read any of the project's code"
	case !outcome.Succeeded() && c.Blamed:
		c.Result, c.Why = Failed, run.Report.Outcome.Detail
	case c.Hidden && run.output == receipt.OutputFails && (c.Own || run.reachedCode()):
		c.Result, c.Why = Failed, "its output reports a failure that the exit status hides"
	case c.Doubt != "":
		c.Why = string(c.Doubt)
	case run.output < c.Heard || (c.Kept != 0 && run.lines >= c.Kept):
		c.Why = "its status is lost in a pipeline without pipefail, and its output does not show that it passed"
	case !outcome.Succeeded():
		c.Why = "another part of its command line failed"
	case run.Report.Verdict.State() != verifier.Verified:
		c.Why = fmt.Sprintf("its receipt is %s (%s)", run.Report.Verdict, firstFinding(run.Report.Verdict))
	case run.unfair != "":
		c.Why = run.unfair
	case run.altered:
		c.Why = "the source changed while it ran"
	default:
		c.Result = Passed
	}
	return c
}

// reachedCode is false for a guess at a target or a tool that the project does not have.
func (run *Run) reachedCode() bool {
	return !run.Report.Counted(receipt.RoleInotify) || slices.ContainsFunc(run.Report.Effects, func(e verifier.Effect) bool {
		return e.Kind.OnFile() && !check.IsBuildFile(receipt.Path(e.Target))
	})
}

// unfairness names a setting, beyond the pinned policy, by which a run could have checked something else than the project.
func unfairness(run *Run, opening *receipt.Opening, programs []string) string {
	action := run.Report.Action
	for _, setting := range []struct {
		flag          string
		given, pinned receipt.Globs
	}{
		{"--hide", action.Declaration.Hide, opening.Declaration.Hide},
		{"--scratch", action.Declaration.Scratch, opening.Declaration.Scratch},
		{"the output pattern", action.Declaration.Outputs, opening.Declaration.Outputs},
	} {
		for _, glob := range setting.given {
			if !slices.Contains(setting.pinned, glob) {
				return fmt.Sprintf("it ran with %s %s, which the policy does not give", setting.flag, glob)
			}
		}
	}
	for _, name := range slices.Concat(action.Grants.Env, action.Grants.Secrets) {
		if !check.Cosmetic(name) && !slices.Contains(opening.Grants.Env, name) && !slices.Contains(opening.Grants.Secrets, name) {
			return fmt.Sprintf("it ran with the variable %s, which the policy does not give", name)
		}
	}
	for _, name := range opening.Grants.Env {
		if !slices.Contains(action.Grants.Env, name) {
			return fmt.Sprintf("it ran without the variable %s, which the policy gives", name)
		}
	}
	return impostor(run.Report, programs)
}

// impostor finds a system tool whose place was taken by a file in the root.
func impostor(report *verifier.Report, programs []string) string {
	if report.Exec == nil {
		return ""
	}
	for _, started := range report.Exec.Programs {
		for _, file := range []string{started.Path, started.Invoked} {
			name := path.Base(file)
			relied := name == report.Action.Command[0] || slices.Contains(programs, name)
			if relied && slices.Contains([]string{"sh", "bash", "make", "go", "cargo", "cmake", "ctest", "npm"}, name) && receipt.Within(file, report.Action.Root) {
				return fmt.Sprintf("the %s that ran is %s, a file in the project", name, file)
			}
		}
	}
	return ""
}

// discountEarlyTests voids a test that used files which the final epoch's first build then replaced.
func (r *Report) discountEarlyTests() {
	first := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Kind == receipt.CheckBuild && c.counts() })
	if first < 0 {
		return
	}
	build := r.Checks[first].Run
	rebuilt := map[string]bool{}
	for _, change := range build.Report.Tree.Changes {
		if change.Status == receipt.Modified && !change.IsFolder() {
			rebuilt[string(change.Path)] = true
		}
	}
	for i := range r.Checks[:first] {
		c := &r.Checks[i]
		if c.Kind != receipt.CheckTest || !c.counts() || c.Run == build {
			continue
		}
		made := map[string]bool{}
		for _, e := range c.Run.Report.Effects {
			made[e.Target] = made[e.Target] || e.Change != nil && e.Change.Status != receipt.Untouched
		}
		for _, e := range c.Run.Report.Effects {
			if e.Kind == receipt.EffectRead && rebuilt[e.Target] && !made[e.Target] {
				c.Result, c.Why = Inconclusive, fmt.Sprintf("it used %s, which was only built afterwards", e.Target)
			}
		}
	}
}

// discountLooseCompiles lets loose compiles count only if, between them, they read every changed file of code.
func (r *Report) discountLooseCompiles() {
	read := map[receipt.Path]bool{}
	var loose []*Check
	for i := range r.Checks {
		if c := &r.Checks[i]; c.Loose && c.counts() {
			if len(loose) == 0 || loose[len(loose)-1].Run != c.Run {
				for _, e := range c.Run.Report.Effects {
					read[receipt.Path(e.Target)] = true
				}
			}
			loose = append(loose, c)
		}
	}
	changed := r.ChangedPaths()
	covered := len(r.Turn.Changed) == r.Turn.ChangedCount && slices.ContainsFunc(changed, func(p receipt.Path) bool { return read[p] }) &&
		!slices.ContainsFunc(changed, func(p receipt.Path) bool { return check.IsCode(p) && !read[p] })
	for _, c := range loose {
		if !covered {
			c.Result, c.Why = Inconclusive, "it did not compile every file of code that changed"
		}
	}
}

func (c *Check) counts() bool { return c.Result == Passed && c.Run.Final }

package turn

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/check"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

// Runner starts checks.
type Runner struct {
	// Base is the request of each run, but for its command.
	Base enforcer.Request
	// Starting and Finished, if set, hear of each run.
	Starting func(purpose, line string)
	Finished func(*enforcer.Result)
	// Stopped, if set, returns why no further check should start.
	Stopped func() error
}

// Run runs a shell line in the sandbox, from the root.
func (r *Runner) Run(purpose, line string) (*enforcer.Result, error) {
	if r.Stopped != nil {
		if err := r.Stopped(); err != nil {
			return nil, err
		}
	}
	if r.Starting != nil {
		r.Starting(purpose, line)
	}
	request := r.Base
	request.Command = check.Argv(line)
	result, err := enforcer.Run(request)
	if result != nil && r.Finished != nil {
		r.Finished(result)
	}
	if err != nil {
		return nil, fmt.Errorf("run the %s: %w", purpose, err)
	}
	return result, nil
}

// checker runs what a turn still lacks.
type checker struct {
	*Turn
	runner Runner
	report *grade.Report
}

func (t *Turn) newChecker(runner Runner) (*checker, error) {
	timeout := cmp.Or(runner.Base.Settings.Timeout, t.Settings.Timeout)
	runner.Base.State, runner.Base.Project, runner.Base.Settings = t.state, t.Fixed, t.Settings
	runner.Base.Settings.Timeout = timeout
	report, err := t.Status(nil)
	return &checker{t, runner, report}, err
}

func (c *checker) run(purpose, line string) error {
	result, err := c.runner.Run(purpose, line)
	if err != nil {
		return err
	}
	// The answer was written before this output existed.
	if err := c.Trail().ShownRun(result.Report.ID, check.Argv(line), ""); err != nil {
		return err
	}
	c.report, err = c.Status(nil)
	return err
}

func (c *checker) runOwn(kind receipt.CheckKind, why string) error {
	command := c.report.Turn.Commands.Of(kind)
	return c.run(fmt.Sprintf("%s (%s%s)", kind, command.Origin, why), command.Line)
}

// complete runs the build and the test that are due, and then the bound checks.
// If one of them changes the source they all get one more round, on what it left.
func (c *checker) complete() error {
	for range 2 {
		epoch := c.report.Epoch
		for _, kind := range []receipt.CheckKind{receipt.CheckBuild, receipt.CheckTest} {
			if c.report.Changed && c.report.Due(kind) {
				if err := c.runOwn(kind, ""); err != nil {
					return err
				}
			}
		}
		if err := c.rebuildUnread(); err != nil {
			return err
		}
		for _, line := range c.Opening.BoundChecks {
			if !c.report.Ran(line) {
				if err := c.run("bound check", line); err != nil {
					return err
				}
			}
		}
		if c.report.Epoch == epoch {
			break
		}
	}
	return nil
}

// rebuildUnread dates the changed files that no check read as of now, and checks
// again. make skips a file that is older than its target, whatever it holds.
func (c *checker) rebuildUnread() error {
	unread := c.report.Unread()
	own := slices.DeleteFunc([]receipt.CheckKind{receipt.CheckBuild, receipt.CheckTest}, func(kind receipt.CheckKind) bool {
		return c.report.Turn.Commands.Of(kind) == nil
	})
	if len(unread) == 0 || slices.ContainsFunc(own, func(kind receipt.CheckKind) bool { return !c.report.Shown(kind) }) || len(own) == 0 {
		return nil
	}
	root, err := os.OpenRoot(c.Opening.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range unread {
		if err := root.Chtimes(string(file.Path), time.Time{}, time.Now()); err != nil {
			return fmt.Errorf("no check read %s, and it cannot be touched to make them: %w", file.Path, err)
		}
	}
	what := fmt.Sprintf("%s that no check read, such as %s", text.Count(len(unread), "changed file"), text.Line(string(unread[0].Path)))
	if err := c.Trail().Decided("touch", what); err != nil {
		return err
	}
	for _, kind := range own {
		if err := c.runOwn(kind, "; again, after touching "+what); err != nil {
			return err
		}
	}
	return nil
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer/probe"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/receipt/text"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

type checkCall struct {
	host       turns.Host
	project    project.Options
	settings   policy.Settings
	receipts   string
	json, list bool
}

type checkedJSON struct {
	Verdict grade.State       `json:"verdict"`
	Checks  []grade.CheckJSON `json:"checks"`
}

func newCheckCommand() *cobra.Command {
	var c checkCall
	cmd := &cobra.Command{
		Use: "check", Short: "Run the project's build and tests in the sandbox", Args: cobra.NoArgs,
		Long: `Run the project's build and then its tests, each in the sandbox and with a receipt. The commands
are those under [project] in bailiff.toml, else those of a CMake, make, cargo, go, npm or Python project.

Exit status: 0 all passed and verified, 1 otherwise, 2 wrong call or no commands.`,
		Example: "  bailiff check\n  bailiff check --list\n  bailiff check --net :go --receipts /tmp/receipts",
		RunE:    func(*cobra.Command, []string) error { return c.run() },
	}
	cmd.Flags().BoolVar(&c.list, "list", false, "print the commands, and run nothing")
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object; the commands' output goes to standard error")
	cmd.Flags().StringVar(&c.receipts, "receipts", "", "also write build.receipt and test.receipt to `FOLDER`")
	runflags.Project(cmd, &c.project)
	runflags.Settings(cmd, &c.settings)
	c.host.AddRunFlags(cmd)
	cmd.Flags().SortFlags = false
	return cmd
}

func (c *checkCall) run() error {
	folder, err := turns.OpenState()
	if err != nil {
		return err
	}
	c.project.State = string(folder)
	p, err := project.Open(c.project)
	if err != nil {
		return err
	}
	plan, err := p.Resolve(project.Request{Settings: c.settings})
	if err != nil {
		return err
	}
	files, err := source.Files(p.Root, plan.Declaration.Outputs)
	if err != nil {
		return err
	}
	commands, err := probe.Commands(p.Root, files, &p.Policy.Project)
	switch {
	case err != nil:
		return err
	case c.list && c.json:
		return cli.PrintJSON(os.Stdout, struct {
			Commands []grade.CommandJSON `json:"commands"`
		}{turns.CommandsJSON(commands)})
	case c.list:
		printCommands(commands)
		return nil
	}
	if commands = slices.DeleteFunc(commands, func(c receipt.ProjectCommand) bool { return c.Kind == receipt.CheckClean }); len(commands) == 0 {
		return errors.New(noCommands)
	}
	runner, err := c.runner(folder, p)
	if err != nil {
		return err
	}
	runner.Base.Settings = turn.SettingsFromRoot(c.settings, plan)
	return c.runAll(&runner, commands)
}

func (c *checkCall) runner(folder state.Folder, p *project.Project) (turn.Runner, error) {
	out := os.Stdout
	if c.json {
		out = os.Stderr
	}
	runner, err := newRunner(&c.host, folder, out)
	if err == nil {
		runner.Base.Project, err = turn.FixPolicy(folder, p)
	}
	return runner, err
}

func (c *checkCall) runAll(runner *turn.Runner, commands receipt.ProjectCommands) error {
	checked := checkedJSON{Verdict: grade.Verified}
	sealed := map[string][]byte{}
	for i := range commands {
		command := &commands[i]
		result, err := runner.Run(fmt.Sprintf("%s (%s)", command.Kind, command.Origin), command.Line)
		if err != nil {
			return err
		}
		judged := grade.JudgeAlone(command, result.Report)
		if checked.Checks = append(checked.Checks, judged.JSON()); judged.Result != grade.Passed {
			checked.Verdict = grade.Unverified
		}
		sealed[filepath.Join(c.receipts, string(command.Kind)+".receipt")] = result.Sealed
	}
	err := c.print(checked)
	// Not earlier: in the root, one check's receipt would be source to the next.
	for file, content := range sealed {
		if c.receipts != "" {
			err = errors.Join(err, os.MkdirAll(c.receipts, 0o777), writeCopy(file, content))
		}
	}
	if err == nil && checked.Verdict != grade.Verified {
		return cli.Exit(notShown)
	}
	return err
}

func (c *checkCall) print(checked checkedJSON) error {
	if c.json {
		return cli.PrintJSON(os.Stdout, checked)
	}
	colour := cli.Green
	if checked.Verdict != grade.Verified {
		colour = cli.Red
	}
	fmt.Fprintln(os.Stderr, "bailiff:", cli.NewPainter(os.Stderr).Paint(colour, string(checked.Verdict)))
	for _, check := range checked.Checks {
		result := string(check.Result)
		if check.Why != "" {
			result += ": " + check.Why
		}
		fmt.Fprintf(os.Stderr, "  %-10s %s  (%s, run %s)\n", check.Kind, text.Line(text.Clip(result, 400)), check.Origin, check.Run)
	}
	return nil
}

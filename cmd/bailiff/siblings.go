package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/sibling"
)

// delegation is a subcommand that another program carries out, because the
// libraries it needs would slow the start of every run.
type delegation struct{ name, program, short string }

const verifyProgram = "bailiff-verify"

var delegations = []delegation{
	{"verify", verifyProgram, "Grade receipts against your own keys"},
	{"report", "bailiff-report", "Write receipts as one HTML page"},
	{"export", "bailiff-report", "Turn a receipt into an in-toto attestation"},
	{"init", "bailiff-setup", "Write a bailiff.toml for this project"},
	{"doctor", "bailiff-setup", "Check that this machine can run the sandbox"},
	{"check", "bailiff-turn", "Run the project's build and tests in the sandbox"},
	{"turn", "bailiff-turn", "Judge what an agent's work was shown to do"},
	{"standard", "bailiff-turn", "Search and read the standard bound to the project"},
	{"mcp", "bailiff-mcp", "Serve runs and turns to an agent over MCP"},
	{"spec", "bailiff-conform", "Lint and compile a spec, or turn receipts into traces"},
	{"conform", "bailiff-conform", "Classify recorded traces against a spec"},
	{"corpus", "bailiff-corpus", "Replay the corpus on this kernel"},
	{"log", "bailiff-log", "Keep receipts in a transparency log"},
	{"sensors", "bailiff-sensors", "Run the sensors under an operator's account"},
}

func delegatedCommands() []*cobra.Command {
	var delegated []*cobra.Command
	for _, d := range delegations {
		command := &cobra.Command{
			Use: d.name, Short: d.short, DisableFlagParsing: true,
			RunE: func(_ *cobra.Command, args []string) error { return d.become(nil, args) },
			ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				cobra.CompErrorln(d.become(os.Args[1:2], append(args, typed)).Error())
				return nil, cobra.ShellCompDirectiveError
			},
		}
		command.SetHelpFunc(func(*cobra.Command, []string) { command.PrintErrln(d.become(nil, []string{"--help"})) })
		delegated = append(delegated, command)
	}
	return delegated
}

// become replaces this process with the sibling, and returns only if it cannot.
func (d delegation) become(before, args []string) error {
	path, err := sibling.Path(d.program)
	if err != nil {
		return err
	}
	if d.program != verifyProgram {
		before = append(slices.Clone(before), d.name)
	}
	return fmt.Errorf("start %s: %w", path, syscall.Exec(path, slices.Concat([]string{path}, before, args), os.Environ()))
}

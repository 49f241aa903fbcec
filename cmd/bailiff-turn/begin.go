package main

import (
	"encoding/hex"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

const maxChallenge = 64

func newBeginCommand() *cobra.Command {
	var beginning turn.Beginning
	var nonce string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "begin", Short: "Pin the source and the policy, and open a turn", Args: cobra.NoArgs,
		Long: `Pin the source and the policy, and open a turn. Call it before the first edit.
Settings such as --net and --env are for the checks that bailiff runs at the end.`,
		Example: "  bailiff turn begin\n  bailiff turn begin --request /tmp/request.md --net :go --timeout 10m",
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := turns.OpenState()
			if err != nil {
				return err
			}
			if beginning.Challenge, err = hex.DecodeString(nonce); err != nil || len(beginning.Challenge) > maxChallenge {
				return fmt.Errorf("--nonce takes pairs of hex digits, at most %d", maxChallenge)
			}
			if beginning.Request, err = readText(cmd, "request"); err != nil {
				return err
			}
			begun, err := turn.Begin(folder, beginning)
			if err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(os.Stdout, turns.NewBegunJSON(&begun.Opening))
			}
			fmt.Printf("%s is open in %s\n", begun.Opening.ID(), text.Line(begun.Opening.Root))
			printCommands(begun.Opening.Commands)
			return nil
		},
	}
	cmd.Flags().String("request", "", "keep what the agent was asked, from `FILE` (- for standard input)")
	cmd.Flags().StringVar(&nonce, "nonce", "", "bind the turn to its reader's challenge, in `HEX`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	runflags.Project(cmd, &beginning.Project)
	runflags.Settings(cmd, &beginning.Settings)
	cmd.Flags().SortFlags = false
	return cmd
}

func printCommands(commands receipt.ProjectCommands) {
	for _, command := range commands {
		fmt.Printf("  %-10s %s  (%s)\n", command.Kind, text.Line(text.Clip(command.Line, 200)), command.Origin)
	}
	if commands.Of(receipt.CheckBuild) == nil && commands.Of(receipt.CheckTest) == nil {
		fmt.Println("  " + noCommands)
	}
}

const noCommands = "no build or test command was found; declare `build` or `test` under [project] in bailiff.toml"

// readText returns the text in the file that a flag names, or "" without the flag.
func readText(cmd *cobra.Command, flag string) (content string, err error) {
	switch given := cmd.Flag(flag); {
	case !given.Changed:
	case given.Value.String() == "-":
		content, err = text.Read(os.Stdin, turn.MaxText)
	default:
		content, err = text.ReadFile(given.Value.String(), turn.MaxText)
	}
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flag, err)
	}
	return content, nil
}

func newAbandonCommand() *cobra.Command {
	var options project.Options
	cmd := &cobra.Command{
		Use: "abandon", Short: "Close the open turn without a verdict", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			folder, err := turns.OpenState()
			if err != nil {
				return err
			}
			p, err := project.Locate(options)
			if err != nil {
				return err
			}
			id, err := turn.Abandon(folder, p.Root)
			if err == nil {
				fmt.Printf("%s was abandoned; the tree is as it was left\n", id)
			}
			return err
		},
	}
	runflags.Root(cmd, &options)
	return cmd
}

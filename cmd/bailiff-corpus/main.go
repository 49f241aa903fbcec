// Command bailiff-corpus carries out `bailiff corpus`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/sibling"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/harness/fault"
	"github.com/bailiff/bailiff/harness/replay"
	"github.com/bailiff/bailiff/receipt/text"
)

func main() {
	fault.PlayPart()
	cli.Main(cli.Group("bailiff", "Run untrusted builds in a sandbox, and prove what they did",
		cli.Group("corpus", "Replay the corpus on this kernel", newReplayCommand(), newListCommand(), newBlindSpotsCommand())))
}

// selection is the cases that a command is about.
type selection struct{ folders []string }

func (s *selection) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.folders, "cases", nil, "add the *.toml cases in `FOLDER`; their scripts run on this machine as you")
	_ = cmd.MarkFlagDirname("cases")
}

func (s *selection) load(names []string) ([]replay.Case, error) {
	cases, err := replay.Load(s.folders...)
	if err != nil {
		return nil, err
	}
	return replay.Select(cases, names)
}

func play(cases []replay.Case, options replay.Options) ([]replay.Result, error) {
	// The cases leave entries that their owner cannot otherwise remove.
	if err := privilege.Acquire(); err != nil {
		return nil, err
	}
	var errBailiff, errHarness error
	options.Bailiff, errBailiff = sibling.Path("bailiff")
	options.Harness, errHarness = os.Executable()
	if err := errors.Join(errBailiff, errHarness); err != nil {
		return nil, err
	}
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return replay.Run(ctx, cases, options)
}

func newListCommand() *cobra.Command {
	var chosen selection
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list [ID|FAMILY...]", Short: "List the cases and the verdicts that they expect",
		RunE: func(cmd *cobra.Command, names []string) error {
			cases, err := chosen.load(names)
			if err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), listingOf(cases))
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, c := range cases {
				fmt.Fprintf(table, "%s\t%s\t%s\n", c.ID, c.Expect.Verdict, text.Line(c.Title))
			}
			return table.Flush()
		},
	}
	chosen.addFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newBlindSpotsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "blind-spots", Short: "Measure what each file sensor sees and misses, and print it as a Markdown table", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cases, err := replay.Load()
			if err != nil {
				return err
			}
			results, err := play(replay.Measuring(cases), replay.Options{})
			if err != nil {
				return err
			}
			fmt.Fprint(cmd.OutOrStdout(), replay.BlindSpots(results))
			return exitStatus(results)
		},
	}
}

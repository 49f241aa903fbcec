package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

func init() { register(newPassportCommand) }

func newPassportCommand() *cobra.Command {
	return cli.Group("passport", "List the project's tools, and reinstate one that is refused", newPassportListCommand(), newReinstateCommand())
}

// openUntrustedProject is for commands that run nothing under the policy.
func openUntrustedProject(options project.Options) (state.Folder, *project.Project, error) {
	folder, err := state.Open()
	if err != nil {
		return "", nil, err
	}
	options.State = string(folder)
	p, err := project.OpenUntrusted(options)
	return folder, p, err
}

func newPassportListCommand() *cobra.Command {
	var options project.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "Show each tool's state and, with --json, its signed history", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, p, err := openUntrustedProject(options)
			if err != nil {
				return err
			}
			list, err := passport.List(folder, p)
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), passportsJSON(list))
			case len(list) == 0:
				cli.Notef("%s has no tools; add [tool.NAME] with a command to bailiff.toml", p.Root)
				return nil
			}
			return printPassports(cmd.OutOrStdout(), list)
		},
	}
	runflags.Project(cmd, &options)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON list")
	return cmd
}

func printPassports(out io.Writer, list []passport.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tSTATE\tCOMMAND")
	for _, status := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(status.Tool), status.State, text.Line(text.ShellCommand(status.Command)))
		if status.Detail != "" {
			fmt.Fprintf(table, "\t\t(%s)\n", text.Line(status.Detail))
		}
	}
	return table.Flush()
}

type passportJSON struct {
	Name    string               `json:"name"`
	State   passport.State       `json:"state"`
	Detail  string               `json:"detail"`
	Command []string             `json:"command"`
	Records []passportRecordJSON `json:"records"`
}

type passportRecordJSON struct {
	Event      receipt.PassportEvent `json:"event"`
	Time       time.Time             `json:"time"`
	Executable receipt.Digest        `json:"executable"`
	Run        receipt.RunID         `json:"run,omitempty"`
	Receipt    receipt.Digest        `json:"receipt,omitzero"`
	Reason     string                `json:"reason,omitempty"`
}

func passportsJSON(list []passport.Status) []passportJSON {
	all := []passportJSON{}
	for _, status := range list {
		one := passportJSON{status.Tool, status.State, status.Detail, append([]string{}, status.Command...), []passportRecordJSON{}}
		for _, r := range status.Records {
			one.Records = append(one.Records, passportRecordJSON{r.Event, r.Time.UTC(), r.Binding.Executable, r.Run, r.Receipt, r.Reason})
		}
		all = append(all, one)
	}
	return all
}

func newReinstateCommand() *cobra.Command {
	var options project.Options
	var reason string
	cmd := &cobra.Command{
		Use: "reinstate NAME --reason TEXT", Short: "Admit a suspended or changed tool again, as it now is", Args: cobra.ExactArgs(1),
		Example: `  bailiff passport reinstate fmt --reason "upgraded to 1.4"`,
		RunE: func(_ *cobra.Command, args []string) error {
			folder, p, err := openUntrustedProject(options)
			if err != nil {
				return err
			}
			switch was, err := passport.Reinstate(folder, p, args[0], reason); {
			case err != nil:
				return err
			case was == passport.Active || was == passport.Unused:
				cli.Notef("the passport %s is %s, so there is nothing to reinstate", args[0], was)
			default:
				cli.Notef("reinstated the passport %s, which was %s", args[0], was)
			}
			return nil
		},
	}
	runflags.Project(cmd, &options)
	cmd.Flags().StringVar(&reason, "reason", "", "why the tool may run again, as `TEXT` for the signed record")
	return cmd
}

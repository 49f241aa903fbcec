package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/sibling"
	"github.com/bailiff/bailiff/enforcer/doctor"
	"github.com/bailiff/bailiff/receipt/text"
)

func init() { register(newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	var asJSON, profile bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can run the sandbox",
		Long: `Makes real runs in a scratch project, and names the cause and the fix for
each that goes wrong. It changes no setting and keeps no receipt.

The exit status is 0 if commands can run, even without some feature, and 1 if not.`,
		Example: `  bailiff doctor
  bailiff doctor --apparmor-profile | sudo tee /etc/apparmor.d/bailiff`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := sibling.Path("bailiff")
			if err != nil {
				return cli.Fail(1, err)
			}
			if !profile {
				return examine(cmd.OutOrStdout(), program, asJSON)
			}
			content, err := doctor.AppArmorProfile(filepath.Dir(program))
			fmt.Fprint(cmd.OutOrStdout(), content)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	cmd.Flags().BoolVar(&profile, "apparmor-profile", false, "print the AppArmor profile for this installation, and check nothing")
	cmd.MarkFlagsMutuallyExclusive("json", "apparmor-profile")
	return cmd
}

func examine(out io.Writer, program string, asJSON bool) error {
	report := struct {
		Ready  bool           `json:"ready"`
		Checks []doctor.Check `json:"checks"`
	}{Ready: true}
	for check := range doctor.Examine(program) {
		check.Causes = append([]doctor.Cause{}, check.Causes...)
		report.Ready, report.Checks = report.Ready && check.Status != doctor.Failed, append(report.Checks, check)
		if !asJSON {
			printCheck(out, check)
		}
	}
	if asJSON {
		if err := cli.PrintJSON(out, report); err != nil {
			return err
		}
	}
	if !report.Ready {
		return cli.Exit(1)
	}
	return nil
}

func printCheck(out io.Writer, check doctor.Check) {
	colour := map[doctor.Status]cli.Colour{doctor.OK: cli.Green, doctor.Limited: cli.Yellow, doctor.Failed: cli.Red, doctor.NotTried: cli.Dim}[check.Status]
	detail := check.Detail
	for _, cause := range check.Causes {
		detail += "\ncause: " + cause.Cause + "\n  fix: " + cause.Fix
	}
	const column = 10
	fmt.Fprintf(out, "%s%-*s%s\n", cli.NewPainter(os.Stdout).Paint(colour, fmt.Sprintf("%-*s", column, check.Status)), column, check.Name,
		strings.ReplaceAll(text.Block(detail), "\n", "\n"+strings.Repeat(" ", 2*column)))
}

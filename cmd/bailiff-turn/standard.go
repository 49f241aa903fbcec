package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer/norms"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/standard"
)

func newStandardCommand() *cobra.Command {
	group := cli.Group("standard", "Search and read the standard bound to the project", newSearchCommand(), newProvisionCommand(), newListCommand(), newAdviseCommand())
	group.Long = `Read the document that [standard] in bailiff.toml binds. In an open turn, what is shown is
recorded, and the turn's answer is held to it.`
	group.Example = "  bailiff standard search pad characters\n  bailiff standard show 3.2"
	return group
}

// withStandard gives a command the flags that find the standard, and runs use on it.
func withStandard(cmd *cobra.Command, use func(bound *norms.Standard, args []string) error) *cobra.Command {
	var options project.Options
	runflags.Project(cmd, &options)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		folder, err := turns.OpenState()
		if err != nil {
			return err
		}
		bound, err := norms.Find(folder, options)
		if err != nil {
			return err
		}
		return use(bound, args)
	}
	return cmd
}

// reporting is withStandard for a command that takes --json.
func reporting(cmd *cobra.Command, use func(bound *norms.Standard, args []string, asJSON bool) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	return withStandard(cmd, func(bound *norms.Standard, args []string) error { return use(bound, args, *asJSON) })
}

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search WORD...", Short: "Print the paragraphs that match best", Args: cobra.MinimumNArgs(1),
		Example: "  bailiff standard search line feeds",
	}
	limit := cmd.Flags().Int("limit", norms.DefaultHits, "print at most `N` paragraphs")
	return reporting(cmd, func(bound *norms.Standard, args []string, asJSON bool) error {
		excerpt, err := bound.Search(strings.Join(args, " "), *limit)
		if err != nil {
			return err
		}
		if excerpt.Text == "" {
			cli.Notef("no paragraph has any of these words; `bailiff standard list` names every provision")
		}
		return printExcerpt(excerpt, asJSON, "add words, or raise --limit")
	})
}

func newProvisionCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "show PROVISION|SECTION", Short: "Print a provision, or a section with its subsections", Args: cobra.MinimumNArgs(1),
		Example: "  bailiff standard show Rule 4.2-1\n  bailiff standard show 4.2",
	}, func(bound *norms.Standard, args []string, asJSON bool) error {
		excerpt, err := bound.Show(strings.Join(args, " "))
		if err != nil {
			return err
		}
		return printExcerpt(excerpt, asJSON, "show a subsection or a provision")
	})
}

func printExcerpt(excerpt *standard.Excerpt, asJSON bool, remedy string) error {
	if asJSON {
		return cli.PrintJSON(os.Stdout, excerpt)
	}
	_, err := fmt.Print(text.Block(excerpt.Text))
	if excerpt.Omitted > 0 {
		cli.Notef("%s left out; %s", text.Count(excerpt.Omitted, "more paragraph"), remedy)
	}
	return err
}

func newListCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "list", Short: "Print the standard's digest, and the id and force of each provision", Args: cobra.NoArgs,
	}, func(bound *norms.Standard, _ []string, asJSON bool) error {
		outline := bound.Outline()
		if asJSON {
			return cli.PrintJSON(os.Stdout, outline)
		}
		out := bufio.NewWriter(os.Stdout)
		fmt.Fprintf(out, "%s, %s\nsha256 = %q\n", text.Line(outline.Name), text.Count(len(outline.Provisions), "provision"), outline.Content)
		for _, p := range outline.Provisions {
			fmt.Fprintf(out, "%-6s  %-28s  line %d\n", p.Force, text.Line(p.ID), p.Line)
		}
		return out.Flush()
	})
}

func newAdviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "advise PROVISION OPINION", Short: "Record an opinion of a provision in the open turn; it decides nothing", Args: cobra.ExactArgs(2),
		Example: `  bailiff standard advise --by review "Rule 4.3-1" "probably met: the timer fires at 40 ms"`,
	}
	by := cmd.Flags().String("by", "the agent", "`WHO` holds the opinion")
	return withStandard(cmd, func(bound *norms.Standard, args []string) error { return bound.Advise(args[0], *by, args[1]) })
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/conform"
)

func artifactPath(spec string) string { return spec + ".compiled.json" }

func lintCommand() *cobra.Command {
	return specCommand(&cobra.Command{
		Use:   "lint SPEC",
		Short: "Find the defects in a spec",
		Long: `Finds bad references, unreachable states, overlapping transitions and
expressions that do not compile. Exits 0 if the spec is clean and 1 if not.`,
		Example: "  bailiff spec lint agent.toml",
	}, false)
}

func compileCommand() *cobra.Command {
	return specCommand(&cobra.Command{
		Use:   "compile SPEC",
		Short: "Lint a spec and write the artifact that conform needs",
		Long: `Lints the spec and, if it is clean, writes SPEC.compiled.json, which is tied
to the spec's digest. Exits 0 if it wrote the artifact and 1 if the spec has defects.`,
		Example: "  bailiff spec compile agent.toml",
	}, true)
}

type lintReport struct {
	Spec     string            `json:"spec"`
	Clean    bool              `json:"clean"`
	Findings []conform.Finding `json:"findings"`
	Artifact string            `json:"artifact,omitempty"`
	*conform.Summary
}

func specCommand(cmd *cobra.Command, writeArtifact bool) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, findings, err := readSpec(args[0])
		if err != nil {
			return err
		}
		report := lintReport{Spec: args[0], Clean: spec != nil, Findings: append([]conform.Finding{}, findings...)}
		if report.Clean {
			report.Summary = new(spec.Summary())
		}
		if report.Clean && writeArtifact {
			report.Artifact = artifactPath(args[0])
			if err := os.WriteFile(report.Artifact, []byte(spec.Artifact()), 0o666); err != nil {
				return err
			}
		}
		if *asJSON {
			err = cli.PrintJSON(cmd.OutOrStdout(), report)
		} else {
			_, err = io.WriteString(cmd.OutOrStdout(), text.Block(report.String()))
		}
		if err == nil && !report.Clean {
			return cli.Exit(1)
		}
		return err
	}
	return cmd
}

func readSpec(path string) (*conform.Spec, []conform.Finding, error) {
	source, err := text.ReadFile(path, conform.MaxSpecBytes)
	if err != nil {
		return nil, nil, err
	}
	spec, findings := conform.Compile(source)
	return spec, findings, nil
}

func (r lintReport) String() string {
	var out strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s:%d: %s [%s]\n    %s\n", r.Spec, f.Line, f.Message, f.Code, f.Hint)
	}
	if r.Clean {
		fmt.Fprintf(&out, "%s is clean: %s, %s, %s\n", r.Spec,
			text.Count(r.States, "state"), text.Count(r.Transitions, "transition"), text.Count(r.Claims, "claim"))
		if len(r.Unchecked) > 0 {
			fmt.Fprintf(&out, "not CEL, so never checked: %s\n", strings.Join(r.Unchecked, ", "))
		}
	}
	if r.Artifact != "" {
		fmt.Fprintf(&out, "wrote %s\n", r.Artifact)
	}
	return out.String()
}

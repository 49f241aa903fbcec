package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/conform"
)

// An artifact is indented and escaped, so it can be far larger than its spec.
const maxArtifactBytes = 16 * conform.MaxSpecBytes

func conformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conform SPEC --oracle FILE",
		Short: "Classify recorded traces against a spec",
		Long: `Gives each trace one verdict: permitted, forbidden, underspecified, unknown or
unsupported. The spec must lint clean and be compiled. Nothing is written.

Exits 0 if no trace is forbidden or unsupported, 1 if any is, and 2 if the call,
the spec or the corpus is refused.`,
		Example: `  bailiff conform agent.toml --oracle traces.jsonl --human
  bailiff spec trace --anchors anchors *.receipt | bailiff conform agent.toml --oracle - --closed-world`,
		Args: cobra.ExactArgs(1),
	}
	oracle := cmd.Flags().String("oracle", "", "`FILE` of scenarios, one JSON object a line; - for standard input")
	closed := cmd.Flags().Bool("closed-world", false, "forbid whatever the spec does not cover")
	human := cmd.Flags().Bool("human", false, "print text instead of JSON")
	cmd.Flags().Bool("json", false, "print JSON, as by default")
	cmd.MarkFlagsOneRequired("oracle")
	cmd.MarkFlagsMutuallyExclusive("human", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := compiledSpec(args[0])
		if err != nil {
			return err
		}
		world := conform.OpenWorld
		if *closed {
			world = conform.ClosedWorld
		}
		report, err := classify(spec, *oracle, world)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
		if *human {
			printHuman(out, report, world)
		} else if err := printJSON(out, spec, report, world); err != nil {
			return err
		}
		if err := out.Flush(); err != nil || report.Passed() {
			return err
		}
		return cli.Exit(1)
	}
	return cmd
}

// compiledSpec is the gate: the spec must lint clean and its artifact be current.
func compiledSpec(path string) (*conform.Spec, error) {
	spec, findings, err := readSpec(path)
	if err != nil {
		return nil, err
	}
	if spec == nil {
		return nil, fmt.Errorf("%s has %s, the first on line %d: %s\nrun `bailiff spec lint %s`",
			path, text.Count(len(findings), "defect"), findings[0].Line, findings[0].Message, text.ShellWord(path))
	}
	fix := fmt.Sprintf("run `bailiff spec compile %s`", text.ShellWord(path))
	artifact, err := text.ReadFile(artifactPath(path), maxArtifactBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not compiled\n%s", path, fix)
	case err != nil:
		return nil, fmt.Errorf("%w\n%s", err, fix)
	case artifact != spec.Artifact():
		return nil, fmt.Errorf("%s is stale: it does not match the spec\n%s", artifactPath(path), fix)
	}
	return spec, nil
}

func classify(spec *conform.Spec, oracle string, world conform.World) (*conform.Report, error) {
	corpus, name := os.Stdin, "standard input"
	if oracle != "-" {
		f, err := os.Open(oracle)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		corpus, name = f, oracle
	}
	report, err := spec.Classify(corpus, world)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}

// printJSON writes one object, streaming its results one to a line.
func printJSON(out io.Writer, spec *conform.Spec, report *conform.Report, world conform.World) error {
	header, err := json.Marshal(struct {
		Scope  string                  `json:"evidence_scope"`
		Digest string                  `json:"spec_sha256"`
		World  conform.World           `json:"world"`
		Counts map[conform.Verdict]int `json:"counts"`
	}{conform.EvidenceScope, spec.Digest, world, report.Counts})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s,\"results\":[\n", header[:len(header)-1])
	encoder, separator := json.NewEncoder(out), " "
	for result := range report.Results() {
		_, _ = io.WriteString(out, separator) // a fault also fails the next write
		if err := encoder.Encode(result); err != nil {
			return err
		}
		separator = ","
	}
	_, err = io.WriteString(out, "]}\n")
	return err
}

func printHuman(out io.Writer, report *conform.Report, world conform.World) {
	painter := cli.NewPainter(os.Stdout)
	colours := map[conform.Verdict]cli.Colour{
		conform.Permitted: cli.Green, conform.Forbidden: cli.Red, conform.Unsupported: cli.Red,
		conform.Underspecified: cli.Yellow, conform.Unknown: cli.Yellow,
	}
	for result := range report.Results() {
		step := ""
		if result.Step > 0 {
			step = fmt.Sprintf("step %d: ", result.Step)
		}
		fmt.Fprintf(out, "%s  %s  %s%s [%s]\n", painter.Paint(colours[result.Verdict], fmt.Sprintf("%-14s", result.Verdict)),
			text.Line(result.ID), step, text.Line(result.Detail), result.Reason)
	}
	var counts []string
	for _, verdict := range conform.Verdicts {
		counts = append(counts, fmt.Sprintf("%d %s", report.Counts[verdict], verdict))
	}
	fmt.Fprintf(out, "\n%s (%s world)\nevidence_scope: %s\n", strings.Join(counts, ", "), world, conform.EvidenceScope)
}

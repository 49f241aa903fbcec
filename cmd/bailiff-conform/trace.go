package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/reading"
	"github.com/bailiff/bailiff/verifier/conform"
	"github.com/bailiff/bailiff/verifier/conform/trace"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace --anchors FILE RECEIPT|FOLDER...",
		Short: "Turn receipts into scenarios for conform",
		Long: `Prints one scenario a line: one for each run, and one for each turn with all its
runs. A step's action is its tool's name, or else run; edit is a change of source
between runs, and end closes a turn. The other flags are those of bailiff verify,
and lower the verdict that a step records.

Exits 0, or 2 with nothing printed if any receipt is not authentic.`,
		Example: `  bailiff spec trace --anchors anchors turns/ > traces.jsonl
  bailiff spec trace --anchors anchors --join release-7 test.receipt publish.receipt`,
	}
	demands := reading.AddFlags(cmd)
	join := cmd.Flags().String("join", "", "make one scenario with this `ID` of all the runs, in order of time")
	cmd.Flags().Bool("json", false, "print JSON, as by default")
	cmd.MarkFlagsOneRequired("anchors")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reader, err := demands.Reader()
		if err != nil {
			return err
		}
		files, err := reading.Files(args)
		if err != nil {
			return err
		}
		scenarios, err := readScenarios(reader, files, *join != "")
		if err != nil {
			return err
		}
		if *join != "" {
			scenarios = []trace.Scenario{trace.Join(*join, scenarios)}
		}
		var out bytes.Buffer
		for _, scenario := range scenarios {
			before := out.Len()
			if err := cli.PrintJSON(&out, scenario); err != nil {
				return err
			}
			if out.Len()-before > conform.MaxLineBytes {
				return fmt.Errorf("the scenario %s is longer than the %d bytes that conform reads in one line", scenario.ID, conform.MaxLineBytes)
			}
		}
		_, err = out.WriteTo(cmd.OutOrStdout())
		return err
	}
	return cmd
}

func readScenarios(reader *reading.Reader, files []string, onlyRuns bool) ([]trace.Scenario, error) {
	type traced struct {
		trace.Scenario
		file string
		err  error
	}
	read := func(file string) traced {
		t := traced{file: file}
		switch graded := reader.GradeFile(file); {
		case graded.Turn == nil:
			t.Scenario, t.err = trace.OfRun(graded.Run)
		case onlyRuns:
			t.err = errors.New("it is a turn, which is a scenario of its own; give --join only the receipts of runs")
		default:
			t.Scenario, t.err = trace.OfTurn(graded.Turn, reader.Anchors)
		}
		return t
	}
	var scenarios []trace.Scenario
	fileOf := map[string]string{}
	for t := range reading.Each(files, read) {
		if t.err != nil {
			return nil, fmt.Errorf("%s: %w", t.file, t.err)
		}
		if first, repeated := fileOf[t.ID]; repeated {
			return nil, fmt.Errorf("%s and %s are both the receipt of %s; name it once", first, t.file, t.ID)
		}
		scenarios, fileOf[t.ID] = append(scenarios, t.Scenario), t.file
	}
	return scenarios, nil
}

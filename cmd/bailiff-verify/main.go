// Command bailiff-verify grades receipts offline. It is also `bailiff verify`,
// links nothing of the enforcer or the sensors, and builds for any system.
package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/reading"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/ci"
	"github.com/bailiff/bailiff/verifier/review"
	"github.com/bailiff/bailiff/verifier/turn"
)

const (
	someFailed    = 1
	someUndecided = 3
)

type call struct {
	demands       *reading.Flags
	json, verbose bool
	outputs       outputs
	paint         cli.Painter
}

func main() {
	c := &call{paint: cli.NewPainter(os.Stdout)}
	command := &cobra.Command{
		Use:   "bailiff-verify --anchors FILE [flags] RECEIPT|FOLDER...",
		Short: "Grade receipts against your own keys",
		Long: `Grade receipts offline, from the sensors' signed statements and the keys you trust.
Each demand applies to every receipt. Without --anchors, nothing is VERIFIED.

Exit status: 0 all VERIFIED, 1 any FAILED, 3 otherwise, 2 wrong call.`,
		Example: `  bailiff verify --anchors anchors build.receipt
  bailiff verify --anchors anchors --tree . --artifact bin/app build.receipt
  bailiff verify --anchors anchors --junit junit.xml --sarif bailiff.sarif receipts/`,
		Version: cli.Version(), Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	command.CompletionOptions.DisableDefaultCmd = true
	c.demands = reading.AddFlags(command)
	command.Flags().BoolVar(&c.json, "json", false, "print one JSON object a line, a line a receipt")
	command.Flags().BoolVarP(&c.verbose, "verbose", "v", false, "list every finding, effect and assumption")
	c.outputs.addFlags(command)
	cli.Main(command)
}

// printed is all that is kept of a report once a worker is done with it.
type printed struct {
	state  verifier.State
	text   []byte
	result ci.Result
	err    error
}

func (c *call) run(args []string) error {
	// Little stays alive between receipts, so the default would collect every few of them.
	debug.SetGCPercent(300)
	files, err := reading.Files(args)
	if err != nil {
		return err
	}
	if err := c.outputs.check(c.demands.Inputs(), c.json); err != nil {
		return err
	}
	reader, err := c.demands.Reader()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	if c.outputs.takeStdout() {
		out.Reset(io.Discard)
	}
	tally := ci.Tally{}
	var results []ci.Result
	for p := range reading.Each(files, func(file string) printed { return c.print(file, reader.GradeFile(file)) }) {
		if _, err := out.Write(p.text); err != nil || p.err != nil {
			return errors.Join(err, p.err)
		}
		if tally[p.state]++; c.outputs.wanted() {
			results = append(results, p.result)
		}
	}
	if len(files) > 1 && !c.json {
		fmt.Fprintln(out, tally)
	}
	if err := errors.Join(out.Flush(), c.outputs.write(results)); err != nil {
		return err
	}
	switch {
	case tally[verifier.Failed] > 0:
		return cli.Exit(someFailed)
	case tally[verifier.Verified] < len(files):
		return cli.Exit(someUndecided)
	}
	return nil
}

type (
	runJSON struct {
		File string `json:"file"`
		verifier.ReportJSON
	}
	turnJSON struct {
		File string `json:"file"`
		turn.ReportJSON
	}
)

func (c *call) print(file string, g review.Graded) printed {
	p := printed{state: g.Verdict().State()}
	var out bytes.Buffer
	switch options := (summary.Options{Paint: c.paint, Name: file, Verbose: c.verbose}); {
	case c.json && g.Turn != nil:
		p.err = cli.PrintJSON(&out, turnJSON{text.Escape(file), g.Turn.JSON()})
	case c.json:
		p.err = cli.PrintJSON(&out, runJSON{text.Escape(file), g.Run.JSON()})
	case g.Turn != nil:
		p.err = summary.PrintTurn(&out, g.Turn, options)
	default:
		p.err = summary.Print(&out, g.Run, options)
	}
	if p.text = out.Bytes(); c.outputs.wanted() {
		p.result = ci.NewResult(file, g)
	}
	return p
}

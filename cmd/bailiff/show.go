package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

func init() { register(newShowCommand) }

func newShowCommand() *cobra.Command {
	var asJSON, verbose, patch, log bool
	cmd := &cobra.Command{
		Use:   "show [ID]",
		Short: "Show a run's verdict, and a diff of its withheld changes",
		Long: `Show a run's verdict, what became of its changes and, if they are withheld, how they
differ from the tree as it is now.

ID is a run's ID, the start of it or of its random part, or "last", the default: the
newest run of the project around the working folder, else the newest of all.`,
		Example: `  bailiff show last
  bailiff show 3fa9 --verbose
  bailiff show last --patch | git apply --include 'src/*'`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRunID,
		RunE: func(_ *cobra.Command, args []string) error {
			store, run, err := openStoredRun(args)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(os.Stdout)
			switch {
			case asJSON:
				err = store.showJSON(out, run, verbose)
			case log:
				err = store.showLog(out, run)
			case patch:
				err = store.showPatch(out, run, verbose)
			default:
				err = store.showText(out, run, verbose)
			}
			return errors.Join(err, out.Flush())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list every effect and assumption, and compare outputs and git's data too")
	cmd.Flags().BoolVar(&patch, "patch", false, "print only the diff, in a form that git can apply")
	cmd.Flags().BoolVar(&log, "log", false, "print only the command's stored output")
	cmd.MarkFlagsMutuallyExclusive("json", "patch", "log")
	return cmd
}

func (s *runStore) differences(run *storedRun, all bool, use func(landing.Difference) error) (leftOut int, err error) {
	if run.holds != landing.HoldsChanges || run.report.Action == nil {
		return 0, nil
	}
	return landing.Differences(s.Folder, run.report, enforcer.Survey(s.Folder), all, use)
}

func (s *runStore) showText(out io.Writer, run *storedRun, verbose bool) error {
	paint := cli.NewPainter(os.Stdout)
	options := summary.Options{Paint: paint, Later: run.later(), Verbose: verbose}
	if err := summary.Print(out, run.report, options); err != nil {
		return err
	}
	row := func(label, format string, args ...any) {
		fmt.Fprintf(out, "  %s %s\n", paint.Paint(cli.Dim, fmt.Sprintf("%-10s", label)), text.Line(fmt.Sprintf(format, args...)))
	}
	for _, record := range run.records {
		row("record", "%s", strings.TrimSpace(fmt.Sprintf("%s at %s  %s", record.Decision, record.Time.UTC().Format(time.RFC3339), record.Reason)))
	}
	if file := s.ReceiptFile(run.id); state.Exists(file) {
		row("receipt", "%s", file)
	}
	switch {
	case run.running:
		row("running", "it has not ended yet")
	case run.holds == landing.HoldsUndo:
		row("next", "its changes are in the tree; `bailiff undo %s` takes them back", run.id)
	case run.holds == landing.HoldsChanges:
		row("next", "`bailiff apply %s` lands its changes, and `discard` drops them", run.id)
	}
	showProcesses(out, run.report.Exec, verbose)
	gap := "\n"
	leftOut, err := s.differences(run, verbose, func(d landing.Difference) error {
		_, err := io.WriteString(out, gap+paintDiff(paint, d.Text))
		gap = ""
		return err
	})
	if leftOut > 0 {
		fmt.Fprintf(out, "\n%s among outputs and git's data left out; --verbose compares them too\n", text.Count(leftOut, "path"))
	}
	if err != nil {
		cli.Notef("no diff: %v", err)
	}
	return nil
}

// withoutUniformCRs hides the line ends of a CRLF file, unless some lines lack them.
func withoutUniformCRs(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	for line := range strings.Lines("@@" + hunks) {
		if strings.IndexByte(" +-", line[0]) >= 0 && !strings.HasSuffix(line, "\r\n") {
			return diff
		}
	}
	return strings.ReplaceAll(diff, "\r\n", "\n")
}

func paintDiff(paint cli.Painter, diff string) string {
	colours := map[byte]cli.Colour{'+': cli.Green, '-': cli.Red, '@': cli.Dim, 'd': cli.Yellow}
	var out strings.Builder
	for line := range strings.Lines(withoutUniformCRs(diff)) {
		shown := text.Block(strings.TrimSuffix(line, "\n"))
		if colour, ok := colours[line[0]]; ok {
			shown = paint.Paint(colour, shown)
		}
		out.WriteString(shown + "\n")
	}
	return out.String()
}

func (s *runStore) showPatch(out io.Writer, run *storedRun, all bool) error {
	if run.holds != landing.HoldsChanges {
		return cli.Fail(notDone, run.nothingTo("compare"))
	}
	onTerminal, paint := term.IsTerminal(int(os.Stdout.Fd())), cli.NewPainter(os.Stdout)
	_, err := s.differences(run, all, func(d landing.Difference) error {
		if onTerminal {
			d.Text = paintDiff(paint, d.Text)
		}
		_, err := io.WriteString(out, d.Text)
		return err
	})
	return err
}

func (s *runStore) showLog(out io.Writer, run *storedRun) error {
	onTerminal, found := term.IsTerminal(int(os.Stdout.Fd())), false
	for _, stream := range []state.Stream{state.Stdout, state.Stderr} {
		log, err := os.ReadFile(s.LogFile(run.id, stream))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if found = true; onTerminal {
			log = []byte(text.Block(strings.ReplaceAll(string(log), "\r\n", "\n")))
		}
		if _, err := out.Write(log); err != nil {
			return err
		}
	}
	if !found {
		cli.Notef("%s has no stored output: it printed none, or gc removed it", run.id)
	}
	return nil
}

type differenceJSON struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

func (s *runStore) showJSON(out io.Writer, run *storedRun, all bool) error {
	shown := struct {
		verifier.ReportJSON
		standingJSON
		Records     []recordJSON     `json:"records"`
		Differences []differenceJSON `json:"differences"`
	}{run.report.JSON(), s.standing(run), []recordJSON{}, []differenceJSON{}}
	for _, record := range run.records {
		shown.Records = append(shown.Records, newRecordJSON(record))
	}
	if _, err := s.differences(run, all, func(d landing.Difference) error {
		shown.Differences = append(shown.Differences, differenceJSON{text.Escape(string(d.Path)), text.Escape(d.Text)})
		return nil
	}); err != nil {
		cli.Notef("no diff: %v", err)
	}
	return cli.PrintJSON(out, shown)
}

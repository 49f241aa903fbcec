package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

func init() { register(newListCommand) }

func newListCommand() *cobra.Command {
	var asJSON, all, held bool
	var limit uint
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, newest first",
		Example: `  bailiff list
  bailiff list --held
  bailiff list --json | jq -r 'select(.verdict == "FAILED") | .id'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := openRunStore()
			if err != nil {
				return err
			}
			ids, err := store.listed(held)
			if err != nil {
				return err
			}
			// A program that reads the JSON would not notice a note about the rest.
			if all || (asJSON && !cmd.Flags().Changed("limit")) {
				limit = uint(len(ids))
			}
			out := bufio.NewWriter(os.Stdout)
			count := int(min(limit, uint(len(ids))))
			if err := errors.Join(store.printRows(out, ids, count, asJSON), out.Flush()); err != nil || asJSON {
				return err
			}
			switch {
			case count < len(ids):
				cli.Notef("%s not shown; --all lists every run", text.Count(len(ids)-count, "older run"))
			case count == 0 && held:
				cli.Notef("no run has withheld changes")
			case count == 0:
				cli.Notef("%v", state.ErrNoRuns)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each run; all of them, unless --limit is given")
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "list at most this many")
	cmd.Flags().BoolVar(&all, "all", false, "list every run")
	cmd.Flags().BoolVar(&held, "held", false, "list only runs whose changes wait for apply or discard")
	cmd.MarkFlagsMutuallyExclusive("all", "limit")
	return cmd
}

func (s *runStore) listed(onlyHeld bool) ([]receipt.RunID, error) {
	if !onlyHeld {
		return s.Runs()
	}
	ids, err := s.Held()
	return slices.DeleteFunc(ids, func(id receipt.RunID) bool { return landing.Holding(s.Folder, id) != landing.HoldsChanges }), err
}

// listRow is one line of `list`.
type listRow struct {
	ID      receipt.RunID  `json:"id"`
	Started time.Time      `json:"started,omitzero"`
	Root    string         `json:"root"`
	Command []string       `json:"command"`
	Verdict verifier.State `json:"verdict"`
	Conduct verifier.State `json:"conduct"`
	Landed  bool           `json:"landed"`
	standingJSON

	// what is the root and the command, fit for a terminal.
	what string
}

func (s *runStore) row(id receipt.RunID) listRow {
	const commandWidth = 60
	run := s.load(id)
	report := run.report
	row := listRow{
		ID: id, Command: []string{}, Verdict: report.Verdict.State(), Conduct: report.Conduct.State(),
		Landed: report.Landed(), standingJSON: s.standing(run),
	}
	if action := report.Action; action != nil {
		row.Started, row.Root = action.Started.UTC(), text.Escape(action.Root)
		for _, word := range action.Command {
			row.Command = append(row.Command, text.Escape(word))
		}
		row.what = text.Line(text.Clip(text.ShellCommand(action.Command), commandWidth) + "  in " + action.Root)
	}
	return row
}

// printRows prints the newest count of ids, grading a batch at a time on every core.
func (s *runStore) printRows(out io.Writer, ids []receipt.RunID, count int, asJSON bool) error {
	const batchSize = 512
	paint := cli.NewPainter(os.Stdout)
	for count > 0 {
		// An ID orders runs only to the second, so a batch takes all of its oldest second.
		start := len(ids) - min(count, batchSize)
		for start > 0 && state.SecondOf(ids[start-1]) == state.SecondOf(ids[start]) {
			start--
		}
		rows := make([]listRow, len(ids)-start)
		var graders errgroup.Group
		graders.SetLimit(runtime.GOMAXPROCS(0))
		for i, id := range ids[start:] {
			graders.Go(func() error { rows[i] = s.row(id); return nil })
		}
		_ = graders.Wait() // a bad receipt is a row like any other
		slices.SortFunc(rows, func(a, b listRow) int {
			return cmp.Or(cmp.Compare(state.SecondOf(b.ID), state.SecondOf(a.ID)), b.Started.Compare(a.Started))
		})
		for _, row := range rows[:min(count, len(rows))] {
			if err := row.print(out, paint, asJSON); err != nil {
				return err
			}
		}
		ids, count = ids[:start], count-len(rows)
	}
	return nil
}

func (r listRow) print(out io.Writer, paint cli.Painter, asJSON bool) error {
	if asJSON {
		return cli.PrintJSON(out, r)
	}
	verdict := paint.Paint(summary.Colour(r.Verdict), fmt.Sprintf("%-*s", len(verifier.AmbiguousOutcome), r.Verdict))
	_, err := fmt.Fprintf(out, "%s  %s  %-*s  %s\n", r.ID, verdict, len(fateInterrupted), r.Changes, r.what)
	return err
}

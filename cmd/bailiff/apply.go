package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// notDone is the exit status of a decision that could not be carried out.
const notDone = 1

func init() {
	register(func() *cobra.Command {
		return decision{receipt.Applied, landing.Apply}.command(&cobra.Command{
			Short: "Land a run's withheld changes",
			Long: `Land a run's withheld changes, all of them or none, whatever its verdict. The verdict
stays as it is, and a signed record says that you applied them.`,
			Example: "  bailiff show last\n  bailiff apply last --reason 'the formatter may edit source'",
		})
	})
	register(func() *cobra.Command {
		return decision{receipt.Undone, landing.Undo}.command(&cobra.Command{
			Short: "Take a run's changes out of the tree",
			Long: `Put back what a run's landing replaced or deleted, and take out what it made. The changes
are withheld again, so that apply can bring them back, and a signed record says so.`,
			Example: "  bailiff undo last",
		})
	})
	register(func() *cobra.Command {
		return decision{receipt.Discarded, discardChanges}.command(&cobra.Command{
			Short:   "Delete a run's withheld changes",
			Long:    "Delete a run's withheld changes for good. The receipt stays, and a signed record says so.",
			Example: "  bailiff discard last",
		})
	})
}

func discardChanges(folder state.Folder, request landing.Request) landing.Result {
	if err := landing.Discard(folder, request.Report.ID, request.Reason); err != nil {
		return landing.Result{Landing: receipt.LandingFailed, Err: err}
	}
	return landing.Result{Landing: receipt.Landed}
}

// decision is one of the commands that settle a run's changes after the fact.
type decision struct {
	name     receipt.Decision
	carryOut func(state.Folder, landing.Request) landing.Result
}

type decisionJSON struct {
	ID        receipt.RunID    `json:"id"`
	Decision  receipt.Decision `json:"decision"`
	Done      bool             `json:"done"`
	Conflicts []string         `json:"conflicts"`
	Record    *recordJSON      `json:"record"`
}

func (d decision) command(cmd *cobra.Command) *cobra.Command {
	var request landing.Request
	var asJSON bool
	cmd.Use, cmd.ValidArgsFunction = string(d.name)+" ID", completeRunID
	cmd.Long += "\n\nExit status: 0 done, 1 nothing was changed, 2 wrong call."
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one run, as in `bailiff %s last`; `bailiff list` shows their IDs", d.name)
		}
		return nil
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		store, run, err := openStoredRun(args)
		if err != nil {
			return err
		}
		request.Report, request.Survey = run.report, enforcer.Survey(store.Folder)
		// Ctrl-C must not leave the tree half changed until the next command.
		privilege.Notify(make(chan os.Signal, 1))
		result := d.carryOut(store.Folder, request)
		run = store.load(run.id)
		if asJSON {
			if err := cli.PrintJSON(os.Stdout, d.json(run, result)); err != nil {
				return err
			}
		}
		return d.conclude(run, result)
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "say why, in the signed record")
	if d.name != receipt.Discarded {
		cmd.Flags().BoolVar(&request.Force, "force", false, "also replace what was changed meanwhile; the opposite command brings that back")
	}
	return cmd
}

func (d decision) json(run *storedRun, result landing.Result) decisionJSON {
	out := decisionJSON{ID: run.id, Decision: d.name, Done: result.Landing == receipt.Landed, Conflicts: []string{}}
	for _, path := range result.Conflicts {
		out.Conflicts = append(out.Conflicts, text.Escape(string(path)))
	}
	if out.Done && run.later() == d.name {
		out.Record = new(newRecordJSON(run.records[len(run.records)-1]))
	}
	return out
}

func (d decision) conclude(run *storedRun, result landing.Result) error {
	switch {
	case errors.Is(result.Err, landing.ErrNothingHeld):
		return cli.Fail(notDone, run.nothingTo(string(d.name)))
	case len(result.Conflicts) > 0:
		return cli.Fail(notDone, d.conflict(run.id, result.Conflicts))
	case result.Landing != receipt.Landed:
		return cli.Fail(notDone, fmt.Errorf("cannot %s %s: %w", d.name, run.id, result.Err))
	case result.Err != nil:
		cli.Notef("%v\nthe next bailiff command tries to finish tidying up", result.Err)
	}
	switch d.name {
	case receipt.Applied:
		cli.Notef("applied %s to %s; `bailiff undo %[1]s` takes it back", run.id, text.Line(run.report.Action.Root))
	case receipt.Undone:
		cli.Notef("undid %s in %s; `bailiff apply %[1]s` brings it back", run.id, text.Line(run.report.Action.Root))
	default:
		cli.Notef("discarded the changes of %s", run.id)
	}
	return nil
}

func (d decision) conflict(id receipt.RunID, paths []receipt.Path) error {
	const shown = 10
	var list strings.Builder
	for _, path := range paths[:min(len(paths), shown)] {
		fmt.Fprintf(&list, "  %s\n", text.ShellWord(string(path)))
	}
	if len(paths) > shown {
		fmt.Fprintf(&list, "  and %d more\n", len(paths)-shown)
	}
	return fmt.Errorf("cannot %s %s, because %s changed meanwhile; the tree is untouched\n%s`bailiff %[1]s --force %[2]s` replaces those changes, and keeps them",
		d.name, id, text.Count(len(paths), "path"), &list)
}

// nothingTo explains why the run lacks what a command needs.
func (r *storedRun) nothingTo(verb string) error {
	why := "gc has removed what was kept of it"
	switch fate := r.fate(); {
	case r.holds == landing.HoldsUndo:
		why = fmt.Sprintf("its changes are in the tree; `bailiff undo %s` takes them back", r.id)
	case r.holds == landing.HoldsChanges:
		why = fmt.Sprintf("its changes are not in the tree; `bailiff show %s` shows them", r.id)
	case fate == fateRunning:
		why = "it has not ended yet"
	case fate == fateNoChanges:
		why = "it changed nothing"
	case fate == fateInterrupted:
		why = "it was interrupted, and no change of it is kept"
	case fate == fateInPlace:
		why = "it ran with --in-place, which keeps no copies"
	case fate == fateDiscarded:
		why = "its changes were discarded"
	}
	return fmt.Errorf("nothing to %s in %s: %s", verb, r.id, why)
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/toolchain"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

func init() { register(newGCCommand) }

type gcOptions struct {
	maxAge, receiptAge       ageFlag
	maxSize                  sizeFlag
	all, withheld            bool
	receipts, dryRun, asJSON bool
}

func newGCCommand() *cobra.Command {
	defaults := landing.DefaultBounds()
	o := gcOptions{maxAge: ageFlag(defaults.Spare.Age), maxSize: sizeFlag(defaults.Spare.Bytes)}
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove old undo data, logs and withheld changes",
		Long: fmt.Sprintf(`Remove undo data and stored output beyond --max-age or --max-size, oldest first.

Withheld changes go after %s, or after %s if together they pass %s; the flags
bound them only with --withheld. Each is named, and leaves a signed record.
A project's toolchain caches go when its root does, or after %s without a run.
Receipts stay unless --receipts is given. Runs prune by the same defaults.`,
			new(ageFlag(defaults.Withheld.Age)), new(ageFlag(defaults.Withheld.Grace)), new(sizeFlag(defaults.Withheld.Bytes)),
			new(ageFlag(toolchain.IdleAge))),
		Example: `  bailiff gc --dry-run
  bailiff gc --max-age 2d --max-size 500M
  bailiff gc --all --withheld --receipts 365d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.receipts = cmd.Flags().Changed("receipts")
			store, err := openRunStore()
			if err != nil {
				return err
			}
			report, err := o.collect(store, o.bounds(cmd.Flags().Changed("max-size")))
			if o.asJSON {
				err = errors.Join(err, cli.PrintJSON(os.Stdout, report))
			} else {
				report.print()
			}
			if err != nil {
				return cli.Fail(notDone, err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Var(&o.maxAge, "max-age", "remove what is older than this, such as 12h or 7d")
	flags.Var(&o.maxSize, "max-size", "keep no more than this, such as 500M")
	flags.BoolVar(&o.all, "all", false, "keep no undo data, stored output or toolchain caches")
	flags.BoolVar(&o.withheld, "withheld", false, "hold withheld changes to these bounds too")
	flags.Var(&o.receiptAge, "receipts", "also remove the receipts and records older than this, of ended turns and of runs that keep no changes")
	flags.BoolVar(&o.dryRun, "dry-run", false, "only say what would be removed")
	flags.BoolVar(&o.asJSON, "json", false, "print the result as one JSON object")
	cmd.MarkFlagsMutuallyExclusive("all", "max-age")
	cmd.MarkFlagsMutuallyExclusive("all", "max-size")
	return cmd
}

func (o *gcOptions) bounds(sizeGiven bool) landing.Bounds {
	bounds := landing.DefaultBounds()
	bounds.Spare.Age, bounds.Spare.Bytes = time.Duration(o.maxAge), int64(o.maxSize)
	if o.all {
		bounds.Spare.Age = 0
	}
	if sizeGiven {
		bounds.Spare.Grace = 0
	}
	if o.withheld {
		bounds.Withheld = bounds.Spare
	}
	return bounds
}

type gcReport struct {
	DryRun   bool            `json:"dry_run"`
	Removed  []landing.Kept  `json:"removed"`
	Receipts []receipt.RunID `json:"removed_receipts"`
	Turns    []string        `json:"removed_turns"`
	// Caches lists roots.
	Caches []string       `json:"removed_caches"`
	Kept   []landing.Kept `json:"kept"`
}

func (o *gcOptions) collect(store *runStore, bounds landing.Bounds) (gcReport, error) {
	report := gcReport{
		DryRun: o.dryRun, Removed: []landing.Kept{}, Receipts: []receipt.RunID{}, Turns: []string{}, Caches: []string{}, Kept: []landing.Kept{},
	}
	excess, within, err := landing.Excess(store.Folder, bounds)
	report.Kept = append(report.Kept, within...)
	errs := []error{err}
	for _, item := range slices.Backward(excess) {
		dropped := true
		if !o.dryRun {
			dropped, err = landing.Drop(store.Folder, item)
			errs = append(errs, err)
		}
		if dropped {
			report.Removed = append(report.Removed, item)
		}
	}
	idle := toolchain.IdleAge
	if o.all {
		idle = 0
	}
	roots, err := toolchain.Prune(store.Folder, idle, o.dryRun)
	for _, root := range roots {
		report.Caches = append(report.Caches, text.Escape(root))
	}
	if errs = append(errs, err); o.receipts {
		errs = append(errs, o.forgetReceipts(store, &report))
	}
	if !o.dryRun {
		errs = append(errs, store.Sweep())
	}
	return report, errors.Join(errs...)
}

func (o *gcOptions) forgetReceipts(store *runStore, report *gcReport) error {
	before := time.Now().Add(-time.Duration(o.receiptAge))
	ids, errRuns := store.StartedBefore(before)
	turns, errTurns := turnchain.EndedBefore(store.Folder, before)
	errs := []error{errRuns, errTurns}
	for _, id := range ids {
		if report.Receipts = append(report.Receipts, id); !o.dryRun {
			errs = append(errs, store.Forget(id))
		}
	}
	for _, turn := range turns {
		if report.Turns = append(report.Turns, filepath.Base(turn)); !o.dryRun {
			errs = append(errs, os.RemoveAll(turn))
		}
	}
	return errors.Join(errs...)
}

func (r gcReport) print() {
	verb := "removed"
	if r.DryRun {
		verb = "would remove"
	}
	for _, item := range r.Removed {
		if item.Kind == landing.KindWithheld {
			fmt.Printf("%s the withheld changes of %s (%s)\n", verb, item.Run, new(sizeFlag(item.Bytes)))
		}
	}
	fmt.Printf("%s %s\n", verb, tallyKept(r.Removed))
	for _, root := range r.Caches {
		fmt.Printf("%s the toolchain caches of %s\n", verb, text.Line(root))
	}
	if len(r.Receipts)+len(r.Turns) > 0 {
		fmt.Printf("%s %s and %s\n", verb, text.Count(len(r.Receipts), "receipt"), text.Count(len(r.Turns), "turn"))
	}
	fmt.Printf("kept %s\n", tallyKept(r.Kept))
}

func tallyKept(items []landing.Kept) string {
	var bytes int64
	runs := map[landing.Kind]int{}
	for _, item := range items {
		bytes += item.Bytes
		runs[item.Kind]++
	}
	if len(items) == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%s: undo data of %s, withheld changes of %d, output of %d",
		new(sizeFlag(bytes)), text.Count(runs[landing.KindUndo], "run"), runs[landing.KindWithheld], runs[landing.KindLog])
}

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/landing"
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
Receipts stay unless --receipts is given. Runs prune by the same defaults.`,
			new(ageFlag(defaults.Withheld.Age)), new(ageFlag(defaults.Withheld.Grace)), new(sizeFlag(defaults.Withheld.Bytes))),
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
	flags.BoolVar(&o.all, "all", false, "keep no undo data or stored output at all")
	flags.BoolVar(&o.withheld, "withheld", false, "hold withheld changes to these bounds too")
	flags.Var(&o.receiptAge, "receipts", "also remove the receipts and records of runs older than this that keep no changes")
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
	Kept     []landing.Kept  `json:"kept"`
}

func (o *gcOptions) collect(store *runStore, bounds landing.Bounds) (gcReport, error) {
	report := gcReport{DryRun: o.dryRun, Removed: []landing.Kept{}, Receipts: []receipt.RunID{}, Kept: []landing.Kept{}}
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
	if o.receipts {
		ids, err := store.StartedBefore(time.Now().Add(-time.Duration(o.receiptAge)))
		errs, report.Receipts = append(errs, err), append(report.Receipts, ids...)
	}
	if o.dryRun {
		return report, errors.Join(errs...)
	}
	for _, id := range report.Receipts {
		errs = append(errs, store.Forget(id))
	}
	return report, errors.Join(append(errs, store.Sweep())...)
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
	if len(r.Receipts) > 0 {
		fmt.Printf("%s %s\n", verb, text.Count(len(r.Receipts), "receipt"))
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

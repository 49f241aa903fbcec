package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// runStore is the state folder as the commands on past runs see it.
type runStore struct {
	state.Folder
	anchors *receipt.Anchors
}

// openRunStore first finishes whatever a killed process left.
func openRunStore() (*runStore, error) {
	// Where user namespaces are refused, only an entry that the command made unreadable needs one.
	_ = privilege.Acquire()
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	landing.Recover(folder, cli.Notef)
	own, err := folder.Keyring().Anchors(receipt.Roles())
	if err != nil {
		return nil, err
	}
	anchors, err := receipt.NewAnchors(own...)
	return &runStore{folder, anchors}, err
}

// storedRun is a run's grading, with what has happened to it since.
type storedRun struct {
	id      receipt.RunID
	report  *verifier.Report
	records []state.StoredRecord
	holds   landing.Holds
	running bool
}

// openStoredRun opens the run that args names, or the last one.
func openStoredRun(args []string) (*runStore, *storedRun, error) {
	store, err := openRunStore()
	if err != nil {
		return nil, nil, err
	}
	id, err := store.Find(append(args, state.Last)[0])
	if err != nil {
		return nil, nil, err
	}
	return store, store.load(id), nil
}

func (s *runStore) load(id receipt.RunID) *storedRun {
	run := &storedRun{id: id, running: s.Active(id), holds: landing.Holding(s.Folder, id)}
	if sealed, err := s.Sealed(id); err != nil {
		run.report = verifier.Unreadable(err)
	} else {
		run.report = s.grade(sealed)
	}
	if run.report.Action != nil && run.report.ID != id {
		run.report = verifier.Unreadable(fmt.Errorf("the file of %s holds the receipt of %s", id, run.report.ID))
	}
	run.report.ID, run.running = id, run.running && run.report.Receipt == nil
	var err error
	if run.records, err = s.Records(id); err != nil {
		cli.Notef("%v", err)
	}
	return run
}

// grade is as the run itself graded: an operator's sensors count on the word of this machine's own enforcer key.
func (s *runStore) grade(sealed []byte) *verifier.Report {
	report := verifier.Verify(sealed, verifier.Options{Anchors: s.anchors})
	if report.Authentic || report.Receipt == nil {
		return report
	}
	known := s.anchors.All()
	for _, testimony := range report.Receipt.Testimonies {
		if !slices.ContainsFunc(known, func(a receipt.Anchor) bool { return a.Key == testimony.Key }) && testimony.Key != (receipt.PublicKey{}) {
			known = append(slices.Clip(known), receipt.Anchor{Role: testimony.Role, Key: testimony.Key})
		}
	}
	if anchors, err := receipt.NewAnchors(known...); err == nil {
		return verifier.Verify(sealed, verifier.Options{Anchors: anchors})
	}
	return report
}

// later returns the newest decision about the run's changes, if there is one.
func (r *storedRun) later() receipt.Decision {
	for _, record := range slices.Backward(r.records) {
		if slices.Contains([]receipt.Decision{receipt.Applied, receipt.Discarded, receipt.Undone}, record.Decision) {
			return record.Decision
		}
	}
	return ""
}

// fate is where a run's changes stand now: a receipt.Landing, or one of the words below.
type fate string

const (
	fateRunning     fate = "running"
	fateInterrupted fate = "interrupted"
	fateUnknown     fate = "unknown"
	fateNoChanges   fate = "none"
	fateInPlace     fate = "in_place"
	fateApplied     fate = "applied"
	fateUndone      fate = "undone"
	fateDiscarded   fate = "discarded"
	fateLanded           = fate(receipt.Landed)
)

func (r *storedRun) fate() fate {
	report := r.report
	switch later := r.later(); {
	case r.running:
		return fateRunning
	case later != "":
		return map[receipt.Decision]fate{receipt.Applied: fateApplied, receipt.Undone: fateUndone, receipt.Discarded: fateDiscarded}[later]
	case report.Action == nil:
		return fateUnknown
	case report.Action.Mode == receipt.InPlace:
		return fateInPlace
	case r.holds == landing.HoldsUndo:
		return fateLanded
	case report.Receipt == nil:
		return fateInterrupted
	case r.holds == landing.HoldsNothing && report.Counted(receipt.RoleTreeDiff) &&
		!slices.ContainsFunc(report.Tree.Changes, func(c receipt.Change) bool { return report.Action.Declaration.Lands(&c) }):
		return fateNoChanges
	}
	return fate(report.Receipt.Landing)
}

// standingJSON is what `list --json` and `show --json` add to a run's report.
type standingJSON struct {
	Changes fate          `json:"changes"`
	Holds   landing.Holds `json:"holds"`
	// Receipt is the stored file, and is empty for a run that has only an intent.
	Receipt string `json:"receipt"`
}

func (s *runStore) standing(run *storedRun) standingJSON {
	standing := standingJSON{Changes: run.fate(), Holds: run.holds}
	if file := s.ReceiptFile(run.id); state.Exists(file) {
		standing.Receipt = text.Escape(file)
	}
	return standing
}

type recordJSON struct {
	Decision receipt.Decision `json:"decision"`
	Time     time.Time        `json:"time"`
	Reason   string           `json:"reason"`
	Signer   string           `json:"signer"`
	File     string           `json:"file"`
}

func newRecordJSON(r state.StoredRecord) recordJSON {
	return recordJSON{r.Decision, r.Time.UTC(), text.Escape(r.Reason), r.Signer.String(), text.Escape(r.File)}
}

// completeRunID offers `last` and the newest IDs.
func completeRunID(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const offered = 50
	folder, err := state.Locate()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := folder.Runs() // an unreadable folder offers none
	names := []cobra.Completion{state.Last}
	for _, id := range slices.Backward(ids[max(len(ids)-offered, 0):]) {
		names = append(names, string(id))
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

package landing

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Holds is what can still be done with a run's changes.
type Holds string

// A run holds nothing, changes to apply, or what its landing replaced.
const (
	HoldsNothing Holds = "nothing"
	HoldsChanges Holds = "changes"
	HoldsUndo    Holds = "undo"
)

// Holding returns what the state folder keeps of a run at rest.
func Holding(folder state.Folder, id receipt.RunID) Holds { return holdingIn(folder.HeldFolder(id)) }

func holdingIn(runFolder string) Holds {
	switch {
	case !state.Exists(runFolder):
		return HoldsNothing
	case state.Exists(filepath.Join(runFolder, string(undoable))):
		return HoldsUndo
	}
	return HoldsChanges
}

// Survey asks TREE_DIFF to list what a run staged, given the upper folder of each layer.
type Survey func(action *receipt.Action, uppers map[state.Layer]string) (*receipt.TreeReport, error)

// Request is a person's decision about a run at rest.
type Request struct {
	// Report is the grading of the run's receipt or intent.
	Report *verifier.Report
	Reason string
	// Force replaces what others have changed meanwhile, and keeps that.
	Force bool
	// Survey is called for a run whose receipt has no complete list of changes.
	Survey Survey
}

// ErrNothingHeld means that the run does not hold what the decision needs.
var ErrNothingHeld = errors.New("nothing of it is kept")

func takeUp(folder state.Folder, id receipt.RunID, want Holds) (*state.Run, error) {
	run, err := folder.Resume(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNothingHeld
	case errors.Is(err, state.ErrBusy):
		return nil, errors.New("another bailiff process is working on it; wait for that to end")
	case err == nil && holdingIn(run.Path()) != want:
		return nil, errors.Join(ErrNothingHeld, run.Close())
	}
	return run, err
}

// Apply lands withheld changes, whatever their verdict, and signs a record of it.
func Apply(folder state.Folder, request Request) Result {
	return decide(folder, request, HoldsChanges, receipt.Applied)
}

// Undo takes a run's changes out of the tree, holds them again, and signs a record of it.
func Undo(folder state.Folder, request Request) Result {
	return decide(folder, request, HoldsUndo, receipt.Undone)
}

func decide(folder state.Folder, request Request, needs Holds, decision receipt.Decision) Result {
	if request.Report.Action == nil {
		return failed(errors.New("its receipt is damaged; `bailiff show` says how"))
	}
	run, err := takeUp(folder, request.Report.ID, needs)
	if err != nil {
		return failed(err)
	}
	o, err := reversal(run)
	if errors.Is(err, fs.ErrNotExist) {
		o, err = firstLanding(run, request)
	}
	result := failed(err)
	if err == nil {
		record := recordOf(run, decision, request.Reason)
		o.record, o.force, o.stored = &record, request.Force, true
		result = o.execute(run)
	}
	result.Err = errors.Join(result.Err, run.Close())
	return result
}

func firstLanding(run *state.Run, request Request) (*order, error) {
	report := request.Report
	list, err := listChanges(run.Path(), report, request.Survey)
	if err != nil {
		return nil, err
	}
	o := stagedOrder(report.Action, list)
	if report.Receipt != nil && report.MayLand() {
		o.leftovers = leftoversOf(report.Action, list)
	}
	return o, nil
}

func listChanges(runFolder string, report *verifier.Report, survey Survey) (*receipt.TreeReport, error) {
	if report.Counted(receipt.RoleTreeDiff) {
		return report.Tree, nil
	}
	uppers := map[state.Layer]string{}
	for _, layer := range state.Layers() {
		if treeOf(report.Action, layer) != "" {
			uppers[layer] = filepath.Join(runFolder, layer.Upper())
			if err := os.MkdirAll(uppers[layer], 0o700); err != nil {
				return nil, err
			}
		}
	}
	list, err := survey(report.Action, uppers)
	if err == nil {
		err = checkListed(report.Action, list, uppers)
	}
	if err != nil {
		return nil, fmt.Errorf("list its changes: %w", err)
	}
	// The survey read the tree as it is now, so only a ctime can say that it is as the run found it.
	for i := range list.Changes {
		list.Changes[i].Before.Content = receipt.Digest{}
	}
	return list, nil
}

// checkListed refuses a list that leaves out a staged file, which landing would then delete.
// Other gaps, such as a file too large to read, do not matter here.
func checkListed(action *receipt.Action, list *receipt.TreeReport, uppers map[state.Layer]string) error {
	listed := map[state.Layer]map[receipt.Path]bool{state.RootLayer: {}, state.GitLayer: {}}
	for i := range list.Changes {
		layer, path := locate(action, &list.Changes[i])
		listed[layer][path] = true
	}
	for layer, upper := range uppers {
		staged, err := openCursor(upper)
		if err != nil {
			return err
		}
		defer staged.close()
		if err := staged.beneath(receipt.RootPath, func(path receipt.Path, found node) error {
			if found.isFolder() || found.isWhiteout() || listed[layer][path] {
				return nil
			}
			return fmt.Errorf("TREE_DIFF cannot reach %.200s; copy what you need from %s", path, upper)
		}); err != nil {
			return err
		}
	}
	return nil
}

// reversal returns the order that takes back the run's latest landing or undo.
func reversal(run *state.Run) (*order, error) {
	latest, next := undoable, undoing
	if holdingIn(run.Path()) != HoldsUndo {
		latest, next = undone, landing
	}
	j, err := readJournal(run, latest)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := unix.Stat(run.Path(string(latest)), &stat); err != nil {
		return nil, err
	}
	// The journal's last rename came after its last swap.
	since := nodeOf(&stat).changed + 1
	o := &order{root: j.Root, direction: next, since: since, storedSince: since, leftovers: reverseLeftovers(j.Leftovers)}
	for _, plan := range j.Sites {
		o.sets = append(o.sets, changeSet{Layer: plan.Layer, Tree: plan.Tree, Changes: plan.Back})
	}
	return o, nil
}

// Discard deletes withheld changes, and signs a record of it.
func Discard(folder state.Folder, id receipt.RunID, reason string) error {
	run, err := takeUp(folder, id, HoldsChanges)
	if err != nil {
		return err
	}
	return discard(run, reason)
}

func discard(run *state.Run, reason string) error {
	record := recordOf(run, receipt.Discarded, reason)
	unrecorded := run.State.AddRecord(record)
	if unrecorded != nil && !errors.Is(unrecorded, unix.ENOSPC) && !errors.Is(unrecorded, unix.EDQUOT) {
		return errors.Join(unrecorded, run.Close())
	}
	// On a full disk the record needs the room that dropping makes.
	if err := run.Drop(); err != nil || unrecorded == nil {
		return err
	}
	return run.State.AddRecord(record)
}

func recordOf(run *state.Run, decision receipt.Decision, reason string) receipt.Record {
	record := receipt.Record{Decision: decision, Time: receipt.Now(), Run: run.ID, Reason: reason}
	if sealed, err := receipt.ReadFile(run.State.ReceiptFile(run.ID)); err == nil {
		record.Receipt = receipt.Sum(sealed)
	}
	return record
}

// Package landing moves a run's staged changes into the real tree, all of them or none.
//
// The plan comes from TREE_DIFF's signed list: an entry of the upper layer that
// the list leaves out never lands. Each step is a rename between the tree and
// the run's folder, which so comes to hold what was replaced; [Undo] is the
// same procedure with the two sides exchanged. A journal is written before the
// first step, and [Recover] finishes what a killed process began.
// docs/landing.md describes what users see.
package landing

import (
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Result is what became of a run's changes.
type Result struct {
	Landing receipt.Landing
	// Conflicts lists the paths that someone else changed meanwhile.
	Conflicts []receipt.Path
	// Err says why Landing is LandingFailed. Beside any other, it says what is left for the next command to tidy.
	Err error
}

// Notef tells the user of something that was done on the way.
type Notef func(format string, args ...any)

// Settle lands the changes of a graded run if the evidence allows it and preview is not set, and else keeps them.
// The sandbox has ended, and the caller holds no lock on the project.
func Settle(run *state.Run, report *verifier.Report, preview bool) Result {
	action := report.Action
	if action.Mode == receipt.InPlace {
		return Result{Landing: receipt.Landed, Err: noteInPlace(run.State, report)}
	}
	result := Result{Landing: receipt.Landed}
	if !report.MayLand() {
		result.Landing = receipt.Withheld
	} else if preview {
		result.Landing = receipt.Previewed
	}
	if !report.Counted(receipt.RoleTreeDiff) {
		return result
	}
	o := stagedOrder(action, report.Tree)
	switch {
	case len(o.sets) == 0:
		result.Err = run.Unstage()
	case result.Landing == receipt.Landed:
		// Another run may have been killed while landing since this one began. `list` shows what became of it.
		Recover(run.State, func(string, ...any) {})
		o.rootInode, o.leftovers = action.Tree.Inode, leftoversOf(action, report.Tree)
		result = o.execute(run)
	}
	noteGrowth(run.State, report.Tree.Changes, result.Landing == receipt.Landed)
	return result
}

func stagedOrder(action *receipt.Action, report *receipt.TreeReport) *order {
	return &order{root: action.Root, sets: changesOf(action, report), since: action.Started, staged: true}
}

func noteInPlace(folder state.Folder, report *verifier.Report) error {
	if !report.MayLand() {
		return nil
	}
	changes := leftoversOf(report.Action, report.Tree)
	if len(changes) == 0 {
		return nil
	}
	unlock, err := lockProject(folder, report.Action.Root)
	if err != nil {
		return err
	}
	defer unlock()
	return updateLeftovers(folder, report.Action.Root, changes)
}

func lockProject(folder state.Folder, root string) (unlock func(), err error) {
	project, err := folder.Project(root)
	if err != nil {
		return nil, err
	}
	return project.Lock(state.Exclusive)
}

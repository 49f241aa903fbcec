package landing

import (
	"slices"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// leftoverChange takes a path's entry in the list of leftovers from one digest to another; zero is no entry.
type leftoverChange struct {
	_        struct{} `cbor:",toarray"`
	Path     receipt.Path
	From, To receipt.Digest
}

// leftoversOf lists what a run that kept to its declaration adds to the leftovers, and takes from them.
// A file that the caller asked for by name, or as source, is work and no leftover.
func leftoversOf(action *receipt.Action, report *receipt.TreeReport) (changes []leftoverChange) {
	d := &action.Declaration
	for i := range report.Changes {
		c := &report.Changes[i]
		isNew := c.Class == receipt.ClassSource && c.Status == receipt.Created
		if !c.Status.IsChange() || (!isNew && c.Class != receipt.ClassLeftover) || !d.Lands(c) {
			continue
		}
		next := leftoverChange{Path: c.Path}
		if !isNew {
			next.From = leftoverDigest(c.Before)
		}
		named := func(e receipt.Expectation) bool { return e.Target == string(c.Path) }
		if d.Writes(receipt.SetNew) && !d.Writes(receipt.SetSource) && !d.Write.Covers(c.Path) && !slices.ContainsFunc(d.Expect, named) {
			next.To = leftoverDigest(c.After)
		}
		if next.From != next.To {
			changes = append(changes, next)
		}
	}
	return changes
}

func leftoverDigest(entry receipt.Entry) receipt.Digest {
	if entry.Type == receipt.Folder || entry.Type == receipt.Special {
		return state.FolderMark
	}
	return entry.Content
}

func reverseLeftovers(changes []leftoverChange) []leftoverChange {
	reversed := slices.Clone(changes)
	for i, c := range changes {
		reversed[i].From, reversed[i].To = c.To, c.From
	}
	return reversed
}

// updateLeftovers needs the project's lock to be held.
func updateLeftovers(folder state.Folder, root string, changes []leftoverChange) error {
	project, err := folder.Project(root)
	if err != nil {
		return err
	}
	updates := make(map[receipt.Path]receipt.Digest, len(changes))
	for _, c := range changes {
		updates[c.Path] = c.To
	}
	return project.UpdateLeftovers(updates)
}

package inotify

import (
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// noteArrivals records the folders that came into the real tree after the survey. They show
// through the overlay and raise no event, so nothing that the command did in them was seen.
func (j *journal) noteArrivals(view source.Folder, upper protocol.Handle, at receipt.Path) {
	// Whatever the command wrote, even for a moment, left its folder in the upper layer.
	written := source.Descriptor(j.request.Files[upper].Fd())
	for _, path := range j.unwatched(written, at, func(receipt.Path) bool { return true }) {
		*j.at(path, nil) |= receipt.SawFolder | receipt.SawLate
	}
	// A read leaves no trace, so every folder in which one would matter is looked at.
	for _, path := range j.unwatched(view, at, j.guardsReadsIn) {
		if j.request.Action.Declaration.RestrictsReadsIn(path) || j.mayHoldHidden(path) {
			*j.at(path, nil) |= receipt.SawFolder | receipt.SawUnwatched
		}
	}
}

func (j *journal) guardsReadsIn(path receipt.Path) bool {
	declared := &j.request.Action.Declaration
	return declared.RestrictsReadsIn(path) || declared.HidesIn(path)
}

func (j *journal) mayHoldHidden(path receipt.Path) bool {
	// A command that wrote there may have removed what it read.
	if j.seen(path).Any(receipt.SawLate) {
		return true
	}
	opened, err := source.Descend(j.locate(path))
	if err != nil {
		return true
	}
	defer opened.Close()
	hide := j.request.Action.Declaration.Hide
	found, err := source.Search(opened, path, hide, hide.Covers)
	return len(found) > 0 || err != nil
}

// noteDeparture marks a folder that the command removes, if it came from outside, since no later look can find it.
func (j *journal) noteDeparture(path receipt.Path) {
	if j.request.Action.Mode != receipt.Staged || j.seen(path).Any(receipt.SawCreate) {
		return
	}
	if j.surveyed == nil {
		j.surveyed = map[receipt.Path]bool{}
		for _, watched := range j.watcher.folders[mainQueue] {
			j.surveyed[watched.path] = j.surveyed[watched.path] || watched.original
		}
	}
	if !j.surveyed[path] {
		if *j.at(path, nil) |= receipt.SawLate; j.guardsReadsIn(path) {
			*j.at(path, nil) |= receipt.SawUnwatched
		}
	}
}

// unwatched returns the topmost of guide's folders that matter and have no watch,
// or have one under the name from which someone else moved them. guide lies at path.
func (j *journal) unwatched(guide source.Folder, path receipt.Path, matters func(receipt.Path) bool) (found []receipt.Path) {
	if !matters(path) {
		return nil
	}
	var mutex sync.Mutex
	var visit func(v *source.Visit)
	visit = func(v *source.Visit) {
		j.meter.Steps.Add(1)
		switch watched, err := j.watchAt(v.Path); {
		case err != nil:
			j.watcher.fail(v.Path, err)
		case watched.original && watched.path == v.Path:
			subfolders, err := subfoldersOf(v)
			j.watcher.fail(v.Path, err)
			for _, name := range subfolders {
				if matters(v.Path.Join(name)) {
					v.Enter(name, visit)
				}
			}
		case watched.original || !watched.listed:
			mutex.Lock()
			defer mutex.Unlock()
			found = append(found, v.Path)
		}
	}
	source.Walk(guide, path, visit, j.watcher.fail)
	return found
}

func (j *journal) watchAt(path receipt.Path) (*folder, error) {
	opened, err := source.Descend(j.locate(path))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return j.watchPatiently(opened, path)
}

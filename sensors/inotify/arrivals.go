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
	j.markUnwatched(written, at, receipt.SawLate, func(receipt.Path) bool { return true })
	// A read leaves no trace, so every folder in which one would matter is looked at.
	j.markUnwatched(view, at, receipt.SawUnwatched, j.request.Action.Declaration.RestrictsReadsIn)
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
		if *j.at(path, nil) |= receipt.SawLate; j.request.Action.Declaration.RestrictsReadsIn(path) {
			*j.at(path, nil) |= receipt.SawUnwatched
		}
	}
}

// markUnwatched marks the topmost of guide's folders that matter and have no watch,
// or have one under the name from which someone else moved them. guide lies at path.
func (j *journal) markUnwatched(guide source.Folder, path receipt.Path, mark receipt.Seen, matters func(receipt.Path) bool) {
	if !matters(path) {
		return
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
			*j.at(v.Path, nil) |= receipt.SawFolder | mark
		}
	}
	source.Walk(guide, path, visit, j.watcher.fail)
}

func (j *journal) watchAt(path receipt.Path) (*folder, error) {
	opened, err := source.Descend(j.locate(path))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return j.watchPatiently(opened, path)
}

package inotify

import (
	"errors"
	"sync"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// lateWait outlasts another run's attempt to arm, which may take all the free watches for a moment.
const lateWait = 3 * time.Second

// watchLate watches a folder that has just appeared at path, and records what it already holds as created.
func (j *journal) watchLate(path receipt.Path, moved bool) {
	*j.at(path, nil) |= receipt.SawLate
	opened, err := source.Descend(j.locate(path))
	if err != nil {
		j.watcher.fail(path, err)
		return
	}
	defer opened.Close()
	var mutex sync.Mutex
	var visit func(v *source.Visit)
	visit = func(v *source.Visit) {
		j.meter.Steps.Add(1)
		watched, err := j.watchPatiently(v.Folder, v.Path)
		var nodes []source.Node
		if err == nil {
			nodes, err = v.Entries()
		}
		if err != nil {
			j.watcher.fail(v.Path, err)
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		// The tree is ahead of the events. An original folder that turns up under
		// a newly made one's name keeps its own until the event of its move.
		if watched.original && !moved {
			return
		}
		// The walk of its parent may have found it first, and its own events say the rest.
		if watched.listed && watched.path == v.Path && !moved {
			return
		}
		watched.path, watched.listed = v.Path, true
		for _, node := range nodes {
			seen := receipt.SawCreate | receipt.SawPresent
			if node.Type == receipt.Folder {
				seen |= receipt.SawFolder | receipt.SawLate
				v.Enter(node.Name, visit)
			}
			j.note(v.Path, []byte(node.Name), seen, false)
		}
	}
	source.Walk(opened, path, visit, j.watcher.fail)
}

func (j *journal) watchPatiently(opened source.Folder, path receipt.Path) (*folder, error) {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		var watched *folder
		var err error
		if errInside := inside(opened, func() { watched, err = j.watcher.watch(".", path, false) }); errInside != nil {
			return nil, errInside
		}
		if !errors.Is(err, errNoWatches) || j.MaxWatches > 0 || j.watcher.exhausted.Load() || time.Since(start) > lateWait {
			return watched, err
		}
		j.meter.Steps.Add(1)
	}
}

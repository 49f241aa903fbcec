package enforcer

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// findHidden lists what --hide removes from the sandbox. That includes .git if it holds a copy of a match.
func (r *run) findHidden() error {
	globs := r.action.Declaration.Hide
	if len(globs) == 0 {
		return nil
	}
	tracked, errTracks := source.Tracks(r.action.Root, globs)
	root, errOpen := source.OpenFolder(r.action.Root)
	if err := errors.Join(errTracks, errOpen); err != nil {
		return fmt.Errorf("--hide: %w", err)
	}
	defer root.Close()

	var mutex sync.Mutex
	var problem error
	failed := func(path receipt.Path, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		problem = fmt.Errorf("--hide: cannot look for matches in %s: %w", path, err)
	}
	var visit func(*source.Visit)
	visit = func(v *source.Visit) {
		nodes, err := v.Entries()
		if err != nil {
			failed(v.Path, err)
		}
		for _, node := range nodes {
			switch path := v.Path.Join(node.Name); {
			case globs.Covers(path) || (tracked && node.Name == receipt.GitName):
				mutex.Lock()
				r.hidden = append(r.hidden, path)
				mutex.Unlock()
			case node.Type == receipt.Folder && globs.LeadsInto(path):
				v.Enter(node.Name, visit)
			}
		}
	}
	source.Walk(root, receipt.RootPath, visit, failed)
	if slices.Contains(r.hidden, receipt.GitName) {
		r.action.GitFolder = ""
	}
	return problem
}

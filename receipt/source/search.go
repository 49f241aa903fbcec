package source

import (
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

// Search returns, in no order, the topmost paths beneath top that are wanted. top lies at start.
// It enters only the folders that globs lead into, and fails if it cannot list one.
func Search(top Folder, start receipt.Path, globs receipt.Globs, wanted func(receipt.Path) bool) (found []receipt.Path, problem error) {
	var mutex sync.Mutex
	failed := func(path receipt.Path, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if !IsGone(err) {
			problem = Problem{path, err}
		}
	}
	var visit func(*Visit)
	visit = func(v *Visit) {
		nodes, err := v.Entries()
		if err != nil {
			failed(v.Path, err)
		}
		for _, node := range nodes {
			switch path := v.Path.Join(node.Name); {
			case wanted(path):
				mutex.Lock()
				found = append(found, path)
				mutex.Unlock()
			case node.Type == receipt.Folder && globs.LeadsInto(path):
				v.Enter(node.Name, visit)
			}
		}
	}
	Walk(top, start, visit, failed)
	return found, problem
}

package norms

import (
	"fmt"
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/verifier/predicate"
)

// files serves predicates the very bytes that the final source digest covers.
type files struct {
	root    string
	listing func() ([]string, map[string]receipt.Digest)
}

func newFiles(root string, final *source.Snapshot) files {
	return files{root, sync.OnceValues(func() (paths []string, contents map[string]receipt.Digest) {
		contents = map[string]receipt.Digest{}
		for path, node := range final.Files() {
			if node.Type == receipt.File {
				paths, contents[string(path)] = append(paths, string(path)), node.Content
			}
		}
		return paths, contents
	})}
}

func (f files) Paths() []string {
	paths, _ := f.listing()
	return paths
}

func (f files) Read(path string) ([]byte, error) {
	_, contents := f.listing()
	want, listed := contents[path]
	if !listed {
		return nil, fmt.Errorf("%s is not a regular file of the final source", path)
	}
	data, err := readRegular(f.root, path, predicate.MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if receipt.Sum(data) != want {
		return nil, fmt.Errorf("%s changed while the turn was ending", path)
	}
	return data, nil
}

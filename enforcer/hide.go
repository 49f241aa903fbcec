package enforcer

import (
	"errors"
	"fmt"
	"slices"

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
	var err error
	r.hidden, err = source.Search(root, receipt.RootPath, globs, func(path receipt.Path) bool {
		_, name := path.Split()
		return globs.Covers(path) || (tracked && name == receipt.GitName)
	})
	if err != nil {
		return fmt.Errorf("--hide: cannot look for matches in %w", err)
	}
	if slices.Contains(r.hidden, receipt.GitName) {
		r.action.GitFolder = ""
	}
	return nil
}

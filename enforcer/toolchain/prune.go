package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
)

// LayersName is the folder, in a project's part of the state folder, that holds its cache layers.
const LayersName = "caches"

// IdleAge is how long a project keeps caches that no run adds to.
const IdleAge = 30 * 24 * time.Hour

// Prune drops the caches of each project whose root is gone, or to which no run has added for idle.
// It returns their roots. A layer that a run is using stays.
func Prune(folder state.Folder, idle time.Duration, dryRun bool) (roots []string, err error) {
	projects, err := folder.Projects()
	for _, project := range projects {
		stack := layerStack{folder: project.Path(LayersName)}
		info, missing := os.Stat(stack.folder)
		if missing != nil || len(stack.numbers()) == 0 {
			continue
		}
		if _, gone := os.Lstat(project.Root); time.Since(info.ModTime()) < idle && !errors.Is(gone, fs.ErrNotExist) {
			continue
		}
		if !dryRun {
			err = errors.Join(err, stack.clear())
		}
		if dryRun || len(stack.numbers()) == 0 {
			roots = append(roots, project.Root)
		}
	}
	return roots, err
}

// clear goes from the top, and by renames, so that what remains is always an earlier state.
func (s *layerStack) clear() error {
	stack, err := lock(s.folder, state.Exclusive)
	if err != nil {
		return err
	}
	defer stack.Close()
	aside := filepath.Join(s.folder, incomingName)
	for _, number := range s.numbers() {
		if idle, err := isIdle(s.path(number)); !idle {
			return errors.Join(err, os.RemoveAll(aside))
		}
		if err := errors.Join(os.RemoveAll(aside), os.Rename(s.path(number), aside)); err != nil {
			return err
		}
	}
	return os.RemoveAll(aside)
}

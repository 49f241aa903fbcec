package state

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/receipt"
)

// markLast points the project's link at the run, and the state folder's at the project.
func (f Folder) markLast(id receipt.RunID, root string) (unmark func(), err error) {
	project, err := f.Project(root)
	if err != nil {
		return nil, err
	}
	unmarkRun, errRun := swapLink(project.Path(Last), string(id))
	unmarkProject, errProject := swapLink(f.Path(Last), projectName(root))
	return func() { unmarkRun(); unmarkProject() }, cmp.Or(errRun, errProject)
}

// swapLink sets a link, and returns how to set it back unless someone else has set it since.
func swapLink(name, value string) (restore func(), err error) {
	previous, _ := os.Readlink(name)
	if previous == value {
		return func() {}, nil
	}
	return func() {
		if current, _ := os.Readlink(name); current == value && previous == "" {
			_ = os.Remove(name)
		} else if current == value {
			_ = writeLink(name, previous) // Find reports a link that leads nowhere
		}
	}, writeLink(name, value)
}

func (f Folder) last() (receipt.RunID, error) {
	newestName, _ := os.Readlink(f.Path(Last))
	candidates := []string{newestName}
	if here, err := workingFolder(); err == nil {
		candidates = nil
		if newest, err := f.namedProject(newestName); err == nil && receipt.Within(newest.Root, here) {
			candidates = append(candidates, newestName)
		}
		for ; here != "/"; here = filepath.Dir(here) {
			candidates = append(candidates, projectName(here))
		}
		candidates = append(candidates, newestName)
	}
	for _, name := range candidates {
		id, err := os.Readlink(f.Path(projectsName, name, Last))
		if err == nil && f.knows(id) {
			return receipt.RunID(id), nil
		} else if err == nil {
			return "", fmt.Errorf("the last run, %s, was removed; `bailiff list` shows the others", id)
		}
	}
	return "", ErrNoRuns
}

func workingFolder() (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(here)
}

package state

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Project is the part of the state folder that belongs to one root.
type Project struct {
	Root string
	// Dir exists. Other packages keep their caches and records beneath it.
	Dir string
}

const (
	projectsName  = "projects"
	rootName      = "root"
	leftoversName = "leftovers"
)

func projectName(root string) string { return receipt.Sum([]byte(root)).String()[:32] }

// Project returns the project of root, an absolute path with symlinks resolved.
func (f Folder) Project(root string) (Project, error) {
	p := Project{Root: root, Dir: f.Path(projectsName, projectName(root))}
	if Exists(p.Path(rootName)) {
		return p, nil
	}
	return p, WriteFile(p.Path(rootName), []byte(root))
}

// Projects returns every project that has been used.
func (f Folder) Projects() ([]Project, error) {
	names, err := Names(f.Path(projectsName))
	var projects []Project
	for _, name := range names {
		if p, err := f.namedProject(name); err == nil {
			projects = append(projects, p)
		}
	}
	return projects, err
}

func (f Folder) namedProject(name string) (Project, error) {
	root, err := os.ReadFile(f.Path(projectsName, name, rootName))
	return Project{Root: string(root), Dir: f.Path(projectsName, name)}, err
}

// Path names something in the project's folder.
func (p Project) Path(names ...string) string { return filepath.Join(p.Dir, filepath.Join(names...)) }

// Lock guards the real tree. Landing holds it Exclusive; whoever needs the tree to stand still holds it Shared.
func (p Project) Lock(mode LockMode) (unlock func(), err error) { return Lock(p.Dir, mode) }

// Leftovers returns the untracked files that default runs left in the root, sorted by path.
func (p Project) Leftovers() ([]protocol.Leftover, error) {
	encoded, err := receipt.ReadFile(p.Path(leftoversName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	leftovers, err := receipt.Decode[[]protocol.Leftover](encoded)
	if err != nil {
		// A power cut can damage the list. Without it the files count as source, which is stricter.
		return nil, nil
	}
	return leftovers, nil
}

// FolderMark stands in UpdateLeftovers for the digest of a folder, which has none.
var FolderMark = receipt.Digest{1}

// UpdateLeftovers sets each path's digest, and forgets a path whose digest is zero. The caller holds the Exclusive lock.
func (p Project) UpdateLeftovers(updates map[receipt.Path]receipt.Digest) error {
	if len(updates) == 0 {
		return nil
	}
	known, err := p.Leftovers()
	if err != nil {
		return err
	}
	all := make(map[receipt.Path]receipt.Digest, len(known)+len(updates))
	for _, leftover := range known {
		all[leftover.Path] = cmp.Or(leftover.Content, FolderMark)
	}
	maps.Copy(all, updates)
	var next []protocol.Leftover
	for path, content := range all {
		if content == FolderMark {
			next = append(next, protocol.Leftover{Path: path})
		} else if !content.IsZero() {
			next = append(next, protocol.Leftover{Path: path, Content: content})
		}
	}
	slices.SortFunc(next, func(a, b protocol.Leftover) int { return cmp.Compare(a.Path, b.Path) })
	if slices.Equal(known, next) {
		return nil
	}
	encoded, err := receipt.Encode(next)
	if err != nil {
		return err
	}
	return WriteFile(p.Path(leftoversName), encoded)
}

package source

import (
	"io/fs"
	"path"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// Patched is a tree as it will be once changes have reached it. Nothing is written.
type Patched struct {
	before *Snapshot
	// old holds what the changes leave alone, and changed what they do not.
	old, changed Folder
	root         *patch
	// newIndex is set if git may now track other paths.
	newIndex, newSource bool
}

// patch is the changes at and beneath one path.
type patch struct {
	// after is nil if only something beneath the path changed.
	after   *receipt.Entry
	beneath map[string]*patch
	// replaced is set if there was no folder here.
	replaced bool
}

func (p *patch) at(name string) *patch {
	if p == nil {
		return nil
	}
	return p.beneath[name]
}

// Patch starts with the snapshot's tree, which is open as old. The changed files will be read from changed.
func (s *Snapshot) Patch(old, changed Folder) *Patched {
	return &Patched{before: s, old: old, changed: changed, root: &patch{}}
}

// Add applies one classified change.
func (p *Patched) Add(change *receipt.Change) {
	at, last := p.root, ""
	for _, last = range change.Path.Names() {
		if at.beneath[last] == nil {
			if at.beneath == nil {
				at.beneath = map[string]*patch{}
			}
			at.beneath[last] = &patch{}
		}
		at = at.beneath[last]
	}
	at.after, at.replaced = &change.After, last != "" && change.Before.Type != receipt.Folder
	p.newIndex = p.newIndex || (change.Class == receipt.ClassGit && (last == IndexName || last == receipt.GitName))
	// An output may stop being one if it is, or was, a folder.
	p.newSource = p.newSource || p.newIndex || last == ignoreName || last == receipt.GitName || change.Class == receipt.ClassSource ||
		change.Class == receipt.ClassLeftover || (change.Status == receipt.Modified && change.Before.Type != change.After.Type)
}

// Root returns the patched tree.
func (p *Patched) Root() Folder {
	return &patchedFolder{tree: p, path: receipt.RootPath, patch: p.root, known: p.before.Root, newRules: p.newIndex}
}

// Digest returns the source digest that the tree will have, by the .gitignore files and indexes that it will have.
func (p *Patched) Digest() receipt.Digest {
	if !p.newSource {
		return p.before.Digest()
	}
	options := p.before.options
	options.Everything, options.Cache = false, nil
	after := Scan(p.Root(), options)
	for _, problem := range after.Problems() {
		p.before.Fail(problem.Path, problem.Err)
	}
	return after.Digest()
}

// patchedFolder answers from the snapshot and the changes, and goes to the disk only for what neither knows.
type patchedFolder struct {
	tree  *Patched
	path  receipt.Path
	patch *patch
	known *Dir
	// newRules is set where the snapshot's idea of source may no longer hold.
	newRules bool
}

func (f *patchedFolder) Entries() ([]Node, error) {
	var old []Node
	switch {
	case f.patch != nil && f.patch.replaced:
	case f.known != nil:
		old = f.known.Nodes
	default:
		folder, err := Descend(f.tree.old, f.path)
		if err == nil {
			old, err = folder.Entries()
			folder.Close()
		}
		if err != nil && !IsGone(err) {
			return nil, err
		}
	}
	var nodes []Node
	for _, node := range old {
		if f.patch.at(node.Name) == nil {
			if f.changesRules() {
				node.Dir = nil
			}
			nodes = append(nodes, node)
		}
	}
	if f.patch != nil {
		for name, p := range f.patch.beneath {
			if p.after == nil {
				nodes = append(nodes, Node{Name: name, Stat: Stat{Type: receipt.Folder}})
			} else if p.after.Type != receipt.Absent {
				nodes = append(nodes, Node{Name: name, Stat: Stat{Type: p.after.Type, Mode: p.after.Mode}, Content: p.after.Content})
			}
		}
	}
	return nodes, nil
}

func (f *patchedFolder) changesRules() bool {
	git := f.patch.at(receipt.GitName)
	return f.newRules || f.patch.at(ignoreName) != nil || (git != nil && (git.after != nil || git.at(IndexName) != nil))
}

// onDisk calls use where the entry's present state can be read.
func onDisk[T any](f *patchedFolder, name string, use func(Folder, string) (T, error)) (T, error) {
	root := f.tree.old
	if p := f.patch.at(name); p != nil && p.after != nil {
		if root = f.tree.changed; p.after.Type == receipt.Absent {
			var none T
			return none, fs.ErrNotExist
		}
	}
	return At(root, f.path.Join(name), use)
}

func (f *patchedFolder) Stat(name string) (Stat, error)     { return onDisk(f, name, Folder.Stat) }
func (f *patchedFolder) OpenFile(name string) (File, error) { return onDisk(f, name, Folder.OpenFile) }
func (f *patchedFolder) Readlink(name string) (string, error) {
	// Most names that a path passes through are known to be no symlinks.
	if p, node := f.patch.at(name), f.known.Find(name); (p != nil && (p.after == nil || p.after.Type != receipt.Symlink)) || (p == nil && node != nil && node.Type != receipt.Symlink) {
		return "", fs.ErrInvalid
	}
	return onDisk(f, name, Folder.Readlink)
}
func (f *patchedFolder) Close() {}

func (f *patchedFolder) Open(name string) (Folder, error) {
	if name == "." {
		return f, nil
	}
	inner := &patchedFolder{f.tree, f.path.Join(name), f.patch.at(name), f.known.Sub(name), f.changesRules()}
	if inner.patch == nil && inner.known == nil {
		return Descend(f.tree.old, inner.path)
	}
	if inner.patch != nil && inner.patch.after != nil && inner.patch.after.Type != receipt.Folder {
		return nil, fs.ErrNotExist
	}
	return inner, nil
}

func (f *patchedFolder) Follow(target string) (Folder, error) {
	if path.IsAbs(target) {
		return f.tree.old.Follow(target)
	}
	if target = path.Join(string(f.path), target); target != ".." && !strings.HasPrefix(target, "../") {
		if folder, err := Descend(f.tree.Root(), receipt.Path(target)); err == nil {
			return folder, nil
		}
	}
	return f.tree.old.Follow(target)
}

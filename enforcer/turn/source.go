package turn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/verifier/check"
)

// maxChanged bounds the changed paths that a turn lists.
const maxChanged = 4096

type snapshot = source.Snapshot

// scan reads the source while no landing is under way, with the tree sensor's stat cache.
func scan(folder state.Folder, root string, outputs receipt.Globs) (*snapshot, error) {
	landing.Recover(folder, func(string, ...any) {})
	store, err := folder.Project(root)
	if err != nil {
		return nil, err
	}
	unlock, err := store.Lock(state.Shared)
	if err != nil {
		return nil, err
	}
	defer unlock()
	files, err := source.ReadCached(root, outputs, store.Path("tree"))
	if err != nil {
		return nil, fmt.Errorf("read the source in %s: %w", root, err)
	}
	return files, nil
}

func paths(files *snapshot) (list []receipt.Path) {
	for path := range files.Files() {
		list = append(list, path)
	}
	return list
}

// identity differs wherever the source digest would.
func identity(node *source.Node) receipt.Digest {
	id := node.Content
	id[0] ^= byte(node.Type)
	id[1] ^= byte(node.Mode & 0o100)
	return id
}

// encodeSource writes each file as its identity, its path and a NUL.
func encodeSource(files *snapshot) (data []byte) {
	for path, node := range files.Files() {
		id := identity(node)
		data = append(append(append(data, id[:]...), path...), 0)
	}
	return data
}

func (t *Turn) loadFirstSource() error {
	data, err := os.ReadFile(t.path(sourceName))
	if err != nil {
		return damaged(err)
	}
	const size = len(receipt.Digest{})
	t.first = make(map[receipt.Path]receipt.Digest, len(data)/(2*size))
	for len(data) > 0 {
		path, rest, whole := bytes.Cut(data[min(size, len(data)):], []byte{0})
		if !whole {
			return damaged(errors.New("its list of source files is cut short"))
		}
		t.first[receipt.Path(path)], data = receipt.Digest(data), rest
	}
	return nil
}

// changes lists what differs from the turn's first source, in order of path.
func (t *Turn) changes(files *snapshot) ([]receipt.ChangedFile, error) {
	if files.Digest() == t.Opening.Source {
		return nil, nil
	}
	if t.first == nil {
		if err := t.loadFirstSource(); err != nil {
			return nil, err
		}
	}
	gone := maps.Clone(t.first)
	var changed []receipt.ChangedFile
	for path, node := range files.Files() {
		file := receipt.ChangedFile{Path: path, Status: receipt.Created, Dated: receipt.Time(node.Modified), Written: receipt.Time(node.Changed)}
		before, existed := gone[path]
		if delete(gone, path); existed {
			file.Status = receipt.Modified
		}
		if before != identity(node) {
			changed = append(changed, file)
		}
	}
	for path := range gone {
		changed = append(changed, receipt.ChangedFile{Path: path, Status: receipt.Deleted})
	}
	slices.SortFunc(changed, func(a, b receipt.ChangedFile) int { return cmp.Compare(a.Path, b.Path) })
	return changed, nil
}

// mostTelling cuts a long list down to the files that were there before, then new tests and build files, then the rest.
func mostTelling(changed []receipt.ChangedFile) []receipt.ChangedFile {
	if len(changed) <= maxChanged {
		return changed
	}
	var ranks [4][]receipt.ChangedFile
	for _, file := range changed {
		rank := 0
		if file.Status == receipt.Created {
			rank = 2
		}
		if !check.IsTestFile(file.Path) && !check.IsBuildFile(file.Path) {
			rank++
		}
		ranks[rank] = append(ranks[rank], file)
	}
	return slices.Concat(ranks[:]...)[:maxChanged]
}

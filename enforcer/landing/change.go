package landing

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// guard says what happens when someone else has changed a path meanwhile.
type guard uint8

const (
	// replaceable is an output: the later writer wins.
	replaceable guard = iota
	// guarded must be as the run found it, or already as the run left it.
	guarded
	// contested changed during the run, so what the run found is unknown.
	contested
)

// attributes is what changes about an entry that stays where it is.
type attributes struct {
	_        struct{} `cbor:",toarray"`
	Mode     uint32
	Modified int64
}

func (s stamp) attributes() attributes {
	return attributes{Mode: s.Mode & allModeBits, Modified: s.Modified}
}

// change takes one path from Before to After.
type change struct {
	_             struct{} `cbor:",toarray"`
	Path          receipt.Path
	Before, After receipt.Entry
	Guard         guard
	// Precious marks source and git's data, which no build can make again.
	Precious bool
	// Touched marks equal content and mode.
	Touched bool
	// Restore is set on the way back, for an entry that stays and so has no copy to read attributes from.
	Restore *attributes
}

func (c *change) installs() bool { return c.After.Type != receipt.Absent && !c.Touched }

// changeSet is the changes to one tree, each folder just before its content.
type changeSet struct {
	_       struct{} `cbor:",toarray"`
	Layer   state.Layer
	Tree    string
	Changes []change
}

// treeOrder sorts as if the slash were the lowest byte.
func treeOrder(a, b change) int {
	if a.Path == receipt.RootPath || b.Path == receipt.RootPath {
		return cmp.Compare(len(a.Path.Names()), len(b.Path.Names()))
	}
	for i := range min(len(a.Path), len(b.Path)) {
		switch x, y := a.Path[i], b.Path[i]; {
		case x == y:
		case x == '/':
			return -1
		case y == '/':
			return 1
		default:
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a.Path), len(b.Path))
}

// cutWithin splits off the leading changes that lie within folder.
func cutWithin(changes []change, folder receipt.Path) (within, rest []change) {
	if len(changes) == 0 || !changes[0].Path.Within(folder) {
		return nil, changes
	}
	n := sort.Search(len(changes), func(i int) bool { return !changes[i].Path.Within(folder) })
	return changes[:n], changes[n:]
}

// locate returns the layer that holds a reported path, and its path there.
func locate(action *receipt.Action, c *receipt.Change) (state.Layer, receipt.Path) {
	if action.GitFolder != "" {
		if inside, ok := strings.CutPrefix(string(c.Path), receipt.GitName+"/"); ok {
			return state.GitLayer, receipt.Path(inside)
		}
		if c.Path == receipt.GitName && c.Before.Type == receipt.Folder && c.After.Type == receipt.Folder {
			return state.GitLayer, receipt.RootPath
		}
	}
	return state.RootLayer, c.Path
}

func treeOf(action *receipt.Action, layer state.Layer) string {
	if layer == state.GitLayer {
		return action.GitFolder
	}
	return action.Root
}

// lands also spares a hidden path, which the command could not see in the folder that it deleted.
func lands(action *receipt.Action, c *receipt.Change) bool {
	return action.Declaration.Lands(c) && (c.Status != receipt.Deleted || !action.Declaration.Hide.Covers(c.Path))
}

// changesOf picks from TREE_DIFF's list what is meant for the real tree.
func changesOf(action *receipt.Action, report *receipt.TreeReport) []changeSet {
	byLayer := map[state.Layer][]change{}
	for i := range report.Changes {
		reported := &report.Changes[i]
		if !lands(action, reported) {
			continue
		}
		layer, path := locate(action, reported)
		c := change{Path: path, Before: reported.Before, After: reported.After, Touched: reported.Status == receipt.Touched}
		c.Precious = reported.Class == receipt.ClassSource || reported.Class == receipt.ClassGit
		switch {
		case slices.Contains(action.Redirects, reported.Path):
			// The caller is still writing to this file, and `make clean > log` must not take it away.
			if !c.installs() {
				continue
			}
			c.Guard = contested
		case reported.Class == receipt.ClassOutput:
		case reported.Flags&receipt.Contested != 0 && !reported.IsFolder():
			c.Guard = contested
		default:
			c.Guard = guarded
		}
		byLayer[layer] = append(byLayer[layer], c)
	}
	var sets []changeSet
	// Git's data goes last, so that it never names work that is not yet in the root.
	for _, layer := range state.Layers() {
		if changes := byLayer[layer]; len(changes) > 0 {
			slices.SortFunc(changes, treeOrder)
			sets = append(sets, changeSet{Layer: layer, Tree: treeOf(action, layer), Changes: changes})
		}
	}
	return sets
}

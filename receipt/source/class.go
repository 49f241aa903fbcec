package source

import (
	"github.com/bailiff/bailiff/receipt"
)

// holding is the strictest kind of thing beneath a folder.
type holding uint8

const (
	holdsNothing holding = iota
	holdsOutputs
	holdsLeftovers
	holdsSource
)

// Classifier says what each path was to the project when a snapshot was taken. It is for one goroutine.
type Classifier struct {
	snapshot *Snapshot
	// leftovers holds the content that earlier runs left at each path; zero for a folder, FIFO or socket.
	leftovers map[receipt.Path]receipt.Digest
	holdings  map[*Dir]holding
	places    map[receipt.Path]place
}

// place is what a path inherits from the folders above it.
type place struct {
	// dir is nil for a folder that did not exist or was not entered.
	dir   *Dir
	rules rules
	// sourceDepth counts the leading folders that held source, and allSource says that all did.
	sourceDepth      int
	allSource, inGit bool
	// holds is that of the nearest folder that held anything.
	holds holding
}

// NewClassifier takes a snapshot whose source has been read.
func NewClassifier(snapshot *Snapshot, leftovers map[receipt.Path]receipt.Digest) *Classifier {
	root := place{dir: snapshot.Root, rules: snapshot.Root.rules, allSource: true, holds: holdsSource}
	return &Classifier{snapshot, leftovers, map[*Dir]holding{}, map[receipt.Path]place{receipt.RootPath: root}}
}

// Classify returns the class of path, and how many of its leading folders held
// source. A path that did not exist has the class that it would have had as a folder or not.
func (c *Classifier) Classify(path receipt.Path, before receipt.Entry, isFolder bool) (receipt.Class, int) {
	if path == receipt.RootPath {
		return receipt.ClassSource, 0
	}
	folder, name := path.Split()
	outer := c.place(folder)
	if before.Type != receipt.Absent {
		isFolder = before.Type == receipt.Folder
	}
	class, inner := receipt.ClassSource, c.enter(outer, path, isFolder)
	switch {
	case inner.inGit:
		class = receipt.ClassGit
	case inner.rules.ignored && inner.rules.excluded:
		class = receipt.ClassOutput
	case before.Type == receipt.Absent:
	case isFolder && inner.holds == holdsOutputs:
		class = receipt.ClassOutput
	case isFolder && inner.holds == holdsLeftovers:
		class = receipt.ClassLeftover
	case !inner.allSource && (isFolder || before.Type == receipt.Special || !before.Content.IsZero()) && c.isLeftover(outer.rules, folder, name, before.Content):
		class = receipt.ClassLeftover
	}
	return class, outer.sourceDepth
}

func (c *Classifier) place(folder receipt.Path) place {
	found, known := c.places[folder]
	if !known {
		parent, _ := folder.Split()
		found = c.enter(c.place(parent), folder, true)
		c.places[folder] = found
	}
	return found
}

func (c *Classifier) enter(outer place, path receipt.Path, isFolder bool) place {
	folder, name := path.Split()
	inner := outer
	inner.inGit = outer.inGit || (outer.allSource && name == receipt.GitName)
	if inner.dir, inner.allSource = outer.dir.Sub(name), false; inner.dir == nil || !isFolder {
		inner.rules = c.snapshot.judge(outer.rules, folder, name, isFolder)
		return inner
	}
	inner.rules = inner.dir.rules
	if holds := c.holding(inner.dir, path); holds != holdsNothing {
		if inner.holds = holds; holds == holdsSource {
			inner.allSource, inner.sourceDepth = true, outer.sourceDepth+1
		}
	}
	return inner
}

func (c *Classifier) holding(dir *Dir, path receipt.Path) holding {
	holds, known := c.holdings[dir]
	if known || dir.rules.excluded {
		return holds
	}
	for i := 0; i < len(dir.Nodes) && holds != holdsSource; i++ {
		switch node := &dir.Nodes[i]; {
		case node.Name == receipt.GitName:
			// A repository is someone's work even when nothing is checked out.
			if _, left := c.leftovers[path.Join(node.Name).Join("HEAD")]; !left {
				holds = holdsSource
			}
		case node.Excluded:
			holds = max(holds, holdsOutputs)
		case node.Dir != nil:
			holds = max(holds, c.holding(node.Dir, path.Join(node.Name)))
		case (node.Type == receipt.Special || !node.Content.IsZero()) && c.isLeftover(dir.rules, path, node.Name, node.Content):
			holds = holdsLeftovers
		default:
			holds = holdsSource
		}
	}
	c.holdings[dir] = holds
	return holds
}

func (c *Classifier) isLeftover(r rules, folder receipt.Path, name string, content receipt.Digest) bool {
	path := folder.Join(name)
	left, found := c.leftovers[path]
	return found && left == content && !c.snapshot.tracks(r.repository, path, content.IsZero())
}

package source

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// changedSince reports whether the entry may have changed at or after moment.
func (s *Stat) changedSince(moment int64) bool {
	if s.Rounded {
		moment -= 2 * int64(time.Second)
	}
	return s.Changed >= moment
}

// ChangedDuring reports whether the entry may have changed between start and now.
// A ctime well in the future is from a clock that was wrong.
func (s *Stat) ChangedDuring(start int64) bool {
	return s.changedSince(start) && s.Changed < time.Now().Add(time.Minute).UnixNano()
}

// ReadAhead reads the source that the cache has never seen, until stop is set, so that Recheck has less to read.
func (s *Snapshot) ReadAhead(root Folder, stop *atomic.Bool) {
	var visit func(v *Visit, dir *Dir)
	visit = func(v *Visit, dir *Dir) {
		v.Each(dir.Nodes, func(node *Node) {
			switch {
			case stop.Load() || node.Excluded:
			case node.Dir != nil:
				v.Enter(node.Name, func(v *Visit) { visit(v, node.Dir) })
			case node.Type == receipt.File && s.options.Cache.record(node.Inode) == nil:
				s.measure(v, node)
			}
		})
	}
	Walk(root, receipt.RootPath, func(v *Visit) { visit(v, s.Root) }, func(receipt.Path, error) {}) // Recheck meets them again
}

// recheck finds what became of a listed tree.
type recheck struct {
	*Snapshot
	since   int64
	mutex   sync.Mutex
	changed []receipt.Path
}

// Recheck reads the source of a tree that was listed just after since. It
// returns the source paths that have changed, come or gone since then, in order.
// The snapshot keeps the names that it had.
func (s *Snapshot) Recheck(root Folder, since int64) []receipt.Path {
	r := &recheck{Snapshot: s, since: since}
	s.Recount()
	Walk(root, receipt.RootPath, func(v *Visit) { r.visit(v, s.Root) }, s.Fail)
	slices.Sort(r.changed)
	return slices.Compact(r.changed)
}

func (r *recheck) note(path receipt.Path) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.changed = append(r.changed, path)
}

func (r *recheck) visit(v *Visit, dir *Dir) {
	v.Then(dir.sum)
	r.options.Steps.Add(1)
	// Only a folder with a new ctime can have other entries.
	if stat, err := v.Stat("."); err != nil || stat.ChangedDuring(r.since) {
		r.compareNames(v, dir)
	}
	v.Each(dir.Nodes, func(node *Node) {
		switch {
		case node.Excluded:
		case node.Dir != nil:
			v.Enter(node.Name, func(v *Visit) { r.visit(v, node.Dir) })
		case node.HasContent():
			if stat := r.measure(v, node); !stat.HasContent() || stat.ChangedDuring(r.since) {
				r.note(v.Path.Join(node.Name))
			}
		}
	})
}

func (r *recheck) compareNames(v *Visit, dir *Dir) {
	now, _ := r.Entries(v)
	for i := range dir.Nodes {
		old := &dir.Nodes[i]
		if current := Find(now, old.Name); !old.Excluded && old.Dir != nil && !sameFolder(old, current) {
			r.noteFiles(v.Path.Join(old.Name), old.Dir)
		}
	}
	for i := range now {
		node, old := &now[i], dir.Find(now[i].Name)
		if old != nil && old.Type == node.Type && (old.Dir == nil || sameFolder(old, node)) {
			continue
		}
		switch inner := r.judge(dir.rules, v.Path, node.Name, node.Type == receipt.Folder); {
		case inner.excluded:
		case node.HasContent():
			r.note(v.Path.Join(node.Name))
		case node.Type == receipt.Folder:
			added := &Dir{rules: inner}
			v.Enter(node.Name, func(v *Visit) {
				v.Then(func() { r.noteFiles(v.Path, added) })
				r.list(v, added, false)
			})
		}
	}
}

func sameFolder(old, current *Node) bool {
	return current != nil && current.Type == receipt.Folder && current.Inode == old.Inode
}

func (r *recheck) noteFiles(path receipt.Path, dir *Dir) {
	for folder, node := range dir.All(path) {
		if !node.Excluded && node.HasContent() {
			r.note(folder.Join(node.Name))
		}
	}
}

package tree

import (
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// layer is one watched folder: the root, or a git folder outside it.
type layer struct {
	*Sensor
	// folder is its absolute path, and prefix where its paths are reported.
	folder string
	prefix receipt.Path
	// upper is nil in place.
	tree, upper source.Folder
	before      *source.Snapshot
	after       *source.Patched
	// top is the folder itself, as the command first saw it.
	top source.Node
	// indexes holds git's indexes from before a run in place.
	indexes map[receipt.Path]*source.Index
	// outside holds the source paths that changed in the real tree during a staged run.
	outside map[receipt.Path]bool

	mutex sync.Mutex
	found []*receipt.Change
}

func (s *Sensor) armLayer(folder string, prefix receipt.Path, tree, upper protocol.Handle, options source.Options) (*layer, error) {
	files, staged := s.request.Files, s.request.Action.Mode == receipt.Staged
	l := &layer{Sensor: s, folder: folder, prefix: prefix, tree: source.Descriptor(files[tree].Fd())}
	if staged {
		l.upper, l.before = source.Descriptor(files[upper].Fd()), source.List(l.tree, options)
	} else {
		options.Everything = true
		options.Shut = func(path receipt.Path, err error) bool { return scope.IsShut(&s.request.Action, l.tree, path, err) }
		l.before = source.Scan(l.tree, options)
		l.readBeyondSource()
	}
	l.after = l.before.Patch(l.tree, l.changed())
	var err error
	l.top.Stat, err = l.changed().Stat(".")
	return l, err
}

// changed returns the folder in which the command's changes are.
func (l *layer) changed() source.Folder {
	if l.upper != nil {
		return l.upper
	}
	return l.tree
}

// outer returns the path under which one of the layer's own is reported.
func (l *layer) outer(path receipt.Path) receipt.Path {
	if path == receipt.RootPath {
		return l.prefix
	}
	return l.prefix.Join(string(path))
}

func (l *layer) diff() {
	l.before.Recount()
	source.Walk(l.changed(), receipt.RootPath, func(v *source.Visit) {
		if now, err := v.Stat("."); err != nil {
			l.before.Fail(v.Path, err)
		} else {
			l.compare(v.Path, &l.top, &source.Node{Stat: now})
		}
		if l.upper == nil {
			l.diffInPlace(v, l.before.Root)
		} else {
			l.diffStaged(v, l.tree, l.before.Root, false)
		}
	}, l.before.Fail)
}

// compare records what became of a path that the command changed or touched. Either node may be nil.
func (l *layer) compare(path receipt.Path, old, now *source.Node) {
	change := &receipt.Change{Path: path, Status: receipt.Modified}
	if old != nil {
		change.Before = old.Entry()
	}
	if now != nil {
		change.After = now.Entry()
	}
	switch before, after := change.Before, change.After; {
	case before.Type == receipt.Absent && after.Type == receipt.Absent:
		return
	case before.Type == receipt.Absent:
		change.Status = receipt.Created
	case after.Type == receipt.Absent:
		change.Status = receipt.Deleted
	case before == after && before.Type == receipt.Folder:
		return
	case before == after && (!before.Content.IsZero() || before.Type == receipt.Special):
		change.Status = receipt.Touched
	case l.upper == nil && before.Content.IsZero() && onlyRelinked(old.Stat, now.Stat):
		change.Status = receipt.Touched
	}
	if (old != nil && old.Linked) || (now != nil && now.Linked) {
		change.Flags |= receipt.HardLinked
	}
	if l.outside[path] || (l.upper != nil && old != nil && old.HasContent() && old.ChangedDuring(l.armed)) {
		change.Flags |= receipt.Contested
	}
	l.record(change)
}

func (l *layer) record(change *receipt.Change) {
	if l.gaps.Admit(change.Path) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.found = append(l.found, change)
	}
}

func onlyRelinked(old, now source.Stat) bool {
	old.Changed, old.Linked = now.Changed, now.Linked
	return old == now
}

// stat returns the entry of this name in folder, which lies at path, or nil. folder may be nil.
func (l *layer) stat(folder source.Folder, path receipt.Path, name string) *source.Node {
	if folder == nil {
		return nil
	}
	stat, err := folder.Stat(name)
	if err != nil {
		l.before.Fail(path.Join(name), err)
		return nil
	}
	return &source.Node{Name: name, Stat: stat}
}

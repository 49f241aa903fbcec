package tree

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// readBeyondSource keeps what a run in place could overwrite, and grading will need.
func (l *layer) readBeyondSource() {
	l.indexes = map[receipt.Path]*source.Index{}
	wanted := len(l.expected)+len(l.leftovers) > 0
	for folder, node := range l.before.Root.All(receipt.RootPath) {
		if !node.Excluded || !node.HasContent() {
			continue
		}
		if node.Name == source.IndexName && slices.Contains(l.outer(folder).Names(), receipt.GitName) {
			l.indexes[folder.Join(node.Name)] = indexAt(l.tree, folder.Join(node.Name))
		}
		// A symlink's content is its meaning, and costs one call.
		if node.Type == receipt.Symlink || (wanted && l.needsContent(folder.Join(node.Name))) {
			if opened, err := source.Descend(l.tree, folder); err == nil {
				l.before.HashNow(opened, folder, node)
				opened.Close()
			}
		}
	}
}

// indexAt returns nil if there is no index to read at path.
func indexAt(root source.Folder, path receipt.Path) *source.Index {
	index, _ := source.At(root, path, func(git source.Folder, _ string) (*source.Index, error) { return source.ReadIndex(git) })
	return index
}

// diffInPlace compares a folder with what it held before. known is nil if it is new.
func (l *layer) diffInPlace(v *source.Visit, known *source.Dir) {
	nodes, listed := l.before.Entries(v)
	for i := 0; listed && known != nil && i < len(known.Nodes); i++ {
		if old := &known.Nodes[i]; source.Find(nodes, old.Name) == nil {
			l.compareInPlace(v.Path.Join(old.Name), old, nil)
		}
	}
	v.Each(nodes, func(entry *source.Node) {
		old, now := known.Find(entry.Name), l.stat(v.Folder, v.Path, entry.Name)
		if now != nil && now.Type == receipt.Folder {
			v.Enter(now.Name, func(v *source.Visit) { l.diffInPlace(v, known.Sub(now.Name)) })
		}
		same := old != nil && now != nil && old.Stat == now.Stat
		if same && (old.Settled || old.Content.IsZero()) {
			return
		}
		l.soon(v, now, func() {
			if now != nil {
				l.before.HashNow(v.Folder, v.Path, now)
			}
			if !same || old.Content != now.Content {
				l.compareInPlace(v.Path.Join(entry.Name), old, now)
			}
		})
	})
}

func (l *layer) compareInPlace(path receipt.Path, old, now *source.Node) {
	l.compare(path, old, now)
	if old != nil && (now == nil || now.Type != receipt.Folder) {
		for folder, gone := range old.Dir.All(path) {
			l.compare(folder.Join(gone.Name), gone, nil)
		}
	}
}

package tree

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// diffStaged compares a folder of the upper layer with lower, its twin in the
// real tree. lower and known are nil if there is none, or it was not listed.
// Beneath an opaque folder, the upper layer is all that is left.
func (l *layer) diffStaged(v *source.Visit, lower source.Folder, known *source.Dir, opaque bool) {
	nodes, listed := l.before.Entries(v)
	if opaque = lower != nil && (opaque || l.isOpaque(v)); opaque && listed {
		l.deleteBeneath(lower, v.Path, known, nodes)
	}
	v.Each(nodes, func(entry *source.Node) {
		path, now := v.Path.Join(entry.Name), l.stat(v.Folder, v.Path, entry.Name)
		if now == nil {
			return
		}
		if now.Type == receipt.Special && isWhiteout(v.Folder, now.Name) {
			now = nil
		}
		old := l.stat(lower, v.Path, entry.Name)
		// What someone else made meanwhile was not there for the command to change.
		arrived := old != nil && now != nil && known != nil && known.Find(now.Name) == nil
		switch {
		case now != nil && now.Type == receipt.Folder:
			v.Enter(now.Name, func(v *source.Visit) {
				var twin source.Folder
				if old != nil && old.Type == receipt.Folder {
					if twin = l.open(lower, old.Name, v.Path); twin != nil {
						v.Then(twin.Close)
					}
				}
				inner := known.Sub(now.Name)
				if arrived {
					inner = &source.Dir{}
				}
				l.diffStaged(v, twin, inner, opaque)
			})
		case old != nil && old.Type == receipt.Folder && !l.isHidden(path):
			if twin := l.open(lower, old.Name, path); twin != nil {
				l.deleteBeneath(twin, path, known.Sub(old.Name), nil)
				twin.Close()
			}
		}
		l.soon(v, now, func() {
			if now != nil {
				l.before.HashNow(v.Folder, v.Path, now)
			}
			switch folders := old != nil && now != nil && old.Type == receipt.Folder && now.Type == receipt.Folder; {
			case arrived && (folders || l.outside[path]):
				l.record(&receipt.Change{Path: path, Status: receipt.Created, Flags: receipt.Contested, After: now.Entry()})
			case folders && old.Mode == now.Mode && known.Sub(now.Name) == nil && old.ChangedDuring(l.armed):
				l.record(&receipt.Change{Path: path, Status: receipt.Touched, Flags: receipt.Contested, Before: old.Entry(), After: now.Entry()})
			case now != nil || !l.isHidden(path):
				l.readOld(lower, v.Path, known, old, now)
				l.compare(path, old, now)
			}
		})
	})
}

// soon calls do, on another thread if node is large. node may be nil.
func (l *layer) soon(v *source.Visit, node *source.Node, do func()) {
	if node != nil && node.IsLarge() {
		v.Go(do)
	} else {
		do()
	}
}

func (l *layer) open(folder source.Folder, name string, path receipt.Path) source.Folder {
	opened, err := folder.Open(name)
	if err != nil {
		l.before.Fail(path, err)
	}
	return opened
}

// readOld sets the content of an entry in the real tree. An output is read only if something depends on it.
func (l *layer) readOld(lower source.Folder, folder receipt.Path, known *source.Dir, old, now *source.Node) {
	if old == nil || !old.HasContent() {
		return
	}
	if seen := known.Find(old.Name); seen != nil && seen.Stat == old.Stat && !seen.Content.IsZero() {
		old.Content = seen.Content
	} else if (seen != nil && !seen.Excluded) || l.needsContent(folder.Join(old.Name)) ||
		(now != nil && now.Type == old.Type && now.Size == old.Size) {
		l.before.HashNow(lower, folder, old)
	}
}

func (l *layer) needsContent(path receipt.Path) bool {
	_, left := l.leftovers[l.outer(path)]
	return left || l.expected[l.outer(path)]
}

// deleteBeneath records all that lower, at path, holds beside the entries in kept.
func (l *layer) deleteBeneath(lower source.Folder, path receipt.Path, known *source.Dir, kept []source.Node) {
	var visit func(v *source.Visit, known *source.Dir, kept []source.Node)
	visit = func(v *source.Visit, known *source.Dir, kept []source.Node) {
		nodes, _ := l.before.Entries(v)
		v.Each(nodes, func(entry *source.Node) {
			if source.Find(kept, entry.Name) != nil || l.isHidden(v.Path.Join(entry.Name)) {
				return
			}
			old := l.stat(v.Folder, v.Path, entry.Name)
			l.readOld(v.Folder, v.Path, known, old, nil)
			l.compare(v.Path.Join(entry.Name), old, nil)
			if entry.Type == receipt.Folder {
				v.Enter(entry.Name, func(v *source.Visit) { visit(v, known.Sub(entry.Name), nil) })
			}
		})
	}
	source.Walk(lower, path, func(v *source.Visit) { visit(v, known, kept) }, l.before.Fail)
}

// isHidden reports whether the command could not see path, and so cannot have deleted it.
func (l *layer) isHidden(path receipt.Path) bool {
	return l.request.Action.Declaration.Hide.Covers(l.outer(path))
}

// isOpaque reports whether the folder was made anew. The overlay hides this attribute from the command.
func (l *layer) isOpaque(v *source.Visit) bool {
	var value [8]byte
	n, err := unix.Fgetxattr(int(v.Folder.(source.Descriptor)), "user.overlay.opaque", value[:])
	if err != nil && !errors.Is(err, unix.ENODATA) {
		l.before.Fail(v.Path, err)
	}
	return err == nil && string(value[:n]) == "y"
}

// isWhiteout reports whether an entry marks a deletion. The overlay refuses to make such a device for the command.
func isWhiteout(folder source.Folder, name string) bool {
	var stat unix.Stat_t
	err := unix.Fstatat(int(folder.(source.Descriptor)), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return err == nil && stat.Mode&unix.S_IFMT == unix.S_IFCHR && stat.Rdev == 0
}

package tree

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// maxLinks is the kernel's MAXSYMLINKS, past which a path leads nowhere.
const maxLinks = 40

// exitOf follows a new symlink through the tree as it will be, and returns
// the absolute path at which it ends up outside, or "" if it stays inside.
func (l *layer) exitOf(link receipt.Path) string {
	top := l.request.Action.Root
	if l == l.git {
		top = l.request.Action.GitFolder
	}
	folder, name := link.Split()
	at, pending := path.Join(top, string(folder)), []string{name}
	for followed := 0; len(pending) > 0; {
		name, pending = pending[0], pending[1:]
		// Outside the tree, ".." after a symlink leads to the parent of its target.
		if name == ".." && !receipt.Within(at, top) {
			if resolved, err := filepath.EvalSymlinks(at); err == nil {
				at = resolved
			}
		}
		next := path.Join(at, name)
		target, isLink := "", false
		if next != top && receipt.Within(next, top) {
			target, isLink = l.targetOf(receipt.Path(strings.TrimPrefix(next[len(top):], "/")), link)
		}
		if !isLink {
			at = next
			continue
		}
		if followed++; followed > maxLinks {
			return ""
		}
		if pending = append(strings.Split(target, "/"), pending...); path.IsAbs(target) {
			at = "/"
		}
	}
	if receipt.Within(at, top) {
		return ""
	}
	return at
}

// targetOf reads the symlink at p, if there will be one. start is read even if it will not land.
func (l *layer) targetOf(p, start receipt.Path) (string, bool) {
	root := l.after.Root()
	if p == start {
		root = l.changed()
	}
	target, err := source.At(root, p, source.Folder.Readlink)
	if err != nil && p == start {
		l.before.Fail(p, err)
	}
	return target, err == nil
}

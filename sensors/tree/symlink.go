package tree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// maxLinks is the kernel's MAXSYMLINKS, past which a path leads nowhere.
const maxLinks = 40

// exitOf follows a new symlink through the tree as it will be, and returns
// the absolute path at which it ends up outside, or "" if it is sure to stay inside.
func (l *layer) exitOf(link receipt.Path, classifier *source.Classifier) string {
	top := l.request.Action.Root
	if l == l.git {
		top = l.request.Action.GitFolder
	}
	folder, name := link.Split()
	own := func(absolute string) receipt.Path { return receipt.Path(strings.TrimPrefix(absolute[len(top):], "/")) }
	// start is the folder of the symlink that is being followed.
	start := path.Join(top, string(folder))
	at, pending := start, []string{name}
	for followed := 0; len(pending) > 0; {
		name, pending = pending[0], pending[1:]
		// Outside the tree, ".." after a symlink leads to the parent of its target.
		if name == ".." && !receipt.Within(at, top) {
			if resolved, err := filepath.EvalSymlinks(at); err == nil {
				at = resolved
			}
		}
		// A later run could put a symlink in this folder's place, and so send this one anywhere.
		if name == ".." && at != top && receipt.Within(at, top) && !receipt.Within(start, at) && l.isReplaceable(own(at), classifier) {
			return spell(at+"/..", pending)
		}
		next := path.Join(at, name)
		target, isLink := "", false
		if next != top && receipt.Within(next, top) {
			target, isLink = l.targetOf(own(next), link)
		}
		if !isLink {
			at = next
			continue
		}
		if slices.Contains(pending, "..") && l.isReplaceable(own(next), classifier) {
			return spell(next, pending)
		}
		if followed++; followed > maxLinks {
			return ""
		}
		if start, pending = at, append(strings.Split(target, "/"), pending...); path.IsAbs(target) {
			at = "/"
		}
	}
	if receipt.Within(at, top) {
		return ""
	}
	return at
}

func spell(start string, rest []string) string {
	return strings.Join(append([]string{start}, rest...), "/")
}

// isReplaceable reports whether a path is anything but a folder that held source, which no run removes by default.
func (l *layer) isReplaceable(folder receipt.Path, classifier *source.Classifier) bool {
	_, sourceDepth := classifier.Classify(l.outer(folder).Join("entry"), receipt.Entry{}, false)
	return sourceDepth < len(l.outer(folder).Names())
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

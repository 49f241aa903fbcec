package tree

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// maxLinks is the kernel's MAXSYMLINKS, past which a path leads nowhere.
const maxLinks = 40

// resolver follows symlinks through the trees as they will be. It is for one goroutine.
type resolver struct {
	*Sensor
	classifier *source.Classifier
	// targets holds what each name that was looked up points to; "" if it is no symlink.
	targets map[place]string
}

// place is a path in one layer. Outside them all, layer is nil.
type place struct {
	*layer
	path receipt.Path
}

func (p place) reported() receipt.Path { return p.outer(p.path) }

// way is the course of one symlink.
type way struct {
	// through holds each name that is looked up in a layer.
	through []place
	end     place
	// exit is the absolute path at which it ends, if that is outside the layer in which it began.
	exit string
	// loose, if set, spells the way from a name that a later run could redirect, and so send it anywhere.
	loose string
}

// follow takes the symlink at link, which points to target.
func (r *resolver) follow(link place, target string) (w way) {
	folder, _ := link.path.Split()
	// start is the folder of the symlink that is being followed.
	start := path.Join(link.folder, string(folder))
	at, pending := start, []string(nil)
	for followed := 0; target != "" || len(pending) > 0; {
		if target != "" {
			if followed++; followed > maxLinks {
				return w
			}
			if start, pending = at, append(strings.Split(target, "/"), pending...); path.IsAbs(target) {
				at = "/"
			}
		}
		name := pending[0]
		if pending, target = pending[1:], ""; name == ".." {
			if here := r.placeAt(at); here.layer == nil {
				// ".." after a symlink leads to the parent of its target.
				resolved, _ := filepath.EvalSymlinks(at)
				at = cmp.Or(resolved, at)
			} else if w.loose == "" && !receipt.Within(start, at) && r.isReplaceable(here) {
				w.loose = spell(at+"/..", pending)
			}
		}
		next := path.Join(at, name)
		if here := r.placeAt(next); here.layer != nil && here.path != receipt.RootPath {
			w.through, target = append(w.through, here), r.targetOf(here)
			if w.loose == "" && target != "" && slices.Contains(pending, "..") && r.isReplaceable(here) {
				w.loose = spell(next, pending)
			}
		}
		if target == "" {
			at = next
		}
	}
	if w.end = r.placeAt(at); w.end.layer != link.layer {
		w.exit = at
	}
	return w
}

func spell(start string, rest []string) string {
	return strings.Join(append([]string{start}, rest...), "/")
}

func (s *Sensor) placeAt(absolute string) place {
	for _, l := range s.layers() {
		if receipt.Within(absolute, l.folder) {
			return place{l, receipt.Path(cmp.Or(strings.TrimPrefix(absolute[len(l.folder):], "/"), string(receipt.RootPath)))}
		}
	}
	return place{}
}

// isReplaceable reports whether a path is anything but a folder that held source, which no run removes by default.
func (r *resolver) isReplaceable(folder place) bool {
	_, sourceDepth := r.classifier.Classify(folder.reported().Join("entry"), receipt.Entry{}, false)
	return folder.path != receipt.RootPath && sourceDepth < len(folder.reported().Names())
}

func (r *resolver) targetOf(p place) string {
	target, known := r.targets[p]
	if !known {
		target, _ = source.At(p.after.Root(), p.path, source.Folder.Readlink) // all else is no symlink
		r.targets[p] = target
	}
	return target
}

// exitOf returns the absolute path at which a new symlink ends up outside, or "" if it is sure to stay inside.
func (r *resolver) exitOf(link place) string {
	// It is read even if it will not land.
	target, err := source.At(link.changed(), link.path, source.Folder.Readlink)
	if err != nil {
		link.before.Fail(link.path, err)
	}
	w := r.follow(link, target)
	return cmp.Or(w.loose, w.exit)
}

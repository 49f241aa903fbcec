package tree

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

const (
	// maxLinks is the kernel's MAXSYMLINKS, past which a path leads nowhere.
	maxLinks = 40
	// maxNames bounds the names on one way. A longer one counts as leaving.
	maxNames = 512
	// maxKeptBytes bounds what a resolver remembers.
	maxKeptBytes = 16 << 20
)

// resolver follows symlinks through the trees as they will be. It is for one goroutine.
type resolver struct {
	*Sensor
	classifier *source.Classifier
	// targets holds what each name that was looked up points to; "" if it is no symlink.
	targets   map[place]string
	keptBytes int
}

// place is a path in one layer. Outside them all, layer is nil.
type place struct {
	*layer
	path receipt.Path
}

func (p place) reported() receipt.Path { return p.outer(p.path) }

// way is the course of one symlink.
type way struct {
	end place
	// exit is the absolute path at which it ends, if that is outside the layer in which it began.
	exit string
	// loose, if set, spells the way from a name that a later run could redirect, and so send it anywhere.
	loose string
}

// follow takes the symlink at link, which points to target. pass hears of each name that is looked up in a layer.
func (r *resolver) follow(link place, target string, pass func(place)) (w way) {
	folder, _ := link.path.Split()
	// start is the folder of the symlink that is being followed.
	start := path.Join(link.folder, string(folder))
	at, pending := start, []string(nil)
	for followed, names := 0, 0; target != "" || len(pending) > 0; names++ {
		if target != "" {
			if followed++; followed > maxLinks {
				return w
			}
			if start, pending = at, append(strings.Split(target, "/"), pending...); path.IsAbs(target) {
				at = "/"
			}
		}
		if names > maxNames {
			w.exit = link.folder + "/…"
			return w
		}
		name := pending[0]
		if pending, target = pending[1:], ""; name == ".." && w.loose == "" && !receipt.Within(start, at) && r.isReplaceable(at) {
			w.loose = spell(at+"/..", pending)
		}
		next := path.Join(at, name)
		switch here := r.placeAt(next); {
		case here.layer == nil && r.request.Action.Sandbox.IsReadOnly(next):
			// A system folder can link on to a private one, as /usr/lib/ssl/private does.
			target, _ = os.Readlink(next)
		case here.layer != nil && here.path != receipt.RootPath:
			pass(here)
			if target = r.targetOf(here); w.loose == "" && target != "" && slices.Contains(pending, "..") && r.isReplaceable(next) {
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

// isReplaceable reports whether a folder may be, or become, a symlink that the resolver does not know of.
// No run removes a folder that held source by default, and those above the root are real.
func (r *resolver) isReplaceable(absolute string) bool {
	folder, action := r.placeAt(absolute), &r.request.Action
	if folder.layer == nil {
		return !receipt.Within(action.Root, absolute) && !action.Sandbox.IsReadOnly(absolute)
	}
	_, sourceDepth := r.classifier.Classify(folder.reported().Join("entry"), receipt.Entry{}, false)
	return folder.path != receipt.RootPath && sourceDepth < len(folder.reported().Names())
}

func (r *resolver) targetOf(p place) string {
	target, known := r.targets[p]
	if !known {
		target, _ = source.At(p.after.Root(), p.path, source.Folder.Readlink) // all else is no symlink
		if r.keptBytes += len(p.path) + len(target); r.keptBytes > maxKeptBytes {
			r.targets, r.keptBytes = map[place]string{}, 0
		}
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
	w := r.follow(link, target, func(place) {})
	return cmp.Or(w.loose, w.exit)
}

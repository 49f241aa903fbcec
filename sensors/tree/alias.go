package tree

import (
	"cmp"
	"slices"
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
)

// aliasing finds the symlinks from before the run whose meaning its changes alter.
type aliasing struct {
	*resolver
	// changes holds those that land and are not of folders, sorted by reported path.
	changes []*receipt.Change
}

func (a *aliasing) search(path receipt.Path) (int, bool) {
	return slices.BinarySearchFunc(a.changes, path, func(c *receipt.Change, path receipt.Path) int { return cmp.Compare(c.Path, path) })
}

func (a *aliasing) changeAt(p place) *receipt.Change {
	if at, found := a.search(p.reported()); found {
		return a.changes[at]
	}
	return nil
}

func involvesSymlink(c *receipt.Change) bool {
	return c != nil && (c.Before.Type == receipt.Symlink || c.After.Type == receipt.Symlink)
}

// run sets the Aliases of the changes.
func (a *aliasing) run() {
	if len(a.changes) == 0 {
		return
	}
	// Only a symlink that comes or goes can give another a new course, so most runs enter no output folder.
	rerouted := slices.ContainsFunc(a.changes, involvesSymlink)
	for _, l := range a.layers() {
		l.before.Recount()
		for _, link := range a.oldSymlinks(place{l, receipt.RootPath}, rerouted) {
			if rerouted {
				a.noteExit(link)
			}
			_, depth := a.classifier.Classify(link.reported(), receipt.Entry{Type: receipt.Symlink}, false)
			if receipt.LendsProtection(link.reported(), depth) {
				a.noteProtected(link, receipt.Alias{Path: link.reported(), SourceDepth: depth}, map[place]bool{})
			}
		}
	}
}

func (a *aliasing) add(change *receipt.Change, alias receipt.Alias) {
	if last := len(change.Aliases) - 1; (last < 0 || change.Aliases[last] != alias) && a.gaps.Admit(alias.Path+receipt.Path(alias.LeadsTo)) {
		change.Aliases = append(change.Aliases, alias)
	}
}

// trace follows an old symlink, and also returns the changes on its way.
func (a *aliasing) trace(link place) (w way, met []*receipt.Change) {
	w = a.follow(link, a.targetOf(link), func(step place) {
		if change := a.changeAt(step); change != nil {
			met = append(met, change)
		}
	})
	return w, met
}

// noteExit marks the changed symlinks by way of which link leaves its layer.
func (a *aliasing) noteExit(link place) {
	w, met := a.trace(link)
	for _, change := range met {
		if w.exit != "" && involvesSymlink(change) && change.LeadsTo != w.exit {
			a.add(change, receipt.Alias{Path: link.reported(), LeadsTo: w.exit})
		}
	}
}

// noteProtected marks the changes that link, which a protected path reaches as alias, leads through or to.
func (a *aliasing) noteProtected(link place, alias receipt.Alias, followed map[place]bool) {
	if followed[link] || !a.gaps.Admit(alias.Path) {
		return
	}
	followed[link] = true
	w, met := a.trace(link)
	for _, change := range met {
		a.add(change, alias)
	}
	// A link back to a folder above itself only points to the project.
	if w.end.layer == nil || link.reported().Within(w.end.reported()) {
		return
	}
	folder := w.end.reported()
	beneath := func(path receipt.Path) receipt.Alias {
		return receipt.Alias{Path: alias.Path + path[len(folder):], SourceDepth: alias.SourceDepth}
	}
	first, _ := a.search(folder + "/")
	for _, change := range a.changes[first:] {
		if !change.Path.Within(folder) {
			break
		}
		if inner := beneath(change.Path); receipt.LendsProtection(inner.Path, inner.SourceDepth) {
			a.add(change, inner)
		}
	}
	for _, next := range a.oldSymlinks(w.end, true) {
		if inner := beneath(next.reported()); receipt.LendsProtection(inner.Path, inner.SourceDepth) {
			a.noteProtected(next, inner, followed)
		}
	}
}

// oldSymlinks returns, in order, the symlinks beneath start that the run left alone.
// Unless everywhere is set, it enters only source folders and those that may hold a protected path.
func (a *aliasing) oldSymlinks(start place, everywhere bool) (links []place) {
	l := start.layer
	fail := func(path receipt.Path, err error) {
		if !scope.IsShut(&a.request.Action, l.tree, path, err) {
			l.before.Fail(path, err)
		}
	}
	top, err := source.Descend(l.after.Root(), start.path)
	if err != nil {
		fail(start.path, err)
		return nil
	}
	defer top.Close()
	var mutex sync.Mutex
	isSource := func(folder receipt.Path) bool {
		node := l.before.Lookup(folder)
		return node != nil && !node.Excluded
	}
	var visit func(v *source.Visit)
	visit = func(v *source.Visit) {
		nodes, err := v.Entries()
		nodes, _ = l.before.Count(v, nodes, err)
		for _, node := range nodes {
			switch node.Type {
			case receipt.Symlink:
				if link := (place{l, v.Path.Join(node.Name)}); a.changeAt(link) == nil {
					mutex.Lock()
					links = append(links, link)
					mutex.Unlock()
				}
			case receipt.Folder:
				if folder := v.Path.Join(node.Name); everywhere || isSource(folder) || receipt.MayHoldProtected(l.outer(folder)) {
					v.Enter(node.Name, visit)
				}
			}
		}
	}
	source.Walk(top, start.path, visit, fail)
	slices.SortFunc(links, func(a, b place) int { return cmp.Compare(a.path, b.path) })
	return links
}

package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
)

const maxOutside = 16

func (s *Sensor) noteOutside(report *receipt.TreeReport, paths []receipt.Path) {
	s.root.outside = map[receipt.Path]bool{}
	for _, path := range paths {
		s.root.outside[path] = true
		if slices.Contains(s.request.Action.Redirects, path) {
			continue
		}
		if report.OutsideCount++; len(report.Outside) < maxOutside {
			report.Outside = append(report.Outside, path)
		}
	}
}

func byPath(a, b receipt.Change) int { return cmp.Compare(a.Path, b.Path) }

// changes returns, in order, each path that changed and each of asked.
func (s *Sensor) changes(asked []receipt.Path) []receipt.Change {
	classifier := source.NewClassifier(s.root.before, s.leftovers)
	var all []*receipt.Change
	for _, l := range s.layers() {
		l.diff()
		for _, change := range l.found {
			l.classify(classifier, change)
		}
		// That others changed a folder's entries matters only among outputs, where nothing else would show it.
		l.found = slices.DeleteFunc(l.found, func(c *receipt.Change) bool {
			return c.Status == receipt.Touched && c.IsFolder() && c.Class != receipt.ClassOutput
		})
		for _, change := range l.found {
			reported := *change
			if reported.Path = l.outer(change.Path); s.lands(&reported) {
				l.after.Add(change)
			}
		}
	}
	links := &resolver{Sensor: s, classifier: classifier, targets: map[place]string{}}
	for _, l := range s.layers() {
		for _, change := range l.found {
			if change.After.Type == receipt.Symlink && change.Status.IsChange() {
				change.LeadsTo = links.exitOf(place{l, change.Path})
			}
			change.Path = l.outer(change.Path)
		}
		all = append(all, l.found...)
	}
	slices.SortFunc(all, func(a, b *receipt.Change) int { return cmp.Compare(a.Path, b.Path) })
	lasting := slices.DeleteFunc(slices.Clone(all), func(c *receipt.Change) bool { return !c.Status.IsChange() || c.IsFolder() || !s.lands(c) })
	(&aliasing{links, lasting}).run()
	changes := make([]receipt.Change, len(all))
	for i, change := range all {
		changes[i] = *change
	}
	for _, path := range asked {
		if _, found := slices.BinarySearchFunc(changes[:len(all)], receipt.Change{Path: path}, byPath); !found && path.Valid() && s.gaps.Admit(path) {
			changes = append(changes, s.untouched(classifier, path))
		}
	}
	return changes
}

// lands reports whether a change outlasts the run. It takes one under its reported path.
func (s *Sensor) lands(change *receipt.Change) bool {
	declaration := &s.request.Action.Declaration
	// A folder stays for the hidden paths in it.
	stays := change.Status == receipt.Deleted && change.IsFolder() && declaration.Hide.LeadsInto(change.Path)
	return s.request.Action.Mode == receipt.InPlace || (declaration.Lands(change) && !stays)
}

func (l *layer) classify(classifier *source.Classifier, c *receipt.Change) {
	path := l.outer(c.Path)
	c.Class, c.SourceDepth = classifier.Classify(path, c.Before, c.After.Type == receipt.Folder)
	switch _, name := path.Split(); {
	case c.Class == receipt.ClassOutput && !l.expected[path]:
		c.Before.Content = receipt.Digest{}
	case c.Class == receipt.ClassGit && name == source.IndexName && c.Before.Type == receipt.File && c.After.Type == receipt.File && l.isRefresh(c):
		c.Class = receipt.ClassRefresh
	}
}

func (l *layer) isRefresh(c *receipt.Change) bool {
	now := indexAt(l.changed(), c.Path)
	if l.upper == nil {
		return now.SameEntries(l.indexes[c.Path])
	}
	// Someone outside may have replaced the index that the command refreshed.
	return now.SameEntries(indexAt(l.tree, c.Path)) || (c.Flags&receipt.Contested != 0 && l.root.before.HadIndex(now))
}

// untouched describes a path that did not change.
func (s *Sensor) untouched(classifier *source.Classifier, path receipt.Path) receipt.Change {
	l, own := s.root, path
	if inside, found := strings.CutPrefix(string(path), receipt.GitName+"/"); found && s.git != nil {
		l, own = s.git, receipt.Path(inside)
	}
	change := receipt.Change{Path: path}
	if node := l.nodeAt(own); node != nil {
		change.Before, change.After = node.Entry(), node.Entry()
	}
	change.Class, change.SourceDepth = classifier.Classify(path, change.Before, false)
	return change
}

// nodeAt returns the entry at path as it was before the run, or nil.
func (l *layer) nodeAt(path receipt.Path) *source.Node {
	node := l.before.Lookup(path)
	switch {
	case path == receipt.RootPath:
		return &l.top
	case l.upper == nil || l.outside[path] || (node != nil && !node.Content.IsZero()):
		return node
	}
	parent, _ := path.Split()
	node, _ = source.At(l.tree, path, func(folder source.Folder, name string) (*source.Node, error) {
		found := l.stat(folder, parent, name)
		l.readOld(folder, parent, nil, found, nil)
		return found, nil
	})
	return node
}

// mask takes the secrets out of the report, and leaves each path in it once and in order.
func (s *Sensor) mask(report *receipt.TreeReport) {
	secrets := s.request.Secrets
	for i, path := range report.Outside {
		report.Outside[i] = scope.Mask(&s.gaps, secrets, path)
	}
	for i := range report.Changes {
		c := &report.Changes[i]
		c.Path, c.LeadsTo = scope.Mask(&s.gaps, secrets, c.Path), scope.Mask(&s.gaps, secrets, c.LeadsTo)
		c.SourceDepth = min(c.SourceDepth, strings.Count(string(c.Path), "/"))
		for i := range c.Aliases {
			a := &c.Aliases[i]
			a.Path, a.LeadsTo = scope.Mask(&s.gaps, secrets, a.Path), scope.Mask(&s.gaps, secrets, a.LeadsTo)
			a.SourceDepth = min(a.SourceDepth, strings.Count(string(a.Path), "/"))
		}
	}
	if !slices.IsSortedFunc(report.Changes, byPath) {
		slices.SortStableFunc(report.Changes, byPath)
	}
	report.Changes = slices.CompactFunc(report.Changes, func(a, b receipt.Change) bool { return a.Path == b.Path })
}

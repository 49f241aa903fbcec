package verifier

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

const (
	sawChange = receipt.SawCreate | receipt.SawDelete | receipt.SawWrite
	sawTouch  = receipt.SawCloseWrite | receipt.SawAttrib
	sawAccess = receipt.SawOpen | receipt.SawData
)

// The known blind spots.
const (
	blindUndone   = "the change was undone, which TREE_DIFF cannot see"
	blindMapped   = "written through a mapping or during a flood of events, which INOTIFY cannot see"
	blindRetimed  = "given new times; TREE_DIFF did not read it before the run"
	blindHardLink = "changed through a second hard link, which INOTIFY cannot see"
	blindFolder   = "in a folder that was new or moved, which INOTIFY watches late"
)

// sighting is what the two file sensors say of one path.
type sighting struct {
	path   receipt.Path
	change *receipt.Change
	seen   receipt.Seen
	// above holds what INOTIFY saw of all the folders above the path.
	above receipt.Seen
	// contested marks a folder that someone outside made or changed too.
	contested bool
}

// sightings merges the two sorted lists. Either report may be nil.
func sightings(tree *receipt.TreeReport, log *receipt.EventReport) iter.Seq[sighting] {
	var changes []receipt.Change
	var events []receipt.Event
	if tree != nil {
		changes = tree.Changes
	}
	if log != nil {
		events = log.Events
	}
	return func(yield func(sighting) bool) {
		// A folder sorts before its entries, so it is known by the time they come.
		unsettled := map[receipt.Path]receipt.Seen{}
		for len(changes)+len(events) > 0 {
			var s sighting
			if len(events) == 0 || (len(changes) > 0 && changes[0].Path <= events[0].Path) {
				s.path, s.change, changes = changes[0].Path, &changes[0], changes[1:]
			}
			if len(events) > 0 && (s.change == nil || events[0].Path == s.path) {
				s.path, s.seen, events = events[0].Path, events[0].Seen, events[1:]
			}
			if len(unsettled) > 0 {
				for folder := range s.path.Ancestors() {
					s.above |= unsettled[folder]
				}
			}
			// TREE_DIFF compares with the real tree as others left it, and INOTIFY saw none of what they did.
			if c := s.change; c != nil && c.IsFolder() && c.Flags&receipt.Contested != 0 {
				unsettled[s.path], s.contested = s.seen|receipt.SawCreate, true
			} else if s.seen.Any(receipt.SawFolder) && s.seen.Any(receipt.SawLate|receipt.SawCreate|receipt.SawDelete) {
				unsettled[s.path] = s.seen
			}
			if !yield(s) {
				return
			}
		}
	}
}

// observation is one change to a path, as the sensors together show it.
type observation struct {
	write
	byTree, byEvents bool
	// blindSpot explains why only one sensor saw it, if anything does.
	blindSpot string
}

func (s *sighting) isFolder() bool {
	if c := s.change; c != nil && (c.Before.Type != receipt.Absent || c.After.Type != receipt.Absent) {
		return c.IsFolder()
	}
	return s.seen.Any(receipt.SawFolder) && !s.seen.Any(receipt.SawData|receipt.SawWrite|receipt.SawCloseWrite)
}

// isCommandsOwn reports whether the command made the file, and nobody else one of that name.
func (s *sighting) isCommandsOwn() bool {
	return s.seen.Any(receipt.SawCreate) && (s.change == nil || s.change.Flags&receipt.Contested == 0)
}

func (s *sighting) inUnsettledFolder() bool {
	return s.contested || s.above.Any(receipt.SawLate|receipt.SawCreate|receipt.SawDelete)
}

// observe returns what happened to the path. Its kind is empty if it was at most read.
func (s *sighting) observe() observation {
	o := observation{write: write{path: s.path, change: s.change, folder: s.isFolder()}}
	touched := s.change != nil && s.change.Status == receipt.Touched
	switch {
	case s.change != nil && s.change.Status.IsChange():
		s.observeNetChange(&o)
	case s.seen.Any(sawChange) && (!o.folder || s.seen.Any(receipt.SawCreate|receipt.SawDelete)):
		s.observeEventsAlone(&o, touched)
	case o.folder:
	case s.change != nil && s.change.Before.Type == receipt.Absent && s.seen.Any(sawTouch):
		s.observeEventsAlone(&o, touched)
	case touched || s.seen.Any(sawTouch):
		o.kind, o.byTree, o.byEvents = EffectTouch, touched, s.seen.Any(sawTouch)
	}
	return o
}

func (s *sighting) observeNetChange(o *observation) {
	c := s.change
	o.byTree = true
	switch c.Status {
	case receipt.Created:
		o.kind, o.byEvents = receipt.EffectCreate, s.seen.Any(receipt.SawPresent)
	case receipt.Deleted:
		o.kind, o.byEvents = receipt.EffectDelete, s.seen.Any(receipt.SawDelete) && !s.seen.Any(receipt.SawPresent)
	default:
		gone := s.seen.Any(receipt.SawDelete) && !s.seen.Any(receipt.SawPresent)
		newMode := c.Before.Mode != c.After.Mode && s.seen.Any(receipt.SawAttrib)
		o.kind, o.byEvents = receipt.EffectModify, !gone && (s.seen.Any(sawChange) || newMode)
	}
	switch {
	case o.byEvents:
	case s.inUnsettledFolder():
		o.blindSpot = blindFolder
	case o.kind != receipt.EffectModify:
	case s.seen.Any(receipt.SawCloseWrite):
		o.blindSpot = blindMapped
	case c.Before.Content.IsZero() && c.Before.Size == c.After.Size && s.seen.Any(receipt.SawAttrib):
		o.blindSpot = blindRetimed
	case c.Flags&receipt.HardLinked != 0:
		o.blindSpot = blindHardLink
	}
}

// observeEventsAlone handles a path that INOTIFY saw change and TREE_DIFF did not.
func (s *sighting) observeEventsAlone(o *observation, touched bool) {
	o.byEvents = true
	existed := !s.seen.Any(receipt.SawFresh)
	if s.change != nil {
		existed = s.change.Before.Type != receipt.Absent
	}
	present, moved := s.seen.Any(receipt.SawPresent), s.inUnsettledFolder()
	var explained bool
	switch {
	case !existed:
		_, name := s.path.Split()
		// The kernel calls a file that has no name yet #INODE.
		nameless := strings.HasPrefix(name, "#") && !s.seen.Any(receipt.SawCreate|receipt.SawDelete)
		explained = moved || nameless || (s.seen.Any(receipt.SawCreate) && !present)
		o.kind, o.temporary = receipt.EffectCreate, explained
	case s.seen.Any(receipt.SawDelete) && !present:
		o.kind, explained = receipt.EffectDelete, moved
	default:
		special := s.change != nil && s.change.Before.Type == receipt.Special
		o.kind, explained = receipt.EffectModify, touched || moved || o.folder || special
	}
	if explained {
		o.blindSpot = blindUndone
	}
}

// asWritten returns the write whose leave would also allow reading the path.
func (s *sighting) asWritten(o observation) write {
	w := o.write
	if w.kind != receipt.EffectCreate {
		w.kind = receipt.EffectModify
	}
	return w
}

// NeedsClass returns the paths, in order, whose class TREE_DIFF must report
// for these events to be graded. events may be nil.
func NeedsClass(action *receipt.Action, events *receipt.EventReport) []receipt.Path {
	p := newPermissions(action)
	paths := slices.Collect(maps.Keys(p.expected))
	for s := range sightings(nil, events) {
		o := s.observe()
		switch {
		case o.kind != "" && (!s.seen.Any(receipt.SawFresh) || p.mayWrite(o.write).standing != Permitted),
			s.seen.Any(receipt.SawLate) && !p.coversAllBeneath(s.path, nil),
			s.seen.Any(receipt.SawUnwatched),
			!o.folder && s.seen.Any(sawAccess) && p.mayRead(s.asWritten(o)).standing == Undecided:
			paths = append(paths, s.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Found returns the files that were opened, and neither made nor changed. events may be nil.
func Found(events *receipt.EventReport) (paths []receipt.Path) {
	for s := range sightings(nil, events) {
		if s.seen.Any(sawAccess) && !s.seen.Any(sawChange|sawTouch|receipt.SawFolder) && !s.inUnsettledFolder() {
			paths = append(paths, s.path)
		}
	}
	return paths
}

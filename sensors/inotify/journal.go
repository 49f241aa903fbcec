package inotify

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/internal/scope"
)

// sawDataOnly is what the data queue reports, in no order with the rest.
const sawDataOnly = receipt.SawData | receipt.SawWrite

// journal folds events into one record for each path. It is for one goroutine.
type journal struct {
	*Sensor
	events []receipt.Event
	// index finds a path's place in events.
	index map[receipt.Path]int32
	// spelling is where a path is put together without allocating.
	spelling []byte
	// surveyed holds the folders that were watched from the start. It is nil until it is needed.
	surveyed map[receipt.Path]bool
}

func newJournal(s *Sensor) *journal {
	j := &journal{Sensor: s, index: map[receipt.Path]int32{}}
	if len(s.watcher.instances) < int(queues) {
		*j.at(receipt.RootPath, nil) |= receipt.SawFolder | receipt.SawMuted
	}
	return j
}

// at returns the record of name in folder, or with no name the folder's own. It is valid until the next call.
func (j *journal) at(folder receipt.Path, name []byte) *receipt.Seen {
	switch j.spelling = j.spelling[:0]; {
	case len(name) == 0:
		j.spelling = append(j.spelling, folder...)
	case folder == receipt.RootPath:
		j.spelling = append(j.spelling, name...)
	default:
		j.spelling = append(append(append(j.spelling, folder...), '/'), name...)
	}
	place, known := j.index[receipt.Path(j.spelling)]
	if !known {
		path := receipt.Path(j.spelling)
		if !j.gaps().Admit(path) {
			return new(receipt.Seen)
		}
		place = int32(len(j.events))
		j.index[path], j.events = place, append(j.events, receipt.Event{Path: path})
	}
	return &j.events[place].Seen
}

func (j *journal) seen(path receipt.Path) receipt.Seen {
	if place, known := j.index[path]; known {
		return j.events[place].Seen
	}
	return 0
}

// add takes a batch of struct inotify_event.
func (j *journal) add(b batch) {
	j.meter.Steps.Add(1)
	for data := b.data; len(data) > 0; {
		id, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(data[12:]))
		name, _, _ := bytes.Cut(data[unix.SizeofInotifyEvent:end], []byte{0})
		data = data[end:]
		switch in := j.watcher.folders[b.queue][id]; {
		case mask&unix.IN_Q_OVERFLOW != 0 && b.queue == dataQueue:
			*j.at(receipt.RootPath, nil) |= receipt.SawFolder | receipt.SawMuted
		case mask&unix.IN_Q_OVERFLOW != 0:
			j.gaps().Add(receipt.GapQueueOverflow, receipt.RootPath, "events came faster than they were read; raise fs.inotify.max_queued_events")
		case in == nil || (mask&unix.IN_ISDIR != 0 && mask&(unix.IN_OPEN|unix.IN_ACCESS|unix.IN_MODIFY) != 0):
			// Listing a folder is not a read.
		case mask&unix.IN_UNMOUNT != 0:
			j.gaps().Add(receipt.GapUnreadable, in.path, "the folder was unmounted")
		case len(name) > 0:
			if in.original && mask&unix.IN_ISDIR != 0 && mask&(unix.IN_DELETE|unix.IN_MOVED_FROM) != 0 {
				j.noteDeparture(in.path.Join(string(name)))
			}
			j.record(in.path, name, mask)
		case mask&unix.IN_ATTRIB != 0 && (in.path == receipt.RootPath || (j.git != nil && in.path == receipt.GitName)):
			// Any other folder's own events also reach the watch on its parent.
			*j.at(in.path, nil) |= receipt.SawFolder | receipt.SawAttrib
		}
	}
}

func seenOf(mask uint32) (seen receipt.Seen) {
	for _, pair := range [...]struct {
		events uint32
		seen   receipt.Seen
	}{
		{unix.IN_OPEN, receipt.SawOpen}, {unix.IN_ACCESS, receipt.SawData}, {unix.IN_MODIFY, receipt.SawWrite},
		{unix.IN_CLOSE_WRITE, receipt.SawCloseWrite}, {unix.IN_ATTRIB, receipt.SawAttrib}, {unix.IN_ISDIR, receipt.SawFolder},
		{unix.IN_CREATE | unix.IN_MOVED_TO, receipt.SawCreate | receipt.SawPresent}, {unix.IN_DELETE | unix.IN_MOVED_FROM, receipt.SawDelete},
	} {
		if mask&pair.events != 0 {
			seen |= pair.seen
		}
	}
	return seen
}

func (j *journal) record(folder receipt.Path, name []byte, mask uint32) {
	j.note(folder, name, seenOf(mask), mask&unix.IN_CREATE != 0)
	if mask&unix.IN_ISDIR != 0 && mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 {
		j.watchLate(folder.Join(string(name)), mask&unix.IN_MOVED_TO != 0)
	}
}

// note adds to a path's record. made says that nothing had the name just before.
func (j *journal) note(folder receipt.Path, name []byte, now receipt.Seen, made bool) {
	seen := j.at(folder, name)
	if isFirst := *seen&^sawDataOnly == 0; isFirst && (*seen == 0 || now&^sawDataOnly != 0) {
		switch above := j.seen(folder); {
		case above.Any(receipt.SawFresh):
			// Nothing was beneath a folder that was not there, even if its making went unseen.
			*seen |= receipt.SawFresh | receipt.SawCreate | receipt.SawPresent
		case made && !above.Any(receipt.SawLate):
			*seen |= receipt.SawFresh
		}
	}
	if *seen |= now; now.Any(receipt.SawDelete) {
		*seen &^= receipt.SawPresent
	}
}

func (j *journal) report(secrets receipt.Secrets) *receipt.EventReport {
	for i := range j.events {
		j.events[i].Path = scope.Mask(j.gaps(), secrets, j.events[i].Path)
	}
	slices.SortFunc(j.events, func(a, b receipt.Event) int { return cmp.Compare(a.Path, b.Path) })
	merged := j.events[:0]
	for _, event := range j.events {
		if last := len(merged) - 1; last >= 0 && merged[last].Path == event.Path {
			merged[last].Seen |= event.Seen
		} else {
			merged = append(merged, event)
		}
	}
	return &receipt.EventReport{Events: merged}
}

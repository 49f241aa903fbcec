// Package inotify is the INOTIFY sensor: it watches every folder of the root
// as the command sees it, and reports what happened to each path.
//
// It uses two kernel queues. Reads and writes of data can come by the million,
// so they have a queue of their own. If that one overflows, every open, close,
// creation and deletion is still on record, and the report says that the data
// events are not. If the other overflows, the scope is incomplete.
package inotify

import (
	"fmt"
	"os"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Sensor observes one run.
type Sensor struct {
	// MaxWatches bounds the folders watched; zero leaves that to the kernel.
	MaxWatches int

	lockFolder string
	request    *protocol.Arm
	meter      *protocol.Meter
	// root is the project's tree. git is nil unless a git folder outside it is watched too.
	root, git source.Folder
	watcher   *watcher
	// share is held while the sensor has watches.
	share *os.File
	// stop ends the reading of events, and returns once all are in the journal.
	stop    func() error
	journal *journal
}

// New returns a sensor that queues for the user's watches through lock files in lockFolder.
func New(lockFolder string) *Sensor { return &Sensor{lockFolder: lockFolder} }

// Role implements protocol.Sensor.
func (*Sensor) Role() receipt.Role { return receipt.RoleInotify }

// Arm implements protocol.Sensor.
func (s *Sensor) Arm(request *protocol.Arm, meter *protocol.Meter) error {
	s.request, s.meter = request, meter
	if err := request.RequireFolders(protocol.View, protocol.GitView); err != nil {
		return err
	}
	s.root = source.Descriptor(request.Files[protocol.View].Fd())
	if request.Action.GitFolder != "" {
		s.git = source.Descriptor(request.Files[protocol.GitView].Fd())
	}
	if err := s.watchInTurn(); err != nil {
		return fmt.Errorf("watching the root: %w", err)
	}
	s.journal = newJournal(s)
	var err error
	s.stop, err = drain(s.watcher, s.journal.add)
	return err
}

// Finish implements protocol.Sensor.
func (s *Sensor) Finish(*protocol.Finish, *protocol.Meter) (receipt.Statement, error) {
	err := s.stop()
	if s.request.Action.Mode == receipt.Staged && !s.watcher.exhausted.Load() {
		s.journal.noteArrivals(s.root, protocol.Upper, receipt.RootPath)
		if s.git != nil {
			s.journal.noteArrivals(s.git, protocol.GitUpper, receipt.GitName)
		}
	}
	protocol.Abandon(s.watcher.close, s.watcher.instances...)
	s.share.Close()
	report := s.journal.report(s.request.Secrets)
	return receipt.Statement{Events: report, Gaps: s.gaps().List(s.request.Secrets)}, err
}

// locate returns the watched folder that holds a reported path, and the path there.
func (s *Sensor) locate(path receipt.Path) (source.Folder, receipt.Path) {
	switch {
	case s.git == nil || !path.Within(receipt.GitName):
		return s.root, path
	case path == receipt.GitName:
		return s.git, receipt.RootPath
	}
	return s.git, path[len(receipt.GitName+"/"):]
}

func (s *Sensor) isShut(path receipt.Path, err error) bool {
	top, own := s.locate(path)
	return scope.IsShut(&s.request.Action, top, own, err)
}

func (s *Sensor) gaps() *scope.Gaps { return &s.watcher.gaps }

// Package tree is the TREE_DIFF sensor: it compares the root before and after a run.
//
// In a staged run the real tree stays as it was. The sensor lists it before
// the command starts, reads its source meanwhile, takes the changes from the
// overlay's upper layer, and learns from ctime what changed from outside. In
// place, it scans the whole tree before and compares every entry afterwards.
package tree

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	// readAheadDelay spares a short command the company of a walk that a warm cache makes needless.
	readAheadDelay = 500 * time.Millisecond
	// longestTick is how far the clock that stamps files can lag, at CONFIG_HZ=100.
	longestTick = 10 * time.Millisecond
)

// Sensor observes one run.
type Sensor struct {
	// MaxEntries bounds the entries of one walk; zero means source.DefaultMaxEntries.
	MaxEntries int64

	cacheFolder string
	cache       *source.Cache
	request     *protocol.Arm
	// root is the project's tree. git is nil unless a git folder outside it is watched too.
	root, git *layer
	leftovers map[receipt.Path]receipt.Digest
	// expected holds the paths whose content an expectation names.
	expected map[receipt.Path]bool
	// armed is a ctime later than that of any change before the run, and no later than any during it.
	armed       int64
	stopReading func()
	gaps        scope.Gaps
}

// New returns a sensor that keeps its stat cache in cacheFolder, or none if that is "".
func New(cacheFolder string) *Sensor {
	return &Sensor{cacheFolder: cacheFolder, armed: time.Now().UnixNano()}
}

// Role implements protocol.Sensor.
func (*Sensor) Role() receipt.Role { return receipt.RoleTreeDiff }

// Arm implements protocol.Sensor.
func (s *Sensor) Arm(request *protocol.Arm, meter *protocol.Meter) (err error) {
	if err := request.RequireFolders(protocol.Tree, protocol.GitTree); err != nil {
		return err
	}
	action := &request.Action
	// Counting from when the sensor was made usually spares the wait for a tick.
	s.armed = max(s.armed, time.Now().Add(-longestTick).UnixNano())
	s.request, s.cache = request, source.LoadCache(s.cacheFolder, action.Root)
	s.leftovers, s.expected = make(map[receipt.Path]receipt.Digest, len(request.Leftovers)), map[receipt.Path]bool{}
	for _, leftover := range request.Leftovers {
		s.leftovers[leftover.Path] = leftover.Content
	}
	for _, e := range action.Declaration.Expect {
		if e.Kind.OnFile() {
			s.expected[receipt.Path(e.Target)] = true
		}
	}
	options := source.Options{
		RootName: action.Root, Outputs: action.Declaration.Outputs, Cache: s.cache,
		MaxEntries: s.MaxEntries, Done: &meter.Done, Steps: &meter.Steps,
	}
	if s.root, err = s.armLayer(action.Root, receipt.RootPath, protocol.Tree, protocol.Upper, options); err != nil {
		return err
	}
	if action.GitFolder != "" {
		options.Excluded = true
		if s.git, err = s.armLayer(action.GitFolder, receipt.GitName, protocol.GitTree, protocol.GitUpper, options); err != nil {
			return err
		}
	}
	if action.Mode == receipt.Staged {
		s.readAhead()
	}
	s.awaitTick()
	return nil
}

// awaitTick returns once a change is sure to get a later ctime than any from before the run.
func (s *Sensor) awaitTick() {
	// In a virtual machine on a busy host, the coarse clock can stand still for many ticks.
	for start := time.Now(); source.CoarseNow() < s.armed && time.Now().UnixNano() >= s.armed && time.Since(start) < 200*longestTick; {
		time.Sleep(100 * time.Microsecond)
	}
	s.armed = min(s.armed, source.CoarseNow()) // someone may have set the clock back
}

func (s *Sensor) readAhead() {
	var stop atomic.Bool
	var reading sync.WaitGroup
	finished := make(chan struct{})
	reading.Go(func() {
		if !s.cache.IsEmpty() {
			select {
			case <-finished:
				return
			case <-time.After(readAheadDelay):
			}
		}
		s.root.before.ReadAhead(s.root.tree, &stop)
	})
	s.stopReading = func() {
		stop.Store(true)
		close(finished)
		reading.Wait()
	}
}

// Finish implements protocol.Sensor.
func (s *Sensor) Finish(request *protocol.Finish, _ *protocol.Meter) (receipt.Statement, error) {
	report := &receipt.TreeReport{}
	if s.root.upper != nil {
		s.stopReading()
		s.noteOutside(report, s.withPassers(s.root.before.Recheck(s.root.tree, s.armed), request.Found))
	}
	var saving sync.WaitGroup
	saving.Go(func() { s.cache.Save(s.root.before) })
	defer saving.Wait()
	report.Changes = s.changes(request.Classify)
	report.Before, report.After = s.root.before.Digest(), s.root.after.Digest()
	for _, l := range s.layers() {
		for _, problem := range l.before.Problems() {
			code := receipt.GapUnreadable
			if errors.Is(problem, source.ErrLimit) {
				code = receipt.GapTreeLimit
			}
			s.gaps.Add(code, l.outer(problem.Path), problem.Err.Error())
		}
	}
	s.mask(report)
	return receipt.Statement{Tree: report, Gaps: s.gaps.List(s.request.Secrets)}, nil
}

func (s *Sensor) layers() []*layer {
	if s.git == nil {
		return []*layer{s.root}
	}
	return []*layer{s.root, s.git}
}

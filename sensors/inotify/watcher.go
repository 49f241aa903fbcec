package inotify

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/scope"
)

// queue names one of the two inotify instances.
type queue int

const (
	mainQueue queue = iota
	dataQueue
	queues
)

func (q queue) mask() uint32 {
	if q == dataQueue {
		return unix.IN_ACCESS | unix.IN_MODIFY
	}
	return unix.IN_OPEN | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
}

// folder is one watched folder.
type folder struct {
	// path is where it was last found.
	path receipt.Path
	// original is set if it was there before the run.
	original bool
	// listed is set once what it held when it was found is on record.
	listed bool
}

// watcher holds the kernel's watches.
type watcher struct {
	// instances holds a descriptor for each queue in use.
	instances  []int
	maxWatches int
	isShut     func(receipt.Path, error) bool
	gaps       scope.Gaps
	// exhausted is set once the kernel has refused a watch.
	exhausted atomic.Bool

	mutex   sync.Mutex
	folders [queues]map[int32]*folder
}

// errNoWatches is the kernel's answer when the user has used up fs.inotify.max_user_watches.
const errNoWatches = unix.ENOSPC

func (s *Sensor) newWatcher(used queue) (*watcher, error) {
	w := &watcher{maxWatches: s.MaxWatches, isShut: s.isShut}
	for q := range used {
		instance, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.close()
			return nil, err
		}
		w.instances, w.folders[q] = append(w.instances, instance), map[int32]*folder{}
	}
	return w, nil
}

// close waits, once for all the queues, until the kernel has freed the watches.
func (w *watcher) close() {
	var closing sync.WaitGroup
	for _, instance := range w.instances {
		closing.Go(func() { unix.Close(instance) })
	}
	closing.Wait()
}

// inside calls do on a thread whose working folder is opened. inotify takes only
// paths, and one name is quick to look up and short however deep the folder lies.
func inside(opened source.Folder, do func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	if err := unix.Fchdir(int(opened.(source.Descriptor))); err != nil {
		return err
	}
	do()
	return unix.Chdir("/")
}

// watch returns the record of the folder called name in the working folder, which is reported as path.
// The record is new unless the folder was already watched.
func (w *watcher) watch(name string, path receipt.Path, original bool) (*folder, error) {
	var ids [queues]int32
	for q, instance := range w.instances {
		// Without IN_MASK_ADD, the kernel would empty an existing watch's mask for a moment.
		id, err := unix.InotifyAddWatch(instance, name, queue(q).mask()|unix.IN_MASK_ADD|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
		if err != nil {
			return nil, err
		}
		ids[q] = int32(id)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	watched := w.folders[mainQueue][ids[mainQueue]]
	if watched == nil {
		watched = &folder{path: path, original: original}
	}
	for q := range w.instances {
		w.folders[q][ids[q]] = watched
	}
	if w.maxWatches > 0 && len(w.folders[mainQueue]) > w.maxWatches {
		return nil, errNoWatches
	}
	return watched, nil
}

// fail records the gap that err leaves, if it leaves one.
func (w *watcher) fail(path receipt.Path, err error) {
	switch {
	case err == nil || source.IsGone(err) || w.isShut(path, err):
	case errors.Is(err, errNoWatches):
		w.exhausted.Store(true)
		w.gaps.Add(receipt.GapWatchLimit, receipt.RootPath, "there are more folders than watches; raise fs.inotify.max_user_watches")
	case errors.Is(err, source.ErrLimit):
		w.gaps.Add(receipt.GapTreeLimit, path, err.Error())
	default:
		w.gaps.Add(receipt.GapUnreadable, path, err.Error())
	}
}

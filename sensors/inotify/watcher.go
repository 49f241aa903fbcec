package inotify

import (
	"errors"
	"strconv"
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
}

// watcher holds the kernel's watches.
type watcher struct {
	// instances holds a descriptor for each queue in use.
	instances  []int
	maxWatches int
	gaps       scope.Gaps
	// exhausted is set once the kernel has refused a watch.
	exhausted atomic.Bool

	mutex   sync.Mutex
	folders [queues]map[int32]*folder
}

// errNoWatches is the kernel's answer when the user has used up fs.inotify.max_user_watches.
const errNoWatches = unix.ENOSPC

func newWatcher(used queue, maxWatches int) (*watcher, error) {
	w := &watcher{maxWatches: maxWatches}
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

// watch returns the record of v's folder, which is new unless the folder was already watched.
func (w *watcher) watch(v *source.Visit, original bool) (*folder, error) {
	// inotify takes only a path. This one is short however deep the folder lies, and cannot be swapped.
	name := "/proc/self/fd/" + strconv.Itoa(int(v.Folder.(source.Descriptor)))
	var ids [queues]int32
	for q, instance := range w.instances {
		// Without IN_MASK_ADD, the kernel would empty an existing watch's mask for a moment.
		id, err := unix.InotifyAddWatch(instance, name, queue(q).mask()|unix.IN_MASK_ADD)
		if err != nil {
			return nil, err
		}
		ids[q] = int32(id)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	watched := w.folders[mainQueue][ids[mainQueue]]
	if watched == nil {
		watched = &folder{path: v.Path, original: original}
	}
	for q := range w.instances {
		w.folders[q][ids[q]] = watched
	}
	if w.maxWatches > 0 && len(w.folders[mainQueue]) > w.maxWatches {
		return nil, errNoWatches
	}
	return watched, nil
}

// watchAll watches top, which lies at path, and every folder beneath it.
func (w *watcher) watchAll(top source.Folder, path receipt.Path, done *atomic.Int64) {
	var visit func(v *source.Visit)
	visit = func(v *source.Visit) {
		if w.exhausted.Load() {
			return
		}
		done.Add(1)
		// Last, so that the walk's own listings fill no queue.
		v.Then(func() {
			if _, err := w.watch(v, true); err != nil {
				w.fail(v.Path, err)
			}
		})
		err := v.Folder.(source.Descriptor).Each(func(name []byte, kind receipt.FileType, _ uint64) {
			if kind == receipt.Folder {
				v.Enter(string(name), visit)
			}
		})
		if err != nil {
			w.fail(v.Path, err)
		}
	}
	source.Walk(top, path, visit, w.fail)
}

func (w *watcher) fail(path receipt.Path, err error) {
	switch {
	case source.IsGone(err):
	case errors.Is(err, errNoWatches):
		w.exhausted.Store(true)
		w.gaps.Add(receipt.GapWatchLimit, receipt.RootPath, "there are more folders than watches; raise fs.inotify.max_user_watches")
	case errors.Is(err, source.ErrLimit):
		w.gaps.Add(receipt.GapTreeLimit, path, err.Error())
	default:
		w.gaps.Add(receipt.GapUnreadable, path, err.Error())
	}
}

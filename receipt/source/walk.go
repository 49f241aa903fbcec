package source

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bailiff/bailiff/receipt"
)

const (
	// MaxDepth bounds how deep folders may nest. Each level holds a descriptor.
	MaxDepth = 4096
	// Past this many threads, the kernel's locks take what more threads would give.
	maxWorkers = 12
)

// Visit is one open folder during a Walk. It stays open until all beneath it is done.
type Visit struct {
	Folder
	Path receipt.Path

	walk    *walk
	parent  *Visit
	depth   int
	pending atomic.Int32
	then    func()
}

// walk runs tasks newest first, so that few folders are open at once.
type walk struct {
	failed func(receipt.Path, error)

	mutex         sync.Mutex
	wake          sync.Cond
	tasks         []func()
	workers, idle int
	spare         int
}

// Walk calls visit on top, which lies at start, and returns when all the work
// that visits asked for is done. That work runs in parallel. failed hears of
// each folder that could not be opened.
func Walk(top Folder, start receipt.Path, visit func(*Visit), failed func(receipt.Path, error)) {
	depth := len(start.Names())
	if depth > MaxDepth {
		failed(start, errTooDeep())
		return
	}
	folder, err := top.Open(".")
	if err != nil {
		failed(start, err)
		return
	}
	w := &walk{failed: failed, workers: 1, spare: min(runtime.GOMAXPROCS(0), maxWorkers) - 1}
	w.wake.L = &w.mutex
	(&Visit{Folder: folder, Path: start, walk: w, depth: depth}).run(visit)
	w.work()
}

func errTooDeep() error { return fmt.Errorf("%w: folders nest more than %d deep", ErrLimit, MaxDepth) }

func (v *Visit) run(visit func(*Visit)) {
	v.pending.Store(1)
	visit(v)
	v.release()
}

func (v *Visit) release() {
	for ; v != nil && v.pending.Add(-1) == 0; v = v.parent {
		if v.then != nil {
			v.then()
		}
		v.Close()
	}
}

// Enter asks for a visit to the subfolder name.
func (v *Visit) Enter(name string, visit func(*Visit)) {
	if v.depth >= MaxDepth {
		v.walk.failed(v.Path.Join(name), errTooDeep())
		return
	}
	v.pending.Add(1)
	v.walk.push(func() {
		folder, err := v.Open(name)
		if err != nil {
			v.walk.failed(v.Path.Join(name), err)
			v.release()
			return
		}
		(&Visit{Folder: folder, Path: v.Path.Join(name), walk: v.walk, parent: v, depth: v.depth + 1}).run(visit)
	})
}

// Go asks for a call to do, while the folder is open.
func (v *Visit) Go(do func()) {
	v.pending.Add(1)
	v.walk.push(func() {
		do()
		v.release()
	})
}

// Each asks for a call to do on each node. A large folder's are shared between threads.
func (v *Visit) Each(nodes []Node, do func(*Node)) {
	const share = 128
	all := func(nodes []Node) {
		for i := range nodes {
			do(&nodes[i])
		}
	}
	for ; len(nodes) > share; nodes = nodes[share:] {
		part := nodes[:share]
		v.Go(func() { all(part) })
	}
	all(nodes)
}

// Then sets what is called once all the work in and beneath the folder is done.
func (v *Visit) Then(do func()) { v.then = do }

func (w *walk) push(task func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.tasks = append(w.tasks, task)
	switch {
	case w.idle > 0:
		w.wake.Signal()
	case w.spare > 0 && len(w.tasks) > 1:
		w.spare--
		w.workers++
		go w.work()
	}
}

func (w *walk) work() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for {
		for w.idle++; len(w.tasks) == 0; w.wake.Wait() {
			if w.idle == w.workers {
				w.wake.Broadcast()
				return
			}
		}
		w.idle--
		task := w.tasks[len(w.tasks)-1]
		w.tasks = w.tasks[:len(w.tasks)-1]
		w.mutex.Unlock()
		task()
		w.mutex.Lock()
	}
}

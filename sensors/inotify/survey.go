package inotify

import (
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// On most file systems a folder has two links, and one more for each subfolder.
const leafLinks = 2

// survey finds and watches the folders that are there before the run.
type survey struct {
	*watcher
	done *atomic.Int64
	// counting is a device that was seen to count subfolders in a folder's links.
	// Most folders have none, and on that device they need not be listed.
	counting atomic.Uint64
}

// watchAll watches top, which lies at path, and every folder beneath it.
func (w *watcher) watchAll(top source.Folder, path receipt.Path, done *atomic.Int64) {
	s := &survey{watcher: w, done: done}
	source.Walk(top, path, func(v *source.Visit) { s.visit(v, &unix.Stat_t{}) }, w.fail)
}

func (s *survey) visit(v *source.Visit, own *unix.Stat_t) {
	if s.exhausted.Load() {
		return
	}
	// Last, so that the walk's own listings fill no queue.
	v.Then(func() { s.add(v, ".", v.Path) })
	var subfolders []source.Node
	err := v.Folder.(source.Descriptor).Each(func(name []byte, kind receipt.FileType, _ uint64) {
		if kind == receipt.Folder {
			subfolders = append(subfolders, source.Node{Name: string(name)})
		}
	})
	if err != nil {
		s.fail(v.Path, err)
	}
	if len(subfolders) > 0 && int(own.Nlink) == leafLinks+len(subfolders) {
		s.counting.Store(own.Dev)
	}
	v.Each(subfolders, func(node *source.Node) {
		var stat unix.Stat_t
		err := unix.Fstatat(int(v.Folder.(source.Descriptor)), node.Name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && stat.Nlink == leafLinks && stat.Dev == s.counting.Load() {
			s.add(v, node.Name, v.Path.Join(node.Name))
		} else {
			v.Enter(node.Name, func(v *source.Visit) { s.visit(v, &stat) })
		}
	})
}

func (s *survey) add(v *source.Visit, name string, path receipt.Path) {
	s.done.Add(1)
	if _, err := s.watch(v, name, true); err != nil {
		s.fail(path, err)
	}
}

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
	source.Walk(top, path, func(v *source.Visit) { s.visit(v, 0, 0) }, w.fail)
}

func (s *survey) visit(v *source.Visit, device uint64, links int) {
	if s.exhausted.Load() {
		return
	}
	subfolders, err := subfoldersOf(v)
	s.fail(v.Path, err)
	if len(subfolders) > 0 && links == leafLinks+len(subfolders) {
		s.counting.Store(device)
	}
	var leaves []string
	for _, name := range subfolders {
		var stat unix.Stat_t
		err := unix.Fstatat(int(v.Folder.(source.Descriptor)), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && stat.Nlink == leafLinks && stat.Dev == s.counting.Load() {
			leaves = append(leaves, name)
		} else {
			device, links := stat.Dev, int(stat.Nlink)
			v.Enter(name, func(v *source.Visit) { s.visit(v, device, links) })
		}
		s.done.Add(1)
	}
	// Last, so that the walk's own listings fill no queue.
	v.Then(func() {
		s.fail(v.Path, inside(v.Folder, func() {
			for _, name := range leaves {
				s.add(name, v.Path.Join(name))
			}
			s.add(".", v.Path)
		}))
	})
}

func (s *survey) add(name string, path receipt.Path) {
	_, err := s.watch(name, path, true)
	s.fail(path, err)
}

func subfoldersOf(v *source.Visit) (names []string, err error) {
	err = v.Folder.(source.Descriptor).Each(func(name []byte, kind receipt.FileType, _ uint64) {
		if kind == receipt.Folder {
			names = append(names, string(name))
		}
	})
	return names, err
}

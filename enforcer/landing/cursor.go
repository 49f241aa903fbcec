package landing

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// cursor reaches the entries beneath one folder a component at a time, so it
// follows no symlink and has no limit on a path's length. It keeps the folders
// above its last entry open: a place is good until the cursor's next use.
type cursor struct {
	// open[0] is the top, and open[i] is the folder named by the first ends[i] bytes of path.
	open []int
	ends []int
	path receipt.Path
}

func openCursor(top string) (*cursor, error) {
	fd, err := unix.Open(top, folderFlags&^unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: top, Err: err}
	}
	return &cursor{open: []int{fd}, ends: []int{0}}, nil
}

func (c *cursor) close() {
	if c != nil {
		for _, fd := range c.open {
			unix.Close(fd)
		}
		c.open = nil
	}
}

func (c *cursor) top() int { return c.open[0] }

// enter opens folder, making what is missing of it if asked. After an error, c.path is the folder that failed.
func (c *cursor) enter(folder receipt.Path, create bool) (int, error) {
	if folder == receipt.RootPath {
		folder = ""
	}
	depth := len(c.open) - 1
	for ; depth > 0 && !folder.Within(c.path[:c.ends[depth]]); depth-- {
		unix.Close(c.open[depth])
	}
	c.open, c.ends = c.open[:depth+1], c.ends[:depth+1]
	fd, end := c.open[depth], c.ends[depth]
	for end < len(folder) {
		if end > 0 {
			end++
		}
		start := end
		for end < len(folder) && folder[end] != '/' {
			end++
		}
		c.path = folder[:end]
		name := string(folder[start:end])
		next, err := unix.Openat(fd, name, folderFlags, 0)
		if create && errors.Is(err, unix.ENOENT) {
			if err = unix.Mkdirat(fd, name, 0o755); err == nil {
				next, err = unix.Openat(fd, name, folderFlags, 0)
			}
		}
		if err != nil {
			return -1, &fs.PathError{Op: "open", Path: string(c.path), Err: err}
		}
		fd = next
		c.open, c.ends = append(c.open, fd), append(c.ends, end)
	}
	return fd, nil
}

// place is a name in an open folder.
type place struct {
	folder int
	name   string
	path   receipt.Path
}

func (c *cursor) reach(path receipt.Path, create bool) (place, error) {
	folder, name := path.Split()
	fd, err := c.enter(folder, create)
	return place{fd, name, path}, err
}

// look returns what is at path. Beneath a missing folder, a file or a symlink there is nothing.
func (c *cursor) look(path receipt.Path) (node, error) {
	at, err := c.reach(path, false)
	if source.IsGone(err) {
		return node{}, nil
	} else if err != nil {
		return node{}, err
	}
	return at.look()
}

// children lists the paths in a folder.
func (c *cursor) children(folder receipt.Path) ([]receipt.Path, error) {
	at, err := c.reach(folder, false)
	if err != nil {
		return nil, err
	}
	file, err := at.open(folderFlags)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	paths := make([]receipt.Path, len(names))
	for i, name := range names {
		paths[i] = folder.Join(name)
	}
	return paths, err
}

// beneath calls visit for everything in folder, one call at a time, until one fails.
func (c *cursor) beneath(folder receipt.Path, visit func(receipt.Path, node) error) error {
	top, err := c.enter(folder, false)
	if err != nil {
		return err
	}
	var mutex sync.Mutex
	var first error
	goesOn := func(step func() error) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if first == nil {
			first = step()
		}
		return first == nil
	}
	fail := func(path receipt.Path, err error) {
		goesOn(func() error { return place{path: path}.fail("list", err) })
	}
	var list func(v *source.Visit)
	list = func(v *source.Visit) {
		entries, err := v.Entries()
		fail(v.Path, err)
		v.Each(entries, func(entry *source.Node) {
			at := place{int(v.Folder.(source.Descriptor)), entry.Name, v.Path.Join(entry.Name)}
			found, err := at.look()
			if goesOn(func() error {
				if err != nil || !found.exists() {
					return err
				}
				return visit(at.path, found)
			}) && found.isFolder() {
				v.Enter(entry.Name, list)
			}
		})
	}
	source.Walk(source.Descriptor(top), folder, list, fail)
	return first
}

func (p place) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: string(p.path), Err: err}
}

func (p place) look() (node, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(p.folder, p.name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		return node{}, nil
	}
	return nodeOf(&stat), p.fail("stat", err)
}

// open never blocks on a FIFO that has taken a file's place.
func (p place) open(flags int) (*os.File, error) {
	fd, err := unix.Openat(p.folder, p.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, p.fail("open", err)
	}
	return os.NewFile(uintptr(fd), string(p.path)), nil
}

// short is a name for the calls that take no descriptor.
func (p place) short() string { return "/proc/self/fd/" + strconv.Itoa(p.folder) + "/" + p.name }

func (p place) readLink() (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(p.folder, p.name, target)
	return string(target[:max(n, 0)]), p.fail("read the link", err)
}

func (p place) setTime(modified int64) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(modified)}
	return p.fail("set the time of", unix.UtimesNanoAt(p.folder, p.name, times, unix.AT_SYMLINK_NOFOLLOW))
}

// move renames what is at path in one cursor to the same path in another, where there must be nothing.
func move(from, to *cursor, path receipt.Path, makeFolders bool) error {
	source, err := from.reach(path, false)
	if err != nil {
		return err
	}
	target, err := to.reach(path, makeFolders)
	if err != nil {
		return err
	}
	err = unix.Renameat2(source.folder, source.name, target.folder, target.name, unix.RENAME_NOREPLACE)
	// NFS and most FUSE file systems take no flags.
	if errors.Is(err, unix.EINVAL) {
		if there, _ := target.look(); there.exists() {
			return source.fail("move", unix.EEXIST)
		}
		err = unix.Renameat(source.folder, source.name, target.folder, target.name)
	}
	return source.fail("move", err)
}

func exchange(one, other *cursor, path receipt.Path) error {
	a, err := one.reach(path, false)
	if err != nil {
		return err
	}
	b, err := other.reach(path, false)
	if err != nil {
		return err
	}
	return a.fail("replace", unix.Renameat2(a.folder, a.name, b.folder, b.name, unix.RENAME_EXCHANGE))
}

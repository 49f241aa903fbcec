package sandbox

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

var errLeftToKernel = errors.New("the kernel can answer this call itself")

// mover renames folders for the command. An unprivileged overlay answers EXDEV
// for a folder that exists in its lower layer, and few programs expect that.
type mover struct {
	listener *notify.Listener
	// views are the ids of the staged mounts, outside which the mover does nothing.
	views []uint64
	// commands is what the command may do, and held what the enforcer may.
	commands, held privilege.Capabilities
}

func newMover(listener *notify.Listener, fileOverride bool, views ...*os.File) *mover {
	m := &mover{listener: listener, held: privilege.Held()}
	if fileOverride {
		m.commands = m.held & privilege.OverFiles
	}
	for _, view := range views {
		if view != nil {
			m.views = append(m.views, place{int(view.Fd()), ""}.stat().Mnt_id)
		}
	}
	return m
}

// place is a name in an open folder.
type place struct {
	folder int
	name   string
}

// stat returns zeros for what does not exist.
func (p place) stat() (stat unix.Statx_t) {
	_ = unix.Statx(p.folder, p.name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, &stat)
	return stat
}

func (p place) open() (int, error) {
	return unix.Openat(p.folder, p.name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

func withRenameFlags(n *notify.Notification) [6]uint64 {
	args := n.Args
	if n.Syscall != unix.SYS_RENAMEAT2 {
		args[4] = 0
	}
	return args
}

func (m *mover) rename(n *notify.Notification) error {
	args := renameArguments(n)
	flags := uint(uint32(args[4]))
	if flags&^unix.RENAME_NOREPLACE != 0 {
		return errLeftToKernel
	}
	from, err := locate(n, int32(args[0]), args[1])
	if err != nil {
		return errLeftToKernel
	}
	defer unix.Close(from.folder)
	if stat := from.stat(); stat.Mode&unix.S_IFMT != unix.S_IFDIR || !slices.Contains(m.views, stat.Mnt_id) {
		return errLeftToKernel
	}
	to, err := locate(n, int32(args[2]), args[3])
	if err != nil {
		return errLeftToKernel
	}
	defer unix.Close(to.folder)
	view := place{from.folder, ""}.stat().Mnt_id
	if !slices.Contains(m.views, view) || (place{to.folder, ""}).stat().Mnt_id != view || !m.listener.Valid(n.ID) {
		return errLeftToKernel
	}
	// With the command's own rights, the kernel makes every other check before it says EXDEV.
	if err := privilege.Set(m.commands, m.held); err != nil {
		return errLeftToKernel
	}
	err = unix.Renameat2(from.folder, from.name, to.folder, to.name, flags)
	if errRestored := privilege.Set(m.held, m.held); errRestored != nil || !errors.Is(err, unix.EXDEV) {
		return err
	}
	if err := unix.Unlinkat(to.folder, to.name, unix.AT_REMOVEDIR); err != nil && !errors.Is(err, unix.ENOENT) {
		return err
	}
	return moveFolder(from, to, 0)
}

// locate opens the folder that holds a path, as its caller would find it.
func locate(n *notify.Notification, base int32, address uint64) (place, error) {
	name, err := n.ReadPath(address)
	if err != nil {
		return place{}, err
	}
	folder, last := path.Split(strings.TrimRight(name, "/"))
	if last == "" || last == "." || last == ".." {
		return place{}, unix.EINVAL
	}
	start := "/fd/" + strconv.Itoa(int(base))
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if path.IsAbs(name) {
		start, how.Resolve = "/root", how.Resolve|unix.RESOLVE_IN_ROOT
	} else if base == unix.AT_FDCWD {
		start = "/cwd"
	}
	origin, err := unix.Open("/proc/"+strconv.Itoa(int(n.Thread))+start, int(how.Flags), 0)
	if err != nil || folder == "" {
		return place{origin, last}, err
	}
	defer unix.Close(origin)
	parent, err := unix.Openat2(origin, folder, &how)
	return place{parent, last}, err
}

// maxMoveDepth bounds the descriptors that one move holds open.
const maxMoveDepth = 1000

// moveFolder makes to, moves each entry of from into it, and removes from. After an error, from is whole again.
func moveFolder(from, to place, depth int) error {
	stat := from.stat()
	if depth > maxMoveDepth {
		return unix.EXDEV
	}
	if err := unix.Mkdirat(to.folder, to.name, 0o700); err != nil {
		return err
	}
	source, errSource := from.open()
	defer unix.Close(source)
	target, errTarget := to.open()
	defer unix.Close(target)
	err := errors.Join(errSource, errTarget)
	if err == nil {
		if err = moveEntries(source, target, depth); err == nil {
			err = unix.Unlinkat(from.folder, from.name, unix.AT_REMOVEDIR)
		}
		if err != nil {
			_ = moveEntries(target, source, depth) // these are in the upper layer now, where they move freely
		}
	}
	if err != nil {
		_ = unix.Unlinkat(to.folder, to.name, unix.AT_REMOVEDIR)
		return err
	}
	_ = unix.Fchown(target, int(stat.Uid), int(stat.Gid)) // an ordinary user stays the owner
	times := []unix.Timespec{{Sec: stat.Atime.Sec, Nsec: int64(stat.Atime.Nsec)}, {Sec: stat.Mtime.Sec, Nsec: int64(stat.Mtime.Nsec)}}
	return errors.Join(unix.UtimesNanoAt(target, ".", times, 0), unix.Fchmod(target, uint32(stat.Mode)&^unix.S_IFMT))
}

func moveEntries(source, target, depth int) error {
	listing, err := openFolder(source, ".")
	if err != nil {
		return err
	}
	names, err := listing.Readdirnames(0)
	listing.Close()
	for _, name := range names {
		if err != nil {
			break
		}
		if err = unix.Renameat(source, name, target, name); errors.Is(err, unix.EXDEV) {
			err = moveFolder(place{source, name}, place{target, name}, depth+1)
		}
	}
	return err
}

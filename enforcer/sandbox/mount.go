package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// newMount returns a detached mount of a new file system. Each option is NAME or NAME=VALUE.
func newMount(kind string, attributes int, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(context)
	for _, option := range append(options, "source="+kind) {
		if name, value, valued := strings.Cut(option, "="); valued {
			err = unix.FsconfigSetString(context, name, value)
		} else {
			err = unix.FsconfigSetFlag(context, name)
		}
		if err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(context); err != nil {
		return -1, err
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attributes)
}

// clone returns a detached bind mount of name and of all that is mounted beneath it.
func clone(folder int, name string, attributes uint64) (int, error) {
	mount, err := unix.OpenTree(folder, name, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err == nil && attributes != 0 {
		err = unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	}
	return mount, err
}

func attach(mount, folder int, name string) error {
	return unix.MoveMount(mount, "", folder, name, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func isFolder(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func openFolder(parent int, name string) (*os.File, error) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func ignoreExisting(err error) error {
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}

// scratch is a tmpfs that the command never sees, made on first use.
type scratch struct{ mount, used int }

// next returns the tmpfs and a name that is free in it.
func (s *scratch) next() (mount int, name string, err error) {
	if s.used == 0 {
		if s.mount, err = newMount("tmpfs", unix.MOUNT_ATTR_NOSUID, "mode=700"); err != nil {
			return -1, "", err
		}
		// Only an attached mount can be cloned or be a layer. The host's /proc goes with the old root.
		if err := attach(s.mount, unix.AT_FDCWD, "/proc/sys"); err != nil {
			return -1, "", err
		}
	}
	s.used++
	return s.mount, strconv.Itoa(s.used), nil
}

// folder returns a new, empty folder.
func (s *scratch) folder() (string, error) {
	mount, name, err := s.next()
	if err != nil {
		return "", err
	}
	return DescriptorPath(mount) + "/" + name, unix.Mkdirat(mount, name, 0o700)
}

// DescriptorPath returns a path that leads to an open file.
func DescriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func newProc() (int, error) {
	mount, err := newMount("proc", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC)
	if err != nil {
		return -1, fmt.Errorf("mount /proc in the sandbox: %w\nthe kernel refuses while parts of the caller's /proc are covered; "+
			"in Docker, add --security-opt systempaths=unconfined", err)
	}
	return mount, nil
}

// shieldProc is for root, who owns the host-wide files in /proc and needs no
// capability to write them, change their modes or read the private ones.
func shieldProc(proc int) error {
	folder, err := openFolder(proc, ".")
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	// A bind mount inherits this flag, which saves a call for each.
	if err := unix.MountSetattr(proc, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return err
	}
	if err := unix.Fchdir(proc); err != nil {
		return err
	}
	for _, name := range names {
		var stat unix.Stat_t
		if name == "1" || unix.Lstat(name, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			continue
		}
		source := name
		if stat.Mode&unix.S_IFMT == unix.S_IFREG && (stat.Mode&unix.S_IROTH == 0 || name == "keys") {
			source = "../dev/null"
		}
		if err := unix.Mount(source, name, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("shield /proc/%s: %w", name, err)
		}
	}
	return unix.MountSetattr(proc, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
}

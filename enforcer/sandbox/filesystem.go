package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol"
)

// part is an Entry on its way into the file system.
type part struct {
	Entry
	// mount is a detached mount until the part is placed. Links, files and masks have none.
	mount int
}

// builder assembles the sandbox's root on a tmpfs.
type builder struct {
	root    int
	scratch scratch
	files   protocol.Files
}

// buildFileSystem replaces init's root with the one in spec, and returns the parts that may be written.
func buildFileSystem(spec *Spec, files protocol.Files) ([]part, error) {
	defer unix.Umask(unix.Umask(0))
	b := builder{files: files}
	var err error
	if b.root, err = newMount("tmpfs", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV, "mode=755"); err != nil {
		return nil, fmt.Errorf("make the sandbox's root: %w; it needs Linux 5.12 or later, and `bailiff doctor` checks the rest", err)
	}
	// Absolute paths still start beneath a mount that covers "/", so the host's stay in reach.
	if err := attach(b.root, unix.AT_FDCWD, "/"); err != nil {
		return nil, fmt.Errorf("attach the sandbox's root: %w", err)
	}
	// Every mount is made before any is placed, so that none is cloned with another inside it.
	var parts []part
	for _, entry := range arrange(append(standardEntries(), spec.Entries...)) {
		mount, err := b.make(&entry)
		if err == nil {
			parts = append(parts, part{entry, mount})
		} else if !entry.Optional {
			return nil, err
		}
	}
	var writable []part
	for _, p := range parts {
		if err := b.place(p); err != nil && !p.Optional {
			return nil, fmt.Errorf("put %s in the sandbox: %w", p.Path, err)
		} else if err == nil && p.mount >= 0 && p.Kind != ReadOnly {
			writable = append(writable, p)
		}
	}
	if err := b.enter(); err != nil {
		return nil, fmt.Errorf("enter the sandbox's root: %w", err)
	}
	return writable, nil
}

// arrange puts parents before children. A private folder above a watched or
// read-only entry becomes a mount too, or the command could rename it and put
// files of its own under a trusted path.
func arrange(entries []Entry) []Entry {
	kinds := make(map[string]Kind, len(entries))
	for _, entry := range entries {
		kinds[entry.Path] = max(kinds[entry.Path], entry.Kind)
	}
	for _, entry := range entries {
		if entry.Kind != ReadOnly && entry.View == "" {
			continue
		}
		var between []string
		for folder := path.Dir(entry.Path); folder != "/"; folder = path.Dir(folder) {
			if kind, listed := kinds[folder]; !listed {
				between = append(between, folder)
				continue
			} else if kind == Private {
				for _, pinned := range between {
					kinds[pinned] = Private
					entries = append(entries, Entry{Kind: Private, Path: pinned, Mode: 0o755})
				}
			}
			break
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind)) })
	return entries
}

func (b *builder) make(e *Entry) (mount int, err error) {
	const safe = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	source := cmp.Or(e.Source, e.Path)
	switch e.Kind {
	case Private:
		mount, err = b.private(e)
	case ReadOnly:
		mount, err = clone(unix.AT_FDCWD, source, safe|unix.MOUNT_ATTR_RDONLY)
	case Writable:
		mount, err = clone(unix.AT_FDCWD, source, unix.MOUNT_ATTR_NOSUID)
	case device:
		// A device can be written on a read-only mount, but root cannot change its mode.
		mount, err = clone(unix.AT_FDCWD, source, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_RDONLY)
	case terminals:
		mount, err = newMount("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, "ptmxmode=666", "mode=620", "max=256")
	case processes:
		return newProc()
	case Overlay:
		return b.overlay(e)
	default:
		return -1, nil
	}
	if err != nil {
		err = fmt.Errorf("mount %s in the sandbox: %w", e.Path, err)
	}
	return mount, err
}

// private folders share the root's tmpfs, and so one bound on their size.
func (b *builder) private(e *Entry) (int, error) {
	folder, err := b.open(e.Path, true)
	if err != nil {
		return -1, err
	}
	defer unix.Close(folder)
	if err := unix.Fchmodat(folder, ".", uint32(cmp.Or(e.Mode, 0o700)), 0); err != nil {
		return -1, err
	}
	return clone(folder, "", 0)
}

func (b *builder) place(p part) error {
	if p.Kind == Mask {
		return b.mask(p.Path)
	}
	parent, err := b.open(path.Dir(p.Path), true)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	name := path.Base(p.Path)
	switch p.Kind {
	case Link:
		return ignoreExisting(unix.Symlinkat(p.Content, parent, name))
	case File:
		return b.writeFile(parent, name, &p.Entry)
	}
	folder := isFolder(p.mount)
	if folder {
		err = unix.Mkdirat(parent, name, 0o755)
	} else {
		err = unix.Mknodat(parent, name, unix.S_IFREG|0o644, 0)
	}
	if err = ignoreExisting(err); err == nil {
		err = attach(p.mount, parent, name)
	}
	switch {
	case err != nil:
	case p.Kind == processes && os.Geteuid() == 0:
		err = shieldProc(p.mount)
	case p.View != "":
		b.files[p.View], err = openFolder(p.mount, ".")
	}
	return err
}

// writeFile covers a file that one of the host's folders already shows at that path.
func (b *builder) writeFile(parent int, name string, e *Entry) error {
	err := createFile(parent, name, e)
	if !errors.Is(err, unix.EEXIST) {
		return err
	}
	return b.cover(parent, name, func(scratch int, own string) error { return createFile(scratch, own, e) })
}

func createFile(parent int, name string, e *Entry) error {
	fd, err := unix.Openat(parent, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(cmp.Or(e.Mode, 0o644)))
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, []byte(e.Content))
	return err
}

func (b *builder) mask(name string) error {
	target, err := b.open(name, false)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EACCES) {
		return nil // nothing of the host's is in reach there
	} else if err != nil {
		return err
	}
	defer unix.Close(target)
	return b.cover(target, "", func(scratch int, own string) error {
		if isFolder(target) {
			return unix.Mkdirat(scratch, own, 0o755)
		}
		return createFile(scratch, own, &Entry{})
	})
}

// cover mounts what create makes, read-only, over an existing entry.
func (b *builder) cover(parent int, name string, create func(scratch int, own string) error) error {
	scratch, own, err := b.scratch.next()
	if err == nil {
		err = create(scratch, own)
	}
	if err != nil {
		return err
	}
	mount, err := clone(scratch, own, unix.MOUNT_ATTR_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(mount)
	return attach(mount, parent, name)
}

// open finds a path in the new root, without following what a command may have planted in a cache.
func (b *builder) open(name string, makeFolders bool) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(b.root, "."+name, &how)
	if !makeFolders || !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	parent, err := b.open(path.Dir(name), true)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	if err := unix.Mkdirat(parent, path.Base(name), 0o755); err != nil {
		return -1, err
	}
	return b.open(name, false)
}

func (b *builder) enter() error {
	return errors.Join(
		unix.MountSetattr(b.root, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}),
		unix.Fchdir(b.root),
		// The old root ends up on top of the new one, where it can be detached.
		unix.PivotRoot(".", "."),
		unix.Unmount(".", unix.MNT_DETACH),
		unix.Chdir("/"),
	)
}

// writesHost reports whether the command can change the host's files directly.
func (s *Spec) writesHost() bool {
	return slices.ContainsFunc(s.Entries, func(e Entry) bool { return e.Kind == Writable })
}

func standardEntries() []Entry {
	entries := []Entry{
		{Kind: processes, Path: "/proc"},
		{Kind: terminals, Path: "/dev/pts"},
		{Kind: Link, Path: "/dev/ptmx", Content: "pts/ptmx"},
		{Kind: Link, Path: "/dev/fd", Content: "/proc/self/fd"},
		{Kind: Link, Path: "/dev/stdin", Content: "/proc/self/fd/0"},
		{Kind: Link, Path: "/dev/stdout", Content: "/proc/self/fd/1"},
		{Kind: Link, Path: "/dev/stderr", Content: "/proc/self/fd/2"},
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		entries = append(entries, Entry{Kind: device, Path: "/dev/" + name, Optional: name == "tty" || name == "full"})
	}
	for _, name := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		entries = append(entries, Entry{Kind: Private, Path: name, Mode: unix.S_ISVTX | 0o777})
	}
	// Runtimes size their thread pools and heaps from these.
	for _, name := range []string{"devices/system/cpu", "devices/system/node", "kernel/mm/transparent_hugepage"} {
		entries = append(entries, Entry{Kind: ReadOnly, Path: "/sys/" + name, Optional: true})
	}
	return entries
}

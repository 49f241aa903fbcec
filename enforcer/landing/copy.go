package landing

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// copier copies entries to the same paths beneath another folder, with their
// owners, modes, times, xattrs, holes and the hard links among them.
type copier struct {
	from, to *cursor
	// linker is a second cursor on to, for the first name of each inode in firstNames.
	linker     *cursor
	firstNames map[uint64]receipt.Path
	files      []receipt.Path
}

func newCopier(from *cursor, to string) (c *copier, err error) {
	c = &copier{from: from, firstNames: map[uint64]receipt.Path{}}
	if c.to, err = openCursor(to); err == nil {
		c.linker, err = openCursor(to)
	}
	if err != nil {
		c.close()
	}
	return c, err
}

func (c *copier) close() {
	c.to.close()
	c.linker.close()
}

func (c *copier) places(path receipt.Path) (source, target place, err error) {
	if source, err = c.from.reach(path, false); err == nil {
		target, err = c.to.reach(path, true)
	}
	return source, target, err
}

func (c *copier) copy(path receipt.Path) error {
	source, target, err := c.places(path)
	if err != nil {
		return err
	}
	found, err := source.look()
	if err != nil {
		return err
	}
	if first, seen := c.firstNames[found.Inode]; seen {
		if at, err := c.linker.reach(first, false); err == nil && unix.Linkat(at.folder, at.name, target.folder, target.name, 0) == nil {
			return nil
		}
	} else if found.links > 1 && !found.isFolder() {
		c.firstNames[found.Inode] = path
	}
	if err := c.create(source, target, found); err != nil {
		// An overlay holds no whiteouts of its users'. The signed list names the deletion too.
		if found.isWhiteout() && errors.Is(err, unix.EPERM) {
			return nil
		}
		return err
	}
	// Copying a folder's content has moved the cursors.
	if source, target, err = c.places(path); err != nil {
		return err
	}
	return copyAttributes(source, target, found)
}

func (c *copier) create(source, target place, found node) error {
	switch found.fileType() {
	case receipt.Absent:
		return changedError{source.path}
	case receipt.File:
		c.files = append(c.files, source.path)
		return copyFile(source, target, found.Size)
	case receipt.Symlink:
		link, err := source.readLink()
		if err != nil {
			return err
		}
		return target.fail("copy", unix.Symlinkat(link, target.folder, target.name))
	case receipt.Special:
		var stat unix.Stat_t
		if err := unix.Fstatat(source.folder, source.name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return source.fail("stat", err)
		}
		return target.fail("copy", unix.Mknodat(target.folder, target.name, found.Mode, int(stat.Rdev)))
	}
	if err := unix.Mkdirat(target.folder, target.name, 0o700); err != nil && source.path != receipt.RootPath {
		return target.fail("copy", err)
	}
	paths, err := c.from.children(source.path)
	for i := 0; err == nil && i < len(paths); i++ {
		err = c.copy(paths[i])
	}
	return err
}

func copyFile(source, target place, size int64) (err error) {
	from, err := source.open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := target.open(unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	for offset := int64(0); offset < size; {
		start, err := from.Seek(offset, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return to.Truncate(size)
		} else if err != nil {
			return err
		}
		if offset, err = from.Seek(start, unix.SEEK_HOLE); err != nil {
			return err
		}
		if _, err := io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, offset-start)); err != nil {
			return err
		}
	}
	return nil
}

// copyAttributes lets the owner and xattrs go where the caller or the file system cannot set them.
func copyAttributes(source, target place, found node) error {
	_ = unix.Fchownat(target.folder, target.name, found.user, found.group, unix.AT_SYMLINK_NOFOLLOW)
	names, err := xattrNames(source)
	if err != nil {
		return err
	}
	for name := range names {
		value := make([]byte, maxXattrBytes)
		if n, err := unix.Lgetxattr(source.short(), name, value); err == nil {
			_ = unix.Lsetxattr(target.short(), name, value[:n], 0)
		}
	}
	if found.fileType() != receipt.Symlink {
		if err := unix.Fchmodat(target.folder, target.name, found.Mode&allModeBits, 0); err != nil {
			return target.fail("set the mode of", err)
		}
	}
	return target.setTime(found.Modified)
}

const maxXattrBytes = 64 << 10

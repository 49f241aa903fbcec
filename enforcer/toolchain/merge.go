package toolchain

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// opaqueAttribute marks an overlay's folder that hides the same folder in the layers below.
const opaqueAttribute = "user.overlay.opaque"

func isOpaque(folder string) bool {
	value := make([]byte, 1)
	size, err := unix.Lgetxattr(folder, opaqueAttribute, value)
	return err == nil && size == 1 && value[0] == 'y'
}

// mergeDown moves a layer's folder into the same folder of the layer below.
// After each step the two show what they showed before, so a kill does no harm.
func mergeDown(upper, lower string) error {
	entries, err := os.ReadDir(upper)
	for _, entry := range entries {
		err = errors.Join(err, mergeEntry(filepath.Join(upper, entry.Name()), filepath.Join(lower, entry.Name()), entry.IsDir()))
	}
	if err != nil {
		return err
	}
	return os.Remove(upper)
}

func mergeEntry(upper, lower string, isFolder bool) error {
	below, err := os.Lstat(lower)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.Rename(upper, lower)
	case err != nil:
		return err
	case isFolder && below.IsDir() && !isOpaque(upper):
		return mergeDown(upper, lower)
	case isFolder && !below.IsDir():
		// What lay below hid the deeper layers, and the folder must go on doing so.
		if err := unix.Lsetxattr(upper, opaqueAttribute, []byte("y"), 0); err != nil {
			return err
		}
	}
	if isFolder || below.IsDir() {
		if err := os.RemoveAll(lower); err != nil {
			return err
		}
	}
	return os.Rename(upper, lower)
}

// move renames a folder, or copies it to another file system.
func move(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, unix.EXDEV) {
		return err
	}
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return copyEntry(name, to+name[len(from):], info)
	})
}

// copyEntry keeps whiteouts and opaque folders where the file system can hold them.
// Where it cannot, what the run deleted from a cache comes back.
func copyEntry(from, to string, info fs.FileInfo) error {
	switch info.Mode().Type() {
	case fs.ModeDir:
		err := os.Mkdir(to, info.Mode().Perm()|0o700)
		if isOpaque(from) {
			_ = unix.Lsetxattr(to, opaqueAttribute, []byte("y"), 0)
		}
		return err
	case fs.ModeDevice | fs.ModeCharDevice:
		_ = unix.Mknod(to, unix.S_IFCHR, 0)
	case fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case 0:
		if isMostlyHole(info) {
			return fmt.Errorf("%s is sparse, and its copy could fill the disk", from)
		}
		return copyFile(from, to, info)
	}
	return nil
}

// isMostlyHole reports whether reading a file would cost far more than writing it did.
func isMostlyHole(info fs.FileInfo) bool {
	const allowance, ratio = 1 << 20, 32
	return info.Size() > allowance+ratio*512*info.Sys().(*syscall.Stat_t).Blocks
}

func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

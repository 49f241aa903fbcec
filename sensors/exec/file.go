package exec

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// stamp tells one state of one file from all others.
type stamp struct {
	device, inode     uint64
	size              int64
	modified, changed int64
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{device: stat.Dev, inode: stat.Ino, size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano()}
}

func (s stamp) sameFile(other stamp) bool { return s.device == other.device && s.inode == other.inode }

// file is an O_PATH descriptor, which is safe to hold whatever kind of file it names.
type file struct {
	fd    int
	mode  uint32
	stamp stamp
}

// adopt takes the results of an open.
func adopt(fd int, err error) (*file, error) {
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return &file{fd: fd, mode: stat.Mode, stamp: stampOf(&stat)}, nil
}

func (f *file) close() {
	if f != nil {
		unix.Close(f.fd)
	}
}

func (f *file) link() string { return "/proc/self/fd/" + strconv.Itoa(f.fd) }

// tooDeep stands for a path that the kernel cannot spell. It matches no pattern for a real one.
const tooDeep = "(a path longer than PATH_MAX)"

// path returns where the sandbox sees f.
func (f *file) path() string {
	var buffer [unix.PathMax]byte
	size, err := unix.Readlink(f.link(), buffer[:])
	if err != nil {
		return tooDeep
	}
	return string(buffer[:size])
}

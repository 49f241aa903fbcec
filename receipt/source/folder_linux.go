package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// Descriptor is a Folder by file descriptor, which reaches paths of any length.
type Descriptor int

// OpenFolder opens the folder at path.
func OpenFolder(path string) (Folder, error) {
	folder, err := Descriptor(unix.AT_FDCWD).Follow(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return folder, nil
}

// retried repeats a call that a signal interrupted, as FUSE and network file systems allow.
func retried(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func (d Descriptor) open(name string, flags int) (int, error) {
	return retried(func() (int, error) { return unix.Openat(int(d), name, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0) })
}

func (d Descriptor) openFolder(name string, flags int) (Folder, error) {
	fd, err := d.open(name, flags|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return Descriptor(fd), nil
}

// Open implements Folder.
func (d Descriptor) Open(name string) (Folder, error) { return d.openFolder(name, unix.O_NOFOLLOW) }

// descend takes one call for each PATH_MAX bytes. O_PATH on the way raises no inotify event.
func (d Descriptor) descend(path receipt.Path) (Folder, error) {
	head, tail, flags := path, receipt.Path(""), uint64(unix.O_RDONLY)
	if len(path) >= unix.PathMax {
		cut := strings.LastIndexByte(string(path[:unix.PathMax]), '/')
		if cut < 0 {
			return nil, unix.ENAMETOOLONG
		}
		head, tail, flags = path[:cut], path[cut+1:], unix.O_PATH
	}
	how := unix.OpenHow{Flags: flags | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := retried(func() (int, error) { return unix.Openat2(int(d), string(head), &how) })
	if err != nil {
		return nil, err
	}
	if tail == "" {
		return Descriptor(fd), nil
	}
	defer unix.Close(fd)
	return Descriptor(fd).descend(tail)
}

// Follow implements Folder.
func (d Descriptor) Follow(path string) (Folder, error) { return d.openFolder(path, 0) }

// Close implements Folder.
func (d Descriptor) Close() { unix.Close(int(d)) }

// Stat implements Folder.
func (d Descriptor) Stat(name string) (Stat, error) {
	var raw unix.Stat_t
	_, err := retried(func() (int, error) { return 0, unix.Fstatat(int(d), name, &raw, unix.AT_SYMLINK_NOFOLLOW) })
	if err != nil {
		return Stat{}, err
	}
	return statOf(int(d), &raw), nil
}

// statOf converts the status of an entry on the same file system as fd.
func statOf(fd int, raw *unix.Stat_t) Stat {
	stat := Stat{
		Inode: raw.Ino, Modified: raw.Mtim.Nano(), Changed: raw.Ctim.Nano(),
		Mode: uint16(raw.Mode & 0o7777), Type: typeOf(byte(raw.Mode >> 12)),
		Rounded: raw.Ctim.Nsec == 0 && !keepsFractions(fd),
	}
	if stat.HasContent() {
		stat.Size, stat.Linked = raw.Size, raw.Nlink > 1
	}
	return stat
}

// typeOf takes a d_type, which is also the top of a mode.
func typeOf(kind byte) receipt.FileType {
	switch kind {
	case unix.DT_REG:
		return receipt.File
	case unix.DT_DIR:
		return receipt.Folder
	case unix.DT_LNK:
		return receipt.Symlink
	}
	return receipt.Special
}

// Readlink implements Folder.
func (d Descriptor) Readlink(name string) (string, error) {
	var target [unix.PathMax]byte
	n, err := retried(func() (int, error) { return unix.Readlinkat(int(d), name, target[:]) })
	return string(target[:max(n, 0)]), err
}

// The layout of struct linux_dirent64.
const (
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

var listingBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Each calls use for each entry. It reads the descriptor to its end, so it works once. The name is valid only during the call.
func (d Descriptor) Each(use func(name []byte, kind receipt.FileType, inode uint64)) error {
	buffer := listingBuffers.Get().(*[32 << 10]byte)
	defer listingBuffers.Put(buffer)
	for {
		n, err := retried(func() (int, error) { return unix.Getdents(int(d), buffer[:]) })
		if n <= 0 {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[direntLength:]):] {
			name := rest[direntName:]
			if name = name[:bytes.IndexByte(name, 0)]; string(name) == "." || string(name) == ".." {
				continue
			}
			kind := typeOf(rest[direntType])
			if rest[direntType] == unix.DT_UNKNOWN {
				stat, err := d.Stat(string(name))
				if IsGone(err) {
					continue
				} else if err != nil {
					return err
				}
				kind = stat.Type
			}
			use(name, kind, binary.NativeEndian.Uint64(rest))
		}
	}
}

// listing gathers a folder's entries, so that the result takes two allocations of the right size.
type listing struct {
	names   []byte
	entries []listedEntry
}

type listedEntry struct {
	inode   uint64
	nameEnd int
	kind    receipt.FileType
}

var listings = sync.Pool{New: func() any { return new(listing) }}

// Entries implements Folder. It works once.
func (d Descriptor) Entries() ([]Node, error) {
	l := listings.Get().(*listing)
	defer listings.Put(l)
	l.names, l.entries = l.names[:0], l.entries[:0]
	err := d.Each(func(name []byte, kind receipt.FileType, inode uint64) {
		l.names = append(l.names, name...)
		l.entries = append(l.entries, listedEntry{inode, len(l.names), kind})
	})
	nodes, names, start := make([]Node, len(l.entries)), string(l.names), 0
	for i, entry := range l.entries {
		nodes[i].Name, nodes[i].Type, nodes[i].Inode = names[start:entry.nameEnd], entry.kind, entry.inode
		start = entry.nameEnd
	}
	return nodes, err
}

// OpenFile implements Folder. O_NONBLOCK keeps a FIFO that has just taken the file's place from blocking.
func (d Descriptor) OpenFile(name string) (File, error) {
	fd, err := d.open(name, unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	file := &descriptorFile{fd: fd}
	if err = unix.Fstat(fd, &file.raw); err == nil && file.Stat().Type != receipt.File {
		err = errNotRegular
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

type descriptorFile struct {
	fd  int
	raw unix.Stat_t
}

func (f *descriptorFile) Read(buffer []byte) (int, error) {
	n, err := retried(func() (int, error) { return unix.Read(f.fd, buffer) })
	if n == 0 && len(buffer) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (f *descriptorFile) Close() error { return unix.Close(f.fd) }
func (f *descriptorFile) Stat() Stat   { return statOf(f.fd, &f.raw) }
func (f *descriptorFile) Holes() int64 { return f.raw.Size - f.raw.Blocks*512 }

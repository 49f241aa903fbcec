package landing

import (
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const (
	allModeBits = 0o7777
	// plainModeBits leaves out setuid and setgid, which do not land.
	plainModeBits = 0o1777
)

// stamp tells whether an entry is still the one that was planned for. It is zero for no entry.
// It has no ctime, which every rename changes.
type stamp struct {
	_        struct{} `cbor:",toarray"`
	Inode    uint64
	Mode     uint32
	Size     int64
	Modified int64
}

func (s stamp) exists() bool   { return s.Mode != 0 }
func (s stamp) isFolder() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// isWhiteout reports whether a staged entry marks a deletion. A command can make no other device.
func (s stamp) isWhiteout() bool { return s.Mode&unix.S_IFMT == unix.S_IFCHR }

func (s stamp) fileType() receipt.FileType {
	switch s.Mode & unix.S_IFMT {
	case 0:
		return receipt.Absent
	case unix.S_IFREG:
		return receipt.File
	case unix.S_IFDIR:
		return receipt.Folder
	case unix.S_IFLNK:
		return receipt.Symlink
	}
	return receipt.Special
}

// entry describes s with a digest that the caller knows, or zero.
func (s stamp) entry(content receipt.Digest) receipt.Entry {
	return receipt.Entry{Type: s.fileType(), Mode: uint16(s.Mode & allModeBits), Size: s.Size, Content: content}
}

// node is what stat says of an entry.
type node struct {
	stamp
	changed     receipt.Time
	links       uint64
	blocks      int64
	user, group int
}

func nodeOf(stat *unix.Stat_t) node {
	return node{
		stamp:   stamp{Inode: stat.Ino, Mode: stat.Mode, Size: stat.Size, Modified: stat.Mtim.Nano()},
		changed: receipt.Time(stat.Ctim.Nano()),
		links:   uint64(stat.Nlink), //nolint:unconvert // it is narrower on arm64
		blocks:  stat.Blocks,
		user:    int(stat.Uid), group: int(stat.Gid),
	}
}

// Hashing a file past this size costs more than trusting its ctime risks.
const alwaysHashedBytes = 64 << 20

// holds reports whether found, at path, is want, as it is known to have been at the time since.
func (c *cursor) holds(path receipt.Path, found node, want receipt.Entry, since receipt.Time) (bool, error) {
	kind := found.fileType()
	switch {
	case kind != want.Type:
		return false, nil
	case kind != receipt.File && kind != receipt.Symlink:
		return true, nil
	case kind == receipt.File && (found.Size != want.Size || (found.Mode^uint32(want.Mode))&plainModeBits != 0):
		return false, nil
	case found.changed < since && (want.Content.IsZero() || found.Size > alwaysHashedBytes):
		return true, nil
	case want.Content.IsZero():
		return false, nil
	}
	content, err := c.digest(path, kind)
	return content == want.Content, err
}

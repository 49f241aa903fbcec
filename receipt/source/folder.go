package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
)

// Stat is what the file system says of an entry. Times are nanoseconds since 1970.
type Stat struct {
	Inode    uint64
	Size     int64
	Modified int64
	Changed  int64
	Mode     uint16
	Type     receipt.FileType
	// Linked is set for a file that has a second name.
	Linked bool
	// Rounded is set if Changed may have been rounded down, by up to two seconds.
	Rounded bool
}

// Node is one entry of a folder.
type Node struct {
	Name string
	Stat
	// Content is zero until the file or symlink has been read.
	Content receipt.Digest
	// Dir is nil unless the node is a folder that was entered.
	Dir *Dir
	// Excluded marks what is not source: an output, or a .git and all in it.
	Excluded bool
	// Settled is set if Content cannot change unless Stat does.
	Settled bool
}

// Entry returns the node as a receipt records it.
func (n *Node) Entry() receipt.Entry {
	return receipt.Entry{Type: n.Type, Mode: n.Mode, Size: n.Size, Content: n.Content}
}

// HasContent reports whether the entry is a file or a symlink.
func (s *Stat) HasContent() bool { return s.Type == receipt.File || s.Type == receipt.Symlink }

// Folder is an open folder. Only Follow follows symlinks.
type Folder interface {
	// Entries returns the entries in any order, with at least their names and types.
	Entries() ([]Node, error)
	// Stat describes an entry, or for "." the folder.
	Stat(name string) (Stat, error)
	Open(name string) (Folder, error)
	// OpenFile opens a regular file.
	OpenFile(name string) (File, error)
	Readlink(name string) (string, error)
	// Follow opens a folder as git would, wherever path leads.
	Follow(path string) (Folder, error)
	Close()
}

// File is an open regular file.
type File interface {
	io.ReadCloser
	// Stat describes the file as it was opened.
	Stat() Stat
	// Holes returns how many of its bytes take no room on the disk.
	Holes() int64
	// Settled reports whether every later write is sure to change the file's Stat.
	Settled() bool
}

// ErrLimit is wrapped by the error for a tree that is too large or too deep.
var ErrLimit = errors.New("limit exceeded")

var errNotRegular = errors.New("not a regular file")

// IsGone reports whether err means that a path does not lead to a folder or file any more.
func IsGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// Descend opens the folder at path beneath root, however long the path is, and follows no symlink.
func Descend(root Folder, path receipt.Path) (Folder, error) {
	if quick, ok := root.(interface {
		descend(receipt.Path) (Folder, error)
	}); ok {
		return quick.descend(path)
	}
	first, rest, more := strings.Cut(string(path), "/")
	folder, err := root.Open(first)
	for err == nil && more {
		parent := folder
		first, rest, more = strings.Cut(rest, "/")
		folder, err = parent.Open(first)
		parent.Close()
	}
	return folder, err
}

// At calls use with the folder that holds path, and path's name there.
func At[T any](root Folder, path receipt.Path, use func(Folder, string) (T, error)) (T, error) {
	parent, name := path.Split()
	folder, err := Descend(root, parent)
	if err != nil {
		var none T
		return none, err
	}
	defer folder.Close()
	return use(folder, name)
}

// SortedEntries returns a folder's entries in the byte order of their names.
func SortedEntries(folder Folder) ([]Node, error) {
	nodes, err := folder.Entries()
	// Nodes are large, so their positions are sorted and each is moved once.
	order := make([]int32, len(nodes))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return strings.Compare(nodes[a].Name, nodes[b].Name) })
	for start := range order {
		held, at := nodes[start], start
		for int(order[at]) != start && int(order[at]) != at {
			from := int(order[at])
			nodes[at], order[at] = nodes[from], int32(at)
			at = from
		}
		nodes[at], order[at] = held, int32(at)
	}
	return nodes, err
}

// Find returns the node of this name among sorted nodes, or nil.
func Find(nodes []Node, name string) *Node {
	low, high := 0, len(nodes)
	for low < high {
		if middle := (low + high) / 2; nodes[middle].Name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(nodes) || nodes[low].Name != name {
		return nil
	}
	return &nodes[low]
}

func readFile(folder Folder, name string, limit int64) ([]byte, error) {
	file, err := folder.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := file.Stat().Size
	if size > limit {
		return nil, fmt.Errorf("%w: it has over %d bytes", ErrLimit, limit)
	}
	data := make([]byte, size)
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:n], err
}

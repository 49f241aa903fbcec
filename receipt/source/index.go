package source

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

// IndexName is the name of the index in a git folder.
const IndexName = "index"

// The layout is that of gitformat-index(5), versions 2 to 4.
const (
	maxIndexBytes = 1 << 30
	indexHeader   = 12
	entryMode     = 24
	entryObject   = 40
	flagExtended  = 0x4000
	flagsLength   = 0x0fff
)

var errIndex = errors.New("git's index is damaged, or of a version after 4; `git status` says which")

// Index is a git index, as it was when it was read. It is parsed when first needed.
type Index struct {
	parsed func() (*parsedIndex, error)
}

type parsedIndex struct {
	// paths is sorted. In a sparse index, one that ends in a slash stands for a whole folder.
	paths  []string
	sparse bool
	// entries is what git would commit: each entry's mode, object, flags and path.
	entries string
	// shared names the file that holds the rest of a split index.
	shared string
}

// ReadIndex reads the index in a git folder.
func ReadIndex(git Folder) (*Index, error) {
	data, err := readFile(git, IndexName, maxIndexBytes)
	if err != nil {
		return nil, err
	}
	index := &Index{sync.OnceValues(func() (*parsedIndex, error) { return parseIndex(data) })}
	// The second half of a split index must be read now too. Extensions come last, and few indexes have this one.
	if !mayBeSplit(git) {
		return index, nil
	}
	own, err := index.parsed()
	if err != nil || own.shared == "" {
		return index, nil
	}
	sharedData, err := readFile(git, own.shared, maxIndexBytes)
	if err != nil {
		return nil, errIndex
	}
	shared, err := parseIndex(sharedData)
	if err != nil {
		return nil, err
	}
	// Entries that the split index deletes stay tracked, which errs towards source.
	own.paths = append(own.paths, shared.paths...)
	slices.Sort(own.paths)
	return index, nil
}

const sharedPrefix = "sharedindex."

func mayBeSplit(git Folder) bool {
	again, err := git.Open(".")
	if err != nil {
		return true
	}
	defer again.Close()
	nodes, err := again.Entries()
	return err != nil || slices.ContainsFunc(nodes, func(n Node) bool { return strings.HasPrefix(n.Name, sharedPrefix) })
}

// SameEntries reports whether both indexes are sound, and differ at most in what they cache.
func (x *Index) SameEntries(other *Index) bool {
	if x == nil || other == nil {
		return false
	}
	a, errA := x.parsed()
	b, errB := other.parsed()
	return errA == nil && errB == nil && a.entries == b.entries
}

// parseIndex tries both object formats, since only the repository's configuration names its own.
func parseIndex(data []byte) (*parsedIndex, error) {
	if len(data) < indexHeader || string(data[:4]) != "DIRC" {
		return nil, errIndex
	}
	if version := binary.BigEndian.Uint32(data[4:]); version >= 2 && version <= 4 {
		for _, hashSize := range []int{sha1.Size, sha256.Size} {
			if index := parseEntries(data, version, hashSize); index != nil {
				return index, nil
			}
		}
	}
	return nil, errIndex
}

func parseEntries(data []byte, version uint32, hashSize int) *parsedIndex {
	count, rest := int(binary.BigEndian.Uint32(data[8:])), data[indexHeader:]
	if count < 0 || count > len(rest)/(entryObject+hashSize) {
		return nil
	}
	index := &parsedIndex{paths: make([]string, 0, count)}
	var path []byte
	var entries strings.Builder
	entries.Grow(len(rest) - count*(entryObject-4))
	for len(index.paths) < count {
		flagsAt := entryObject + hashSize
		if len(rest) < flagsAt+4 {
			return nil
		}
		flags, nameAt := binary.BigEndian.Uint16(rest[flagsAt:]), flagsAt+2
		if flags&flagExtended != 0 {
			nameAt += 2
		}
		kept, start := 0, nameAt
		if version == 4 {
			dropped, size := offsetVarint(rest[nameAt:])
			kept, start = len(path)-dropped, nameAt+size
		}
		length := bytes.IndexByte(rest[start:], 0)
		end := start + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		if length < 0 || kept < 0 || end > len(rest) || entries.Len() > maxIndexBytes {
			return nil
		}
		if path = append(path[:kept], rest[start:start+length]...); min(len(path), flagsLength) != int(flags&flagsLength) {
			return nil
		}
		entries.Write(rest[entryMode : entryMode+4])
		entries.Write(rest[entryObject:nameAt])
		entries.Write(path)
		index.paths = append(index.paths, entries.String()[entries.Len()-len(path):])
		entries.WriteByte(0)
		index.sparse = index.sparse || bytes.HasSuffix(path, []byte("/"))
		rest = rest[end:]
	}
	for len(rest) >= 8+hashSize {
		size := int64(binary.BigEndian.Uint32(rest[4:]))
		if size > int64(len(rest)-8-hashSize) {
			return nil
		}
		if body := rest[8 : 8+size]; string(rest[:4]) == "link" && len(body) >= hashSize {
			if entries.Write(body); len(bytes.Trim(body[:hashSize], "\x00")) > 0 {
				index.shared = sharedPrefix + hex.EncodeToString(body[:hashSize])
			}
		}
		rest = rest[8+size:]
	}
	if len(rest) != hashSize {
		return nil
	}
	slices.Sort(index.paths)
	index.entries = entries.String()
	return index
}

// offsetVarint reads git's offset encoding. A number that is cut short comes out too large.
func offsetVarint(data []byte) (value, size int) {
	for size < min(len(data), 4) {
		b := data[size]
		value, size = value<<7|int(b&0x7f), size+1
		if b < 0x80 {
			return value, size
		}
		value++
	}
	return maxIndexBytes + 1, size
}

// tracks reports whether the index holds path or, for a folder, anything beneath it.
func (x *parsedIndex) tracks(path string, isFolder bool) bool {
	if _, found := slices.BinarySearch(x.paths, path); found {
		return true
	}
	if isFolder {
		if at, _ := slices.BinarySearch(x.paths, path+"/"); at < len(x.paths) && receipt.Within(x.paths[at], path) {
			return true
		}
	}
	if x.sparse {
		for folder := range receipt.Path(path).Ancestors() {
			if _, found := slices.BinarySearch(x.paths, string(folder)+"/"); found {
				return true
			}
		}
	}
	return false
}

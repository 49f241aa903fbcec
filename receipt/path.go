package receipt

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

// Path names something beneath the root: bytes, separated by slashes.
type Path string

// RootPath names the root itself.
const RootPath Path = "."

// maxPathBytes bounds the paths of one list once their shared prefixes are written out.
const maxPathBytes = 512 << 20

// Valid reports whether p is RootPath, or stays beneath the root and is spelled the shortest way.
func (p Path) Valid() bool {
	if p == RootPath {
		return true
	}
	for name := range strings.SplitSeq(string(p), "/") {
		if name == "" || name == "." || name == ".." {
			return false
		}
	}
	return strings.IndexByte(string(p), 0) < 0
}

// Join returns the path of name in the folder p.
func (p Path) Join(name string) Path {
	if p == RootPath {
		return Path(name)
	}
	return p + "/" + Path(name)
}

// Split returns the folder that holds p, and p's name there.
func (p Path) Split() (Path, string) {
	slash := strings.LastIndexByte(string(p), '/')
	if slash < 0 {
		return RootPath, string(p)
	}
	return p[:slash], string(p[slash+1:])
}

// Names returns the components of p; RootPath has none.
func (p Path) Names() []string {
	if p == RootPath {
		return nil
	}
	return strings.Split(string(p), "/")
}

// Ancestors yields the folders above p, nearest first, without the root.
func (p Path) Ancestors() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		for folder, _ := p.Split(); folder != RootPath && yield(folder); {
			folder, _ = folder.Split()
		}
	}
}

// Within reports whether p is folder or lies beneath it.
func (p Path) Within(folder Path) bool {
	return folder == RootPath || Within(string(p), string(folder))
}

// Within reports whether the clean, slash-separated path is folder or lies beneath it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// Sorted lists are front-coded on the wire: each entry keeps only what its
// path does not share with the one before.
type listed[E any] interface {
	*E
	listedPath() (shared *int, path *Path)
}

func sharedPrefix(a, b Path) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func packPaths[E any, P listed[E]](list []E) []E {
	packed := append([]E(nil), list...)
	var previous Path
	for i := range packed {
		shared, path := P(&packed[i]).listedPath()
		*shared = sharedPrefix(previous, *path)
		previous, *path = *path, (*path)[*shared:]
	}
	return packed
}

func unpackPaths[E any, P listed[E]](list []E) error {
	var previous Path
	total := 0
	for i := range list {
		shared, path := P(&list[i]).listedPath()
		if *shared < 0 || *shared > len(previous) {
			return errors.New("a path shares more than the previous one has")
		}
		if total += *shared + len(*path); total > maxPathBytes {
			return fmt.Errorf("paths exceed %d bytes", maxPathBytes)
		}
		full := previous[:*shared] + *path
		if full <= previous || !full.Valid() || sharedPrefix(previous, full) != *shared {
			return fmt.Errorf("path %.200q is invalid, repeated or out of order", full)
		}
		previous, *path, *shared = full, full, 0
	}
	return nil
}

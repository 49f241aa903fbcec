package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bailiff/bailiff/receipt"
)

const (
	// DefaultMaxEntries bounds the entries of one snapshot.
	DefaultMaxEntries = 8 << 20
	maxProblems       = 32
)

// Options says how to take a snapshot.
type Options struct {
	// RootName is the root's absolute path. With it, a repository that starts above the root is found.
	RootName string
	Outputs  receipt.Globs
	// Everything also enters and stats what is not source, but does not read it.
	Everything bool
	// Excluded says that nothing beneath the root is source.
	Excluded bool
	// Cache may be nil.
	Cache *Cache
	// MaxEntries is DefaultMaxEntries if zero.
	MaxEntries int64
	// Shut, if set, recognises the failure to open a folder in which nothing can change. Outside source, that is no problem.
	Shut func(receipt.Path, error) bool
	// Done counts entries and Steps the chunks that were read. Either may be nil.
	Done, Steps *atomic.Int64
}

// Snapshot is a tree's state, with the rules that told its source from its outputs.
type Snapshot struct {
	Root    *Dir
	options Options

	entries, holes atomic.Int64
	// learned and relisted are set once the snapshot holds a digest, or a listing, that its cache lacks.
	learned, relisted atomic.Bool

	mutex        sync.Mutex
	problems     map[receipt.Path]error
	repositories []*repository
}

// Dir is a folder that was entered.
type Dir struct {
	// Nodes is sorted by name.
	Nodes []Node
	rules rules
	// digest is zero for a folder without source.
	digest receipt.Digest
	// listing is what the cache may keep of the folder's entries.
	listing string
}

// Problem is a path that could not be read.
type Problem struct {
	Path receipt.Path
	Err  error
}

func (p Problem) Error() string { return fmt.Sprintf("%.300q: %v", p.Path, p.Err) }
func (p Problem) Unwrap() error { return p.Err }

// Fail records a problem, unless it is only that the path has gone.
func (s *Snapshot) Fail(path receipt.Path, err error) {
	if IsGone(err) || (s.options.Shut != nil && s.options.Shut(path, err) && s.isExcluded(path)) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.problems) < maxProblems {
		s.problems[path] = err
	}
}

func (s *Snapshot) isExcluded(path receipt.Path) bool {
	node := s.Lookup(path)
	return node != nil && node.Excluded
}

// Problems returns the first of the paths that could not be read, in order.
func (s *Snapshot) Problems() []Problem {
	var problems []Problem
	for _, path := range slices.Sorted(maps.Keys(s.problems)) {
		problems = append(problems, Problem{path, s.problems[path]})
	}
	return problems
}

// Digest returns the source digest of a snapshot whose source has been read.
func (s *Snapshot) Digest() receipt.Digest { return cmp.Or(s.Root.digest, receipt.Sum(nil)) }

// sum takes the folder's digest, once those of its subfolders are known.
func (d *Dir) sum() {
	var space [4096]byte
	records := space[:0]
	for i := range d.Nodes {
		node := &d.Nodes[i]
		kind, digest := byte('f'), node.Content
		switch {
		case node.Excluded:
			continue
		case node.Dir != nil:
			kind, digest = 'd', node.Dir.digest
		case node.Type == receipt.Symlink:
			kind = 'l'
		case node.Mode&0o100 != 0:
			kind = 'x'
		}
		if !digest.IsZero() {
			records = append(append(append(append(records, kind), node.Name...), 0), digest[:]...)
		}
	}
	if d.digest = (receipt.Digest{}); len(records) > 0 {
		d.digest = sha256.Sum256(records)
	}
}

// Files yields the source files and symlinks, each folder's in the order of their names.
func (s *Snapshot) Files() iter.Seq2[receipt.Path, *Node] {
	return func(yield func(receipt.Path, *Node) bool) {
		for folder, node := range s.Root.All(receipt.RootPath) {
			if !node.Excluded && node.HasContent() && !yield(folder.Join(node.Name), node) {
				return
			}
		}
	}
}

// All yields every node beneath d, which lies at path, with the folder that holds it. d may be nil.
func (d *Dir) All(path receipt.Path) iter.Seq2[receipt.Path, *Node] {
	return func(yield func(receipt.Path, *Node) bool) { d.all(path, yield) }
}

func (d *Dir) all(path receipt.Path, yield func(receipt.Path, *Node) bool) bool {
	for i := 0; d != nil && i < len(d.Nodes); i++ {
		node := &d.Nodes[i]
		if !yield(path, node) || (node.Dir != nil && !node.Dir.all(path.Join(node.Name), yield)) {
			return false
		}
	}
	return true
}

// Find returns the entry of this name, or nil. d may be nil.
func (d *Dir) Find(name string) *Node {
	if d == nil {
		return nil
	}
	return Find(d.Nodes, name)
}

// Sub returns the subfolder of this name if it was entered. d may be nil.
func (d *Dir) Sub(name string) *Dir {
	if node := d.Find(name); node != nil {
		return node.Dir
	}
	return nil
}

// Lookup returns the node at path, or nil.
func (s *Snapshot) Lookup(path receipt.Path) *Node {
	parent, last := path.Split()
	dir := s.Root
	for _, name := range parent.Names() {
		dir = dir.Sub(name)
	}
	return dir.Find(last)
}

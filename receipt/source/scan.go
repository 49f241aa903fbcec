package source

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/bailiff/bailiff/receipt"
)

// rules is what decides, inside one folder, which entries are source.
type rules struct {
	ignore     *ignoreFile
	repository *repository
	// ignored is set inside an ignored folder, where only what git tracks is source.
	ignored bool
	// excluded is set where nothing is source.
	excluded bool
}

// judge returns the rules that an entry inherits, which say whether it is source itself.
func (s *Snapshot) judge(r rules, folder receipt.Path, name string, isFolder bool) rules {
	if r.excluded = r.excluded || name == receipt.GitName; r.excluded {
		return r
	}
	path := lazyPath{folder: folder, name: name}
	r.ignored = r.ignored || r.ignore.ignores(&path, isFolder) ||
		slices.ContainsFunc(s.options.Outputs, func(g receipt.Glob) bool { return g.Matches(string(path.whole())) })
	r.excluded = r.ignored && !s.tracks(r.repository, path.whole(), isFolder)
	return r
}

// List takes a snapshot of names and types, and reads only what tells source from outputs.
func List(root Folder, options Options) *Snapshot { return take(root, options, false) }

// Scan takes a snapshot and reads all its source.
func Scan(root Folder, options Options) *Snapshot { return take(root, options, true) }

func take(root Folder, options Options, read bool) *Snapshot {
	options.MaxEntries = cmp.Or(options.MaxEntries, DefaultMaxEntries)
	options.Done, options.Steps = cmp.Or(options.Done, new(atomic.Int64)), cmp.Or(options.Steps, new(atomic.Int64))
	s := &Snapshot{Root: &Dir{rules: rules{excluded: options.Excluded}}, options: options, problems: map[receipt.Path]error{}}
	Walk(root, receipt.RootPath, func(v *Visit) { s.list(v, s.Root, read) }, s.Fail)
	return s
}

// Entries lists a folder, and counts its entries against the snapshot's limit.
func (s *Snapshot) Entries(v *Visit) ([]Node, bool) {
	nodes, err := SortedEntries(v.Folder)
	return s.Count(v, nodes, err)
}

// Count counts a folder's entries against the snapshot's limit, or records why they could not be listed.
func (s *Snapshot) Count(v *Visit, nodes []Node, err error) ([]Node, bool) {
	s.options.Done.Add(int64(len(nodes)))
	if err == nil && s.entries.Add(int64(len(nodes))) > s.options.MaxEntries {
		s.Fail(receipt.RootPath, fmt.Errorf("%w: the tree has over %d entries", ErrLimit, s.options.MaxEntries))
		return nil, false
	}
	if err != nil {
		s.Fail(v.Path, err)
		return nil, false
	}
	return nodes, true
}

// Recount starts the count of entries again, for another walk.
func (s *Snapshot) Recount() { s.entries.Store(0) }

// list fills dir, whose rules are so far those it inherits. Nodes that come with their Content or Dir keep it.
func (s *Snapshot) list(v *Visit, dir *Dir, read bool) {
	dir.Nodes = s.listCached(v, dir)
	if !dir.rules.excluded {
		s.readRules(v, dir)
	}
	for i := range dir.Nodes {
		node := &dir.Nodes[i]
		inner := s.judge(dir.rules, v.Path, node.Name, node.Type == receipt.Folder)
		if node.Excluded = inner.excluded; node.Type == receipt.Folder && node.Dir == nil && (!node.Excluded || s.options.Everything) {
			node.Dir = &Dir{rules: inner}
			v.Enter(node.Name, func(v *Visit) { s.list(v, node.Dir, read) })
		}
	}
	if read {
		v.Then(dir.sum)
		v.Each(dir.Nodes, func(node *Node) {
			if s.options.Everything || (!node.Excluded && node.HasContent() && node.Content.IsZero()) {
				s.measure(v, node)
			}
		})
	}
}

func (s *Snapshot) readRules(v *Visit, dir *Dir) {
	hasGit := dir.Find(receipt.GitName) != nil
	if hasGit {
		dir.rules.ignore = nil // as in git, rules do not reach into a nested repository
	}
	if node := dir.Find(ignoreName); node != nil && node.Type == receipt.File && !dir.rules.ignored {
		data, err := readFile(v.Folder, ignoreName, maxIgnoreBytes)
		if err != nil {
			s.Fail(v.Path.Join(ignoreName), err)
		}
		dir.rules.ignore = parseIgnore(dir.rules.ignore, v.Path, data)
	}
	outer := dir.rules.repository
	if hasGit {
		dir.rules.repository = openRepository(outer, v.Folder, v.Path)
	} else if v.Path == receipt.RootPath && s.options.RootName != "" {
		dir.rules.repository = enclosingRepository(v.Folder, s.options.RootName)
	}
	if dir.rules.repository != outer {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.repositories = append(s.repositories, dir.rules.repository)
	}
}

// measure brings a node's Stat up to date and returns it, and asks for the Content of source.
func (s *Snapshot) measure(v *Visit, node *Node) Stat {
	stat, err := v.Stat(node.Name)
	if err != nil {
		s.Fail(v.Path.Join(node.Name), err)
	}
	if node.Settled && stat == node.Stat {
		return stat
	}
	node.Stat, node.Content, node.Settled = stat, receipt.Digest{}, false
	if !node.Excluded && node.HasContent() {
		if node.Content, node.Settled = s.options.Cache.lookup(&stat); !node.Settled {
			s.hash(v, node)
		}
	}
	return stat
}

package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

const maxPointerBytes = 64 << 10

// repository is one git work tree, chained to those that enclose it.
type repository struct {
	outer *repository
	// folder is where the work tree starts. For one that starts above the root, above leads down to the root.
	folder receipt.Path
	above  string
	// index is nil if it could not be read, for the reason in err.
	index *Index
	err   error
}

// openRepository returns the repository whose .git is in folder, or outer if it has no index.
func openRepository(outer *repository, folder Folder, path receipt.Path) *repository {
	git, err := openGit(folder)
	var index *Index
	if err == nil {
		index, err = ReadIndex(git)
		git.Close()
	}
	if IsGone(err) || errors.Is(err, errNotRegular) {
		return outer
	}
	return &repository{outer: outer, folder: path, index: index, err: err}
}

// openGit opens a .git folder, or the one that a .git file points to.
func openGit(folder Folder) (Folder, error) {
	if stat, err := folder.Stat(receipt.GitName); err != nil || stat.Type != receipt.File {
		return folder.Follow(receipt.GitName)
	}
	pointer, err := readFile(folder, receipt.GitName, maxPointerBytes)
	if err != nil {
		return nil, err
	}
	target, found := strings.CutPrefix(strings.TrimRight(string(pointer), "\r\n"), "gitdir: ")
	if !found {
		return nil, fs.ErrNotExist
	}
	return folder.Follow(target)
}

// enclosingRepository finds the repository of a root that has no .git of its own.
func enclosingRepository(root Folder, rootName string) *repository {
	up, above := "..", ""
	for name := rootName; filepath.Dir(name) != name; name, up = filepath.Dir(name), up+"/.." {
		above = filepath.Base(name) + "/" + above
		folder, err := root.Follow(up)
		if err != nil {
			return nil
		}
		found := openRepository(nil, folder, receipt.RootPath)
		folder.Close()
		// Someone else's repository, above the root, is not the project's.
		if found != nil && !errors.Is(found.err, fs.ErrPermission) {
			found.above = above
			return found
		}
	}
	return nil
}

// parse returns nil, and tells s, if the index is of no use.
func (r *repository) parse(s *Snapshot) *parsedIndex {
	var parsed *parsedIndex
	err := r.err
	if err == nil {
		parsed, err = r.index.parsed()
	}
	if err != nil {
		s.Fail(r.folder.Join(receipt.GitName).Join(IndexName), err)
	}
	return parsed
}

// tracks errs towards source where an index is of no use.
func (s *Snapshot) tracks(r *repository, path receipt.Path, isFolder bool) bool {
	for ; r != nil; r = r.outer {
		if index := r.parse(s); index == nil || index.tracks(r.above+string(path[prefixLength(r.folder):]), isFolder) {
			return true
		}
	}
	return false
}

func (s *Snapshot) tracksAny(globs receipt.Globs) bool {
	return slices.ContainsFunc(s.repositories, func(r *repository) bool {
		index := r.parse(s)
		return index == nil || slices.ContainsFunc(index.paths, func(tracked string) bool {
			inside, found := strings.CutPrefix(tracked, r.above)
			inside, wholeFolder := strings.CutSuffix(inside, "/")
			path := r.folder.Join(inside)
			return found && (globs.Covers(path) || (wholeFolder && globs.LeadsInto(path)))
		})
	})
}

// HadIndex reports whether an index with the same entries was in use when the tree was listed.
func (s *Snapshot) HadIndex(index *Index) bool {
	return slices.ContainsFunc(s.repositories, func(r *repository) bool { return r.index.SameEntries(index) })
}

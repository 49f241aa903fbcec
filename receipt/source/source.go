// Package source walks a project's tree, tells source from outputs, and takes
// the source digest.
//
// An output is a path that git does not track, and that one of the tree's own
// .gitignore files or a given pattern matches. Everything else outside a .git
// is source.
//
// The digest of a folder is the SHA-256 of one record for each source entry, in
// the byte order of their names:
//
//	kind  name  0x00  digest
//
// The kind is 'f' for a file, 'x' for a file that its owner may execute, 'l'
// for a symlink and 'd' for a folder. The digest is that of the file's bytes,
// the symlink's target or the folder. FIFOs, sockets, devices and folders
// without records are left out. The source digest is the digest of the root.
package source

import (
	"path/filepath"

	"github.com/bailiff/bailiff/receipt"
)

// Digest reads all the source beneath root and returns its digest.
func Digest(root string, outputs receipt.Globs) (receipt.Digest, error) {
	snapshot, err := Read(root, Options{Outputs: outputs})
	if err != nil {
		return receipt.Digest{}, err
	}
	return snapshot.Digest(), nil
}

// Read is Scan for a root given by name. It fails if any source could not be read.
func Read(root string, options Options) (*Snapshot, error) {
	return withRoot(root, options, Scan)
}

// ReadCached is Read, but believes the stat cache in cacheFolder, and updates it.
func ReadCached(root string, outputs receipt.Globs, cacheFolder string) (*Snapshot, error) {
	cache := LoadCache(cacheFolder, root)
	snapshot, err := Read(root, Options{Outputs: outputs, Cache: cache})
	if err == nil {
		cache.Save(snapshot)
	}
	return snapshot, err
}

// Files returns the source files and symlinks beneath root, without reading them.
func Files(root string, outputs receipt.Globs) ([]receipt.Path, error) {
	snapshot, err := withRoot(root, Options{Outputs: outputs}, List)
	if err != nil {
		return nil, err
	}
	var paths []receipt.Path
	for path := range snapshot.Files() {
		paths = append(paths, path)
	}
	return paths, nil
}

// Tracks reports whether the repository that holds root, or one nested in it,
// tracks a path that one of globs covers.
func Tracks(root string, globs receipt.Globs) (bool, error) {
	var tracked bool
	_, err := withRoot(root, Options{}, func(folder Folder, options Options) *Snapshot {
		snapshot := List(folder, options)
		tracked = snapshot.tracksAny(globs)
		return snapshot
	})
	return tracked, err
}

func withRoot(root string, options Options, take func(Folder, Options) *Snapshot) (*Snapshot, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		options.RootName, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	folder, err := OpenFolder(options.RootName)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	snapshot := take(folder, options)
	if problems := snapshot.Problems(); len(problems) > 0 {
		return nil, problems[0]
	}
	return snapshot, nil
}

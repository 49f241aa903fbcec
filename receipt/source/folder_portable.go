package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
)

// portableFolder is a Folder on any system. It knows no ctime, so nothing it reads is cached.
type portableFolder struct{ root *os.Root }

func openPortable(path string) (Folder, error) { return portable(os.OpenRoot(path)) }

func portable(root *os.Root, err error) (Folder, error) {
	if err != nil {
		return nil, err
	}
	return portableFolder{root}, nil
}

func portableType(mode fs.FileMode) receipt.FileType {
	switch mode.Type() {
	case 0:
		return receipt.File
	case fs.ModeDir:
		return receipt.Folder
	case fs.ModeSymlink:
		return receipt.Symlink
	}
	return receipt.Special
}

func (p portableFolder) Entries() ([]Node, error) {
	entries, err := fs.ReadDir(p.root.FS(), ".")
	nodes := make([]Node, len(entries))
	for i, entry := range entries {
		nodes[i].Name, nodes[i].Type = entry.Name(), portableType(entry.Type())
	}
	return nodes, err
}

func (p portableFolder) Stat(name string) (Stat, error) {
	info, err := p.root.Lstat(name)
	if err != nil {
		return Stat{}, err
	}
	stat := Stat{Modified: info.ModTime().UnixNano(), Mode: uint16(info.Mode().Perm()), Type: portableType(info.Mode())}
	if stat.HasContent() {
		stat.Size = info.Size()
	}
	return stat, nil
}

// Open looks first, because os.Root follows a symlink that stays inside it.
func (p portableFolder) Open(name string) (Folder, error) {
	if stat, err := p.Stat(name); err == nil && stat.Type != receipt.Folder {
		return nil, syscall.ENOTDIR
	}
	return portable(p.root.OpenRoot(name))
}

func (p portableFolder) OpenFile(name string) (File, error) {
	stat, err := p.Stat(name)
	if err != nil {
		return nil, err
	}
	if stat.Type != receipt.File {
		return nil, errNotRegular
	}
	file, err := p.root.Open(name)
	if err != nil {
		return nil, err
	}
	return portableFile{file, stat}, nil
}

func (p portableFolder) Readlink(name string) (string, error) {
	target, err := p.root.Readlink(name)
	return filepath.ToSlash(target), err
}

func (p portableFolder) Follow(path string) (Folder, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.root.Name(), path)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return openPortable(path)
}

func (p portableFolder) Close() { p.root.Close() }

type portableFile struct {
	*os.File
	stat Stat
}

func (f portableFile) Stat() Stat  { return f.stat }
func (portableFile) Holes() int64  { return 0 }
func (portableFile) Settled() bool { return false }

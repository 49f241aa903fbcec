package enforcer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Folders in staging that are gone by the end of every run.
const (
	cacheUppers = "caches"
	throwaway   = "throwaway"
)

// staging is where the overlays' writes go: the run's folder, or the sandbox's
// memory if overlayfs cannot write to the state folder's file system.
type staging struct {
	folder   *state.Run
	inMemory bool
}

func newStaging(folder *state.Run) staging {
	var stat unix.Statfs_t
	_ = unix.Statfs(folder.Path(), &stat) // the mount reports a folder that is gone
	unfit := []uint32{
		unix.OVERLAYFS_SUPER_MAGIC, unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
	}
	return staging{folder, slices.Contains(unfit, uint32(stat.Type))}
}

// path names a folder for the sandbox's init.
func (s staging) path(names ...string) string {
	if s.inMemory {
		return filepath.Join(names...)
	}
	return s.folder.Path(names...)
}

// staged names a folder in staging for the enforcer, once the sandbox is built.
func (r *run) staged(name string) string {
	if r.staging.inMemory {
		return r.preferMemory(name)
	}
	return r.folder.Path(name)
}

// preferMemory names a folder in the sandbox's memory, if anything is staged there.
func (r *run) preferMemory(name string) string {
	if memory := r.box.Files[sandbox.Memory]; memory != nil {
		return filepath.Join(sandbox.DescriptorPath(int(memory.Fd())), name)
	}
	return r.folder.Path(name)
}

// tree is a folder that is staged and watched.
type tree struct {
	path              string
	layer             state.Layer
	real, view, upper protocol.Handle
}

func (r *run) trees() []tree {
	trees := []tree{{r.action.Root, state.RootLayer, protocol.Tree, protocol.View, protocol.Upper}}
	if r.action.GitFolder != "" {
		trees = append(trees, tree{r.action.GitFolder, state.GitLayer, protocol.GitTree, protocol.GitView, protocol.GitUpper})
	}
	return trees
}

func (r *run) treeEntries() (entries []sandbox.Entry, err error) {
	for _, t := range r.trees() {
		entry := sandbox.Entry{Kind: sandbox.Writable, Path: t.path, View: t.view}
		if !r.InPlace {
			entry.Kind, entry.Layers = sandbox.Overlay, []string{t.path}
			if entry.Upper, entry.Work, err = r.folder.Stage(t.layer); err != nil {
				return nil, err
			}
			if r.staging.inMemory {
				entry.Upper, entry.Work = filepath.Base(entry.Upper), filepath.Base(entry.Work)
			}
			if t.layer == state.RootLayer {
				entry.Hidden = r.hidden
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// openTrees adds the real trees and their upper layers to the sandbox's descriptors.
func (r *run) openTrees() (err error) {
	files := r.box.Files
	for _, t := range r.trees() {
		if files[t.real], err = os.Open(t.path); err == nil && !r.InPlace {
			files[t.upper], err = os.Open(r.staged(t.layer.Upper()))
		}
		if err != nil {
			return err
		}
	}
	var errTree, errView error
	r.action.Tree, errTree = protocol.Identify(files[protocol.Tree])
	r.action.View, errView = protocol.Identify(files[protocol.View])
	return errors.Join(errTree, errView)
}

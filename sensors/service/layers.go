package service

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const (
	// comparedEntries bounds the work in a root that holds very many.
	comparedEntries = 64
	// comparisons lets an entry that is being written come to rest.
	comparisons = 5
)

// checkLayers tests that view is an overlay of upper on tree. The kernel names
// an overlay's layers only as the mounter spelled them, so they are told by behaviour.
func checkLayers(view, tree, upper *os.File, hidden receipt.Globs) error {
	if tree == nil || upper == nil {
		return errors.New("the real tree or the upper layer is missing")
	}
	var system unix.Statfs_t
	if err := unix.Fstatfs(int(view.Fd()), &system); err != nil || system.Type != unix.OVERLAYFS_SUPER_MAGIC {
		return errors.New("writes there are not staged")
	}
	if err := checkUpper(view, upper); err != nil {
		return err
	}
	return checkLower(view, tree, hidden)
}

// checkUpper gives upper, for a moment, a time that nobody could guess. The top of an overlay shows its upper folder's.
func checkUpper(view, upper *os.File) error {
	before, err := stat(upper, ".")
	if err != nil {
		return err
	}
	setModified := func(to unix.Timespec) error {
		return unix.UtimesNanoAt(int(upper.Fd()), ".", []unix.Timespec{{Nsec: unix.UTIME_OMIT}, to}, 0)
	}
	// Root, who may stage another user's tree, has no power over its folders here, and is held to the times as they are.
	if err := setModified(unix.NsecToTimespec(rand.Int64N(time.Now().UnixNano()))); err == nil {
		defer func() { _ = setModified(before.Mtim) }() // as above, where it worked
	} else if os.Geteuid() != 0 {
		return fmt.Errorf("mark the upper layer: %w", err)
	}
	marked, errMarked := stat(upper, ".")
	shown, errShown := stat(view, ".")
	if errMarked != nil || errShown != nil || shown.Mtim != marked.Mtim || shown.Ctim != marked.Ctim || sameFolder(view, upper) {
		return errors.New("its writes go elsewhere than to that upper layer")
	}
	return nil
}

// checkLower compares the names at the top of view and tree, and the inodes behind some of them.
func checkLower(view, tree *os.File, hidden receipt.Globs) error {
	names := map[string]bool{}
	for _, folder := range []*os.File{view, tree} {
		listing, err := openFolder(folder)
		if err != nil {
			return err
		}
		listed, err := listing.Readdirnames(0)
		if listing.Close(); err != nil {
			return err
		}
		for _, name := range listed {
			_, inView := names[name]
			names[name] = inView
		}
	}
	compared := 0
	for name, inBoth := range names {
		if inBoth {
			if compared++; compared > comparedEntries {
				continue
			}
		}
		if !showsThrough(view, tree, name, hidden) {
			return errors.New("it shows other files than those of the real tree")
		}
	}
	return nil
}

func showsThrough(view, tree *os.File, name string, hidden receipt.Globs) bool {
	path := receipt.Path(name)
	for range comparisons {
		shown, errShown := stat(view, name)
		real, errReal := stat(tree, name)
		switch {
		case errors.Is(errShown, unix.ENOENT):
			if errors.Is(errReal, unix.ENOENT) || hidden.Covers(path) || (path == receipt.GitName && len(hidden) > 0) {
				return true
			}
		case errShown != nil || errReal != nil || shown.Mode != real.Mode:
		case real.Mode&unix.S_IFMT == unix.S_IFDIR:
			// The overlay numbers folders itself, and one that holds a hidden path comes from a layer in between.
			if shown.Ctim == real.Ctim || hidden.LeadsInto(path) {
				return true
			}
		case shown.Ctim == real.Ctim && uint32(shown.Ino) == uint32(real.Ino): // the high bits may name the layer
			return true
		}
	}
	return false
}

func stat(folder *os.File, name string) (status unix.Stat_t, err error) {
	err = unix.Fstatat(int(folder.Fd()), name, &status, unix.AT_SYMLINK_NOFOLLOW)
	return status, err
}

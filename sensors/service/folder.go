package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const (
	cacheLifetime = 30 * 24 * time.Hour
	pruneInterval = 24 * time.Hour
)

// Folder is where the service keeps its keys, and what its sensors remember between runs.
type Folder string

// FolderIn returns the service's part of a state folder. Its keys are not those of
// the account's own runs, whose sensors must never pass for an operator's.
func FolderIn(state string) Folder { return Folder(filepath.Join(state, "operator")) }

// Keyring returns the operator's keys.
func (f Folder) Keyring() receipt.Keyring { return receipt.Keyring(filepath.Join(string(f), "keys")) }

// Prepare makes the folder and its keys, and checks that this process could serve callers.
func (f Folder) Prepare() error {
	if err := checkPowers(); err != nil {
		return err
	}
	if _, err := f.Keyring().Anchors(receipt.SensorRoles()); err != nil {
		return err
	}
	return f.enter()
}

// enter makes f the working folder, so that no later rename above it can swap it.
func (f Folder) enter() error {
	var stat unix.Stat_t
	if err := errors.Join(os.Chdir(string(f)), unix.Stat(".", &stat)); err != nil {
		return err
	}
	if int(stat.Uid) != os.Getuid() || stat.Mode&0o077 != 0 {
		return fmt.Errorf("%s is open to other users; the service's account must own it, with mode 700", f)
	}
	return nil
}

// lend returns a path by which this process can still write to one caller's
// cache once it acts as that caller. The caller has no path to it, since f is private.
func (f Folder) lend(user uint32, role receipt.Role) (string, error) {
	folder := filepath.Join(string(f), "caches", fmt.Sprint(user), strings.ToLower(string(role)))
	defer unix.Umask(unix.Umask(0))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	descriptor, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return fmt.Sprintf("/proc/self/fd/%d", descriptor), err
}

// prune removes, at most once a day, the files in a cache that no run has written for long.
func prune(cache string, now time.Time) {
	stamp := filepath.Join(cache, "pruned")
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()) < pruneInterval {
		return
	}
	// A cache that stays too large, or loses a file, is still right.
	_ = os.WriteFile(stamp, nil, 0o600)
	_ = filepath.WalkDir(cache+"/", func(file string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(file); err == nil && !info.IsDir() && now.Sub(info.ModTime()) > cacheLifetime {
			_ = os.Remove(file)
		}
		return nil
	})
}

package state

import (
	"crypto/rand"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// RemoveAll is os.RemoveAll for a command's folders, which may nest deeper than a process has descriptors.
func RemoveAll(path string) error {
	for {
		err := os.RemoveAll(path)
		if !errors.Is(err, unix.EMFILE) || !hoist(path) {
			return err
		}
	}
}

// hoist follows one chain of folders down from path, and cuts it into short ones that all start there.
// It reports whether it cut any.
func hoist(path string) (cut bool) {
	const chainLength = 64
	top, err := os.Open(path)
	if err != nil {
		return false
	}
	defer top.Close()
	folder, err := os.Open(path)
	for depth := 1; err == nil; depth++ {
		var names []string
		fd := -1
		if names, err = folder.Readdirnames(1); err == nil {
			name := names[0]
			fd, err = unix.Openat(int(folder.Fd()), name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			if err == nil && depth%chainLength == 0 && unix.Renameat(int(folder.Fd()), name, int(top.Fd()), rand.Text()) == nil {
				cut = true
			}
		}
		folder.Close()
		folder = os.NewFile(uintptr(fd), "")
	}
	return cut
}

package state

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// draftPrefix starts the name of a file that is still being written.
const draftPrefix = ".draft-"

// WriteFile replaces a private file in one step, and makes its folder if there is none.
func WriteFile(name string, content []byte) error { return writeFile(name, content, false) }

// WriteDurable is WriteFile for a file that must also survive a power cut.
func WriteDurable(name string, content []byte) error { return writeFile(name, content, true) }

func writeFile(name string, content []byte, durable bool) error {
	err := publish(name, func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if _, err = file.Write(content); err == nil && durable {
			err = file.Sync()
		}
		return errors.Join(err, file.Close())
	})
	if err != nil || !durable {
		return err
	}
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// writeLink stores a short value as a symlink, which takes no disk block.
func writeLink(name, value string) error {
	return publish(name, func(draft string) error { return os.Symlink(value, draft) })
}

func publish(name string, create func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(name), draftPrefix+rand.Text())
	err := inFolder(draft, create)
	if err == nil {
		err = os.Rename(draft, name)
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
	}
	return err
}

// inFolder calls create, and once more after making the folder above name if that was missing.
func inFolder(name string, create func(name string) error) error {
	err := create(name)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(name), private); err == nil {
			err = create(name)
		}
	}
	return err
}

// Names lists a folder in no order. A missing folder is empty.
func Names(folder string) ([]string, error) {
	file, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// LockMode says whom a lock keeps out, and whether to wait for it.
type LockMode int

// The kinds of lock. IfFree is Exclusive, but gives ErrBusy in place of waiting.
const (
	Shared    LockMode = unix.LOCK_SH
	Exclusive LockMode = unix.LOCK_EX
	IfFree    LockMode = unix.LOCK_EX | unix.LOCK_NB
)

// ErrBusy means that another process holds a lock.
var ErrBusy error = unix.EWOULDBLOCK

// Lock locks a folder or a file, and makes a file if there is neither. The lock ends with unlock, or with the process.
func Lock(path string, mode LockMode) (unlock func(), err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = inFolder(path, func(string) error {
			file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if err := LockFile(file, mode); err != nil {
		file.Close()
		return nil, err
	}
	return func() { release(file) }, nil
}

// LockFile locks an open file or folder until it is closed.
func LockFile(file *os.File, mode LockMode) error {
	for {
		err := unix.Flock(int(file.Fd()), int(mode))
		if err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
		}
	}
}

// release unlocks before it closes, because a child between fork and exec shares the descriptor.
func release(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // closing it ends the lock too
	file.Close()
}

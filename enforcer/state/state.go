// Package state is the folder in which bailiff keeps everything between runs.
//
//	keys/            one private key for each role
//	intents/ID       a run that has started and has no receipt
//	receipts/ID      a run's sealed receipt
//	records/ID/      signed decisions about a run
//	logs/ID.STREAM   a run's output
//	staging/ID/      the files of a run that a process is working on, and has locked
//	held/ID/         the same folder at rest: withheld changes, or what a landing replaced
//	projects/HASH/   what belongs to one root
//
// Every change is one rename, so a kill never leaves half a file. A folder in
// staging that nobody has locked belonged to a process that died.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/receipt"
)

// Folder is the absolute path of a state folder.
type Folder string

const private = 0o700

// Locate returns where the environment puts the state folder, which need not exist.
func Locate() (Folder, error) {
	path := os.Getenv("BAILIFF_STATE_DIR")
	// The XDG specification has a relative path ignored.
	if xdg := os.Getenv("XDG_STATE_HOME"); path == "" && filepath.IsAbs(xdg) {
		path = filepath.Join(xdg, "bailiff")
	}
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("there is no place for bailiff's state; set HOME or BAILIFF_STATE_DIR")
		}
		path = filepath.Join(home, ".local", "state", "bailiff")
	}
	path, err := filepath.Abs(path)
	return Folder(path), err
}

// Open is Locate followed by OpenAt.
func Open() (Folder, error) {
	folder, err := Locate()
	if err != nil {
		return "", err
	}
	return OpenAt(string(folder))
}

// OpenAt makes the state folder at path if there is none, and returns it with symlinks resolved.
func OpenAt(path string) (Folder, error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(resolved, private)
	}
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return "", fmt.Errorf("open the state folder: %w\nset BAILIFF_STATE_DIR to a folder that you can write", err)
	}
	return Folder(resolved), nil
}

// Path names something in the state folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Sub is Path for a folder, which it makes if there is none.
func (f Folder) Sub(names ...string) (string, error) {
	path := f.Path(names...)
	return path, os.MkdirAll(path, private)
}

// Keyring returns the folder of private keys.
func (f Folder) Keyring() receipt.Keyring { return receipt.Keyring(f.Path("keys")) }

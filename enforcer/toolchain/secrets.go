package toolchain

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bailiff/bailiff/receipt"
)

var errSecret = errors.New("it holds a secret")

// mayHoldSecret reports whether a secret is in a name or a file beneath folder, or that cannot be ruled out.
// Kept in a cache, it would reach later runs that were not granted it.
func mayHoldSecret(folder string, secrets receipt.Secrets) bool {
	if len(secrets) == 0 {
		return false
	}
	// The first secret is the longest.
	buffer := make([]byte, 256<<10+len(secrets[0]))
	return nil != filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		words := name[len(folder):]
		if entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(name)
			words += "\x00" + target
		}
		if secrets.Mask(words) != words {
			return errSecret
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		return searchFile(name, secrets, buffer)
	})
}

func searchFile(name string, secrets receipt.Secrets, buffer []byte) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || isMostlyHole(info) {
		return errors.Join(err, errSecret)
	}
	for carried := 0; ; {
		read, err := file.Read(buffer[carried:])
		window := buffer[:carried+read]
		switch {
		case slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(window, []byte(secret)) }):
			return errSecret
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		carried = copy(buffer, window[max(0, len(window)-len(secrets[0])):])
	}
}

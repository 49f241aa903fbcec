// Package sibling finds bailiff's other programs, which are installed together.
package sibling

import (
	"fmt"
	"os"
	"path/filepath"
)

// Path returns the program of that name beside the running one. PATH is never
// searched, since a project can put its own folders there.
func Path(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find %s: %w", name, err)
	}
	path := filepath.Join(filepath.Dir(self), name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w; install all of bailiff's programs in one folder, as `make install` does", err)
	}
	return path, nil
}

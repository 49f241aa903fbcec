//go:build !linux

package source

// OpenFolder opens the folder at path.
func OpenFolder(path string) (Folder, error) { return openPortable(path) }

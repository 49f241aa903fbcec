package state

import (
	"os"
	"strconv"

	"github.com/bailiff/bailiff/receipt"
)

// sizeName is a note of a held folder's size. It goes when the folder is next closed.
const sizeName = "size"

// HeldBytes returns the size of a held folder, calling measure only the first time.
func (f Folder) HeldBytes(id receipt.RunID, measure func(folder string) int64) int64 {
	held := f.HeldFolder(id)
	noted, _ := os.Readlink(held + "/" + sizeName)
	if bytes, err := strconv.ParseInt(noted, 10, 64); err == nil {
		return bytes
	}
	bytes := measure(held)
	// The folder's mtime is its age, so the note must not move it. Without a note it is measured again.
	if info, err := os.Stat(held); err == nil && os.Symlink(strconv.FormatInt(bytes, 10), held+"/"+sizeName) == nil {
		_ = os.Chtimes(held, info.ModTime(), info.ModTime())
	}
	return bytes
}

package reading

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/verifier/review"
)

const suffix = ".receipt"

// Files returns the named files, with each folder replaced by the receipts beneath it, in order of name.
func Files(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("name a receipt, or a folder of them; `bailiff run --receipt FILE` writes one")
	}
	var files []string
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, fmt.Errorf("%w; name a receipt's file, as `bailiff run --receipt FILE` writes it", err)
		}
		if !info.IsDir() {
			files = append(files, name)
			continue
		}
		found, err := receiptsBeneath(name)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func receiptsBeneath(folder string) ([]string, error) {
	var files []string
	// The separator makes the walk enter a folder that is named through a symlink.
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && IsReceipt(path, entry.Type()) {
			files = append(files, path)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no receipts", folder)
	}
	return files, err
}

// IsReceipt goes by name, so that a damaged receipt fails rather than
// vanishes, and else by content, so that a renamed one is not passed over.
func IsReceipt(path string, mode fs.FileMode) bool {
	name := filepath.Base(path)
	// A state folder names each receipt by its run's ID.
	isID, _ := filepath.Match("[0-9]???????-??????-??????????", name)
	named := isID || strings.EqualFold(filepath.Ext(path), suffix)
	// macOS leaves a file's metadata beside it in ._NAME.
	if strings.HasPrefix(name, "._") {
		named = false
	}
	if !mode.IsRegular() {
		info, err := os.Stat(path)
		if err != nil {
			return named
		}
		if !info.Mode().IsRegular() {
			return false
		}
	}
	return named || looksSealed(path)
}

func looksSealed(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		// It may be one, and grading it will say that it cannot be read.
		return errors.Is(err, fs.ErrPermission)
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, review.HeadBytes))
	return review.StartsSealed(head)
}

package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// StartedBefore returns the runs that started before t and have nothing in staging or held.
func (f Folder) StartedBefore(t time.Time) ([]receipt.RunID, error) {
	limit := string(receipt.NewRunID(receipt.Time(t.UnixNano()), receipt.Nonce{}))[:idTimeBytes]
	return f.matching(func(id string) bool {
		return id[:idTimeBytes] <= limit && !f.Active(receipt.RunID(id)) && !Exists(f.HeldFolder(receipt.RunID(id)))
	}, intentsName, receiptsName)
}

// Sweep removes what no one can want: the drafts of killed processes, and leftovers that are no longer in their root.
func (f Folder) Sweep() error {
	projects, err := f.Projects()
	folders := []string{string(f), f.Path(intentsName), f.Path(receiptsName)}
	for _, p := range projects {
		folders, err = append(folders, p.Dir), errors.Join(err, p.forgetGoneLeftovers())
	}
	for _, folder := range folders {
		names, _ := Names(folder) // a folder that cannot be read has nothing to sweep
		for _, name := range names {
			if !strings.HasPrefix(name, draftPrefix) {
				continue
			}
			if info, statErr := os.Lstat(filepath.Join(folder, name)); statErr == nil && time.Since(info.ModTime()) > time.Hour {
				err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
			}
		}
	}
	return err
}

func (p Project) forgetGoneLeftovers() error {
	unlock, err := p.Lock(IfFree)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	leftovers, err := p.Leftovers()
	gone := map[receipt.Path]receipt.Digest{}
	for _, leftover := range leftovers {
		if _, err := os.Lstat(filepath.Join(p.Root, string(leftover.Path))); errors.Is(err, fs.ErrNotExist) {
			gone[leftover.Path] = receipt.Digest{}
		}
	}
	return errors.Join(err, p.UpdateLeftovers(gone))
}

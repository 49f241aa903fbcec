package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// A folder of kept evidence holds AnchorsFile, and for each case and mode
// ID.MODE.receipt. ID.MODE.tree has the digest of the reader's tree, if one was read.
const (
	AnchorsFile   = "anchors"
	receiptSuffix = ".receipt"
	treeSuffix    = ".tree"
)

// evidence is what a reader has of one run, beside the anchors.
type evidence struct {
	sealed []byte
	tree   receipt.Digest
}

// keepAnchors refuses a folder that holds anything, since older receipts there would lose their anchors.
func keepAnchors(folder string, anchors []receipt.Anchor) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if entries, err := os.ReadDir(folder); err != nil || len(entries) > 0 {
		return errors.Join(err, fmt.Errorf("%s is not empty; name a new folder to keep the receipts in", folder))
	}
	var lines strings.Builder
	for _, anchor := range anchors {
		fmt.Fprintln(&lines, anchor)
	}
	return os.WriteFile(filepath.Join(folder, AnchorsFile), []byte(lines.String()), 0o644)
}

func (e *evidence) keep(folder, name string) error {
	name = filepath.Join(folder, name)
	if !e.tree.IsZero() {
		if err := os.WriteFile(name+treeSuffix, []byte(e.tree.String()+"\n"), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(name+receiptSuffix, e.sealed, 0o644)
}

// Regrade grades the receipts that an earlier replay kept in folder, and runs nothing.
// Cases that have no receipt there are left out.
func Regrade(cases []Case, folder string) ([]Result, error) {
	anchors, err := receipt.LoadAnchors(filepath.Join(folder, AnchorsFile))
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, result := range planned(cases, "") {
		var kept evidence
		name := filepath.Join(folder, result.name())
		if kept.sealed, err = receipt.ReadFile(name + receiptSuffix); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if digest, errTree := os.ReadFile(name + treeSuffix); err == nil && errTree == nil {
			kept.tree, err = receipt.ParseDigest(strings.TrimSpace(string(digest)))
		}
		if err == nil {
			err = result.grade(kept, anchors.All())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

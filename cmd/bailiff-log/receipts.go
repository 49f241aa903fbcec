package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// readReceipts reads the named receipts, and those beneath the named folders.
// A folder may hold other files too; a damaged receipt is an error anywhere.
func readReceipts(names []string) ([]translog.Given, error) {
	var held []translog.Given
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			held, err = appendFolder(held, name)
		} else if !strings.HasSuffix(name, logproof.Suffix) { // as a shell's * names them
			held, err = appendReceipt(held, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

func appendFolder(held []translog.Given, folder string) ([]translog.Given, error) {
	// The slash makes the walk enter a folder that is named through a symlink.
	err := filepath.WalkDir(folder+"/", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		more, err := appendReceipt(held, file)
		if err == nil {
			held = more
		} else if filepath.Ext(file) == ".receipt" || errors.Is(err, receipt.ErrSignature) {
			return err
		}
		return nil
	})
	return held, err
}

func appendReceipt(held []translog.Given, file string) ([]translog.Given, error) {
	sealed, err := receipt.ReadFile(file)
	var opened receipt.Receipt
	if err == nil {
		opened, _, err = receipt.Open[receipt.Receipt](sealed)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not the receipt of a run: %w", file, err)
	}
	action := &opened.Action
	proof, _ := logproof.ReadProof(file) // a receipt need not have one
	return append(held, translog.Given{
		File: file, Run: action.ID(), Digest: receipt.Sum(sealed), Action: action.Digest(), Started: action.Started, Proof: proof,
	}), nil
}

// writeProof puts proof beside a receipt's file, for whoever may read that.
func writeProof(file string, proof []byte) error {
	info, err := os.Stat(file)
	if err == nil {
		err = state.WriteDurable(file+logproof.Suffix, proof)
	}
	if err != nil {
		return fmt.Errorf("write the proof of %s: %w", file, err)
	}
	return os.Chmod(file+logproof.Suffix, info.Mode().Perm()&0o666)
}

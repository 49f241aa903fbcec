package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/logspool"
)

// runCopies is where --receipt and --result go. Either may be nil.
type runCopies struct{ receipt, result *destination }

func openCopies(receipt, result string) (copies runCopies, err error) {
	if copies.receipt, err = openDestination(receipt); err != nil {
		return copies, fmt.Errorf("--receipt: %w", err)
	}
	if copies.result, err = openDestination(result); err != nil {
		return copies, fmt.Errorf("--result: %w", err)
	}
	if copies.receipt != nil && copies.result != nil && copies.receipt.path == copies.result.path {
		return copies, errors.New("--receipt and --result name one file; give each its own")
	}
	return copies, nil
}

func (c runCopies) write(result *enforcer.Result) (err error) {
	if c.receipt != nil && result.Sealed != nil {
		err = errors.Join(c.receipt.write(result.Sealed), c.receipt.writeProof(result.Proof))
	}
	if c.result != nil {
		var report bytes.Buffer
		err = errors.Join(err, cli.PrintJSON(&report, result.Report), c.result.write(report.Bytes()))
	}
	return err
}

func (c runCopies) close() {
	for _, d := range []*destination{c.receipt, c.result} {
		if d != nil && d.stream != nil {
			d.stream.Close()
		} else if d != nil {
			d.folder.Close()
		}
	}
}

// destination is found before the command runs, so that no symlink it leaves can redirect the write.
type destination struct {
	path string
	// folder holds a regular file. Anything else, such as /dev/stdout, is a stream.
	folder *os.Root
	stream *os.File
}

func openDestination(typed string) (_ *destination, err error) {
	if typed == "" {
		return nil, nil
	}
	d := &destination{}
	if d.path, err = filepath.Abs(typed); err != nil {
		return nil, err
	}
	folder := filepath.Dir(d.path)
	if info, err := os.Stat(d.path); err == nil && (!info.Mode().IsRegular() || folder == "/dev" || folder == "/dev/fd") {
		if d.stream, err = os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return nil, err
		}
		return d, nil
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w; make that folder, or choose another", folder, err)
	}
	if d.folder, err = os.OpenRoot(folder); err != nil {
		return nil, err
	}
	return d, nil
}

// writeProof also removes the proof of the receipt that was there before, which would make this one look forged.
func (d *destination) writeProof(proof []byte) error {
	if d.folder == nil {
		return nil
	}
	beside := destination{path: d.path + logspool.ProofSuffix, folder: d.folder}
	if proof == nil {
		_ = d.folder.Remove(filepath.Base(beside.path)) // there is seldom one
		return nil
	}
	return beside.write(proof)
}

func (d *destination) write(content []byte) (err error) {
	if d.stream != nil {
		_, err = d.stream.Write(content)
		return err
	}
	temporary := ".bailiff-" + rand.Text()
	if err = d.folder.WriteFile(temporary, content, 0o666); err == nil {
		err = d.folder.Rename(temporary, filepath.Base(d.path))
	}
	if err != nil {
		_ = d.folder.Remove(temporary)
		return fmt.Errorf("write %s: %w", d.path, err)
	}
	return nil
}

package turnchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Lines have one size, so that a run reads only the first and the last.
const lineSize = int64(len("20060102-150405-0123456789 ") + 2*len(receipt.Digest{}) + len("\n"))

func line(id receipt.RunID, digest receipt.Digest) []byte {
	return fmt.Appendf(nil, "%s %s\n", id, digest)
}

func parseLine(line []byte) (receipt.TurnRun, error) {
	id, digest, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " ")
	action, err := receipt.ParseDigest(digest)
	if err != nil || strings.Trim(id, "0123456789abcdef-") != "" {
		return receipt.TurnRun{}, errors.New("its chain of runs is damaged")
	}
	return receipt.TurnRun{ID: receipt.RunID(id), Action: action}, nil
}

func digestAt(f *os.File, index int64) (receipt.Digest, error) {
	line := make([]byte, lineSize)
	if _, err := f.ReadAt(line, index*lineSize); err != nil {
		return receipt.Digest{}, fmt.Errorf("read its chain of runs: %w", err)
	}
	run, err := parseLine(line)
	return run.Action, err
}

// append overwrites a partial last line, whose run never started.
func (c *Chain) append(action *receipt.Action) error {
	unlock, err := state.Lock(c.file(), state.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := os.OpenFile(c.file(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	lines := info.Size() / lineSize
	link := &receipt.TurnLink{Index: int(lines - 1)}
	if link.Opening, err = digestAt(f, 0); err != nil {
		return err
	}
	if link.Previous, err = digestAt(f, lines-1); err != nil {
		return err
	}
	action.Turn = link
	_, err = f.WriteAt(line(action.ID(), action.Digest()), lines*lineSize)
	return err
}

// Runs returns the runs in the order in which they joined, after the first
// skip, each with its receipt if it has delivered one.
func (c *Chain) Runs(skip int) ([]receipt.TurnRun, error) {
	data, err := os.ReadFile(c.file())
	if err != nil {
		return nil, err
	}
	size := int(lineSize)
	data = data[:len(data)-len(data)%size]
	var runs []receipt.TurnRun
	for line := range slices.Chunk(data[min(len(data), (skip+1)*size):], size) {
		run, err := parseLine(line)
		if err != nil {
			return nil, err
		}
		run.Receipt, err = receipt.ReadFile(filepath.Join(c.receipts(), string(run.ID)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

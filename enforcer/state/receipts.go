package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

const (
	intentsName  = "intents"
	receiptsName = "receipts"
	// Last is the name by which a user asks for the newest run.
	Last = "last"

	proofSuffix = ".tlog-proof"

	idShape     = "00000000-000000-0000000000"
	idTimeBytes = len("00000000-000000-")
)

// ErrNoRuns means that the state folder knows no run at all.
var ErrNoRuns = errors.New("there are no runs yet; start one with `bailiff run -- COMMAND`")

// ReceiptFile returns where a run's receipt is stored, once it has one.
func (f Folder) ReceiptFile(id receipt.RunID) string { return f.Path(receiptsName, string(id)) }

func (f Folder) intentFile(id receipt.RunID) string { return f.Path(intentsName, string(id)) }

// Sealed returns a run's receipt or, if it has none, its intent. verifier.Verify grades either.
func (f Folder) Sealed(id receipt.RunID) (sealed []byte, err error) {
	// The second look at the receipt covers a run that finishes between the first two.
	for _, name := range []string{f.ReceiptFile(id), f.intentFile(id), f.ReceiptFile(id)} {
		if sealed, err = receipt.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return sealed, err
}

// SecondOf returns the part of an ID that names the second in which its run started. It sorts as time does.
func SecondOf(id receipt.RunID) string { return string(id[:idTimeBytes]) }

func isID(name string) bool {
	if len(name) != len(idShape) {
		return false
	}
	for i, c := range []byte(name) {
		isDigit := '0' <= c && c <= '9' || 'a' <= c && c <= 'f'
		if idShape[i] == '-' && c != '-' || idShape[i] != '-' && !isDigit {
			return false
		}
	}
	return true
}

func (f Folder) runsIn(areas ...string) ([]receipt.RunID, error) {
	return f.matching(func(string) bool { return true }, areas...)
}

func (f Folder) matching(wanted func(id string) bool, areas ...string) ([]receipt.RunID, error) {
	var ids []receipt.RunID
	for _, area := range areas {
		names, err := Names(f.Path(area))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if isID(name) && wanted(name) {
				ids = append(ids, receipt.RunID(name))
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Runs lists every run that has a receipt or an intent, in order of the second in which it started.
func (f Folder) Runs() ([]receipt.RunID, error) { return f.runsIn(intentsName, receiptsName) }

func (f Folder) knows(id string) bool {
	return isID(id) && (Exists(f.intentFile(receipt.RunID(id))) || Exists(f.ReceiptFile(receipt.RunID(id))))
}

// Find resolves what a user typed: an ID, the start of one or of its random part, or Last.
// Last prefers the runs of the project around the working folder.
func (f Folder) Find(typed string) (receipt.RunID, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	switch {
	case name == Last:
		return f.last()
	case f.knows(name):
		return receipt.RunID(name), nil
	}
	ids, err := f.matching(func(id string) bool {
		return name != "" && (strings.HasPrefix(id, name) || strings.HasPrefix(id[idTimeBytes:], name))
	}, intentsName, receiptsName)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("no run is called %.80q; `bailiff list` shows their IDs, and `last` is the newest", typed)
	case len(ids) > 1:
		return "", fmt.Errorf("%q fits %d runs, such as %s and %s; give more of the ID", typed, len(ids), ids[0], ids[1])
	}
	return ids[0], nil
}

// Forget removes a run's receipt or intent, with its records, its logs and its proof of being logged.
func (f Folder) Forget(id receipt.RunID) error {
	f.RemoveLogs(id)
	return errors.Join(os.RemoveAll(f.recordsFolder(id)), os.RemoveAll(f.ReceiptFile(id)+proofSuffix),
		os.RemoveAll(f.intentFile(id)), os.RemoveAll(f.ReceiptFile(id)))
}

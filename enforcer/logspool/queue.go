package logspool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// Item is an intent or a receipt that its log may not have yet.
type Item struct {
	URL       string         `cbor:"1,keyasint"`
	Run       receipt.RunID  `cbor:"2,keyasint"`
	Digest    receipt.Digest `cbor:"3,keyasint"`
	IsReceipt bool           `cbor:"4,keyasint,omitempty"`
	// Files are the copies of a receipt that are owed a proof.
	Files []string `cbor:"5,keyasint,omitempty"`
}

// Queue is a folder of items. Processes share it without a lock: at worst two
// of them submit one item, and an auditor counts a repeated entry once.
type Queue string

// In returns the queue of a state folder.
func In(folder state.Folder) Queue { return Queue(folder.Path("spool")) }

// The names sort by run, and a run's intent before its receipt.
func (q Queue) file(item Item) string {
	if item.IsReceipt {
		return filepath.Join(string(q), string(item.Run)+".receipt")
	}
	return filepath.Join(string(q), string(item.Run)+".intent")
}

// Put returns once item would survive a crash.
func (q Queue) Put(item Item) error {
	encoded, err := receipt.Encode(item)
	if err != nil {
		return err
	}
	return state.WriteDurable(q.file(item), encoded)
}

// Remove forgets item, if no other process has.
func (q Queue) Remove(item Item) error {
	if err := os.Remove(q.file(item)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Items returns the items, oldest first, and an error for each file that holds none.
func (q Queue) Items() (items []Item, damaged []error) {
	entries, err := os.ReadDir(string(q))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{err}
	}
	for _, entry := range entries {
		file := filepath.Join(string(q), entry.Name())
		encoded, err := os.ReadFile(file)
		if strings.HasPrefix(entry.Name(), ".") || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var item Item
		if err == nil {
			item, err = receipt.Decode[Item](encoded)
		}
		if err != nil {
			damaged = append(damaged, fmt.Errorf("%s is damaged (%w); remove it, and log the run with `bailiff log add`", file, err))
			continue
		}
		items = append(items, item)
	}
	return items, damaged
}

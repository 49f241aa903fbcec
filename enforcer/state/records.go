package state

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

func (f Folder) recordsFolder(id receipt.RunID) string { return f.Path("records", string(id)) }

// AddRecord signs a decision about a run with the enforcer's key, and stores it. Adding it twice stores it once.
func (f Folder) AddRecord(record receipt.Record) error {
	key, err := f.Keyring().Key(receipt.RoleEnforcer)
	if err != nil {
		return err
	}
	sealed, err := receipt.Seal(key, record)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%s", record.Time, record.Decision)
	return WriteFile(filepath.Join(f.recordsFolder(record.Run), name), sealed)
}

// StoredRecord is a record whose signature is intact.
type StoredRecord struct {
	receipt.Record
	Signer receipt.PublicKey
	File   string
}

// Records returns the decisions about a run, oldest first.
func (f Folder) Records(id receipt.RunID) ([]StoredRecord, error) {
	names, err := Names(f.recordsFolder(id))
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	var records []StoredRecord
	for _, name := range names {
		if strings.HasPrefix(name, draftPrefix) {
			continue
		}
		stored := StoredRecord{File: filepath.Join(f.recordsFolder(id), name)}
		sealed, err := receipt.ReadFile(stored.File)
		if err == nil {
			stored.Record, stored.Signer, err = receipt.Open[receipt.Record](sealed)
		}
		if err != nil {
			return records, fmt.Errorf("record %s: %w", stored.File, err)
		}
		records = append(records, stored)
	}
	return records, nil
}

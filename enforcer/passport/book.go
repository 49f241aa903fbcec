package passport

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

const booksName = "passports"

// book is one passport's records, locked.
type book struct {
	keys               receipt.Keyring
	root, tool, folder string
	records            []receipt.PassportRecord
	// number and digest are those of the last file, readable or not.
	number int
	digest receipt.Digest
	// damage is a fault that no later reinstatement has accepted.
	damage error
	unlock func()
}

func openBook(folder state.Folder, root, tool string) (*book, error) {
	own, err := folder.Project(root)
	if err != nil {
		return nil, err
	}
	b := &book{keys: folder.Keyring(), root: root, tool: tool, folder: own.Path(booksName, tool)}
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return nil, err
	}
	if b.unlock, err = state.Lock(b.folder, state.Exclusive); err != nil {
		return nil, err
	}
	names, err := state.Names(b.folder)
	if err != nil {
		b.unlock()
		return nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			b.read(number, filepath.Join(b.folder, name))
		}
	}
	return b, nil
}

func (b *book) read(number int, file string) {
	sealed, unread := receipt.ReadFile(file)
	record, _, err := receipt.Open[receipt.PassportRecord](sealed)
	if err == nil && (record.Root != b.root || record.Tool != b.tool || record.Previous != b.digest) {
		err = errors.New("it does not follow the record before it")
	}
	b.number, b.digest = number, receipt.Sum(sealed)
	if err = errors.Join(unread, err); err != nil {
		b.damage = fmt.Errorf("%s: %w", file, err)
		return
	}
	if b.records = append(b.records, record); record.Event == receipt.PassportReinstated {
		b.damage = nil
	}
}

func (b *book) last() *receipt.PassportRecord {
	if len(b.records) == 0 {
		return nil
	}
	return &b.records[len(b.records)-1]
}

func (b *book) add(record receipt.PassportRecord) error {
	record.Root, record.Tool, record.Time, record.Previous = b.root, b.tool, receipt.Now(), b.digest
	key, err := b.keys.Key(receipt.RoleEnforcer)
	if err != nil {
		return err
	}
	sealed, err := receipt.Seal(key, record)
	if err != nil {
		return err
	}
	return state.WriteDurable(filepath.Join(b.folder, fmt.Sprintf("%08d", b.number+1)), sealed)
}

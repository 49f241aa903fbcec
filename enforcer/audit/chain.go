package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

func (t Trail) append(event Event) error {
	err := t.atEnd(func(f *os.File, last []byte, end int64) error {
		var previous struct{ Number int }
		if last != nil {
			if err := json.Unmarshal(last, &previous); err != nil {
				return fmt.Errorf("the last line of %s is damaged: %w", f.Name(), err)
			}
			event.Previous = receipt.Sum(last)
		}
		event.Number, event.Time = previous.Number+1, time.Now().UTC()
		line, err := json.Marshal(event)
		if err == nil {
			_, err = f.WriteAt(append(line, '\n'), end)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("audit trail: %w", err)
	}
	return nil
}

// Head returns the digest of the last line, which stands for the whole trail. It is zero for an empty trail.
func (t Trail) Head() (head receipt.Digest, err error) {
	err = t.atEnd(func(_ *os.File, last []byte, _ int64) error {
		if last != nil {
			head = receipt.Sum(last)
		}
		return nil
	})
	return head, err
}

// atEnd locks the trail and calls use with its last whole line, if any, and the offset after it.
func (t Trail) atEnd(use func(f *os.File, last []byte, end int64) error) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(t.Path(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := state.LockFile(f, state.Exclusive); err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	last, end, err := lastLine(f, info.Size())
	if err == nil && end < info.Size() {
		// A writer was killed in mid-line. Its event never counted.
		err = f.Truncate(end)
	}
	if err != nil {
		return err
	}
	return use(f, last, end)
}

func lastLine(f *os.File, size int64) (line []byte, end int64, err error) {
	for window := int64(4096); ; window *= 4 {
		start := max(0, size-window)
		tail := make([]byte, size-start)
		if _, err := f.ReadAt(tail, start); err != nil {
			return nil, 0, err
		}
		newline := bytes.LastIndexByte(tail, '\n')
		before := bytes.LastIndexByte(tail[:max(0, newline)], '\n')
		switch {
		case newline < 0 && start == 0:
			return nil, 0, nil
		case before >= 0 || start == 0:
			return tail[before+1 : newline], start + int64(newline) + 1, nil
		}
	}
}

// Record is a trail that was read back, and whose chain holds.
type Record struct {
	Events []Event
	lines  []receipt.Digest
}

// Through returns how many events a head stands for. It is false if the trail does not hold that head.
func (r *Record) Through(head receipt.Digest) (int, bool) {
	for i, line := range r.lines {
		if line == head {
			return i + 1, true
		}
	}
	return 0, head.IsZero()
}

// Read returns the events in order, and refuses a trail whose chain is broken.
func (t Trail) Read() (*Record, error) {
	data, err := os.ReadFile(t.Path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	record, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path(), err)
	}
	return record, nil
}

func parse(data []byte) (*Record, error) {
	record := &Record{Events: []Event{}}
	var previous receipt.Digest
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole {
			break
		}
		number := len(record.Events) + 1
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("line %d is damaged: %w", number, err)
		}
		if event.Number != number || event.Previous != previous {
			return nil, fmt.Errorf("the chain breaks at line %d: an event was altered, dropped or moved", number)
		}
		previous = receipt.Sum(line)
		record.Events, record.lines = append(record.Events, event), append(record.lines, previous)
	}
	return record, nil
}

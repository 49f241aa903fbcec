package translog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// Memory is a folder in which an auditor keeps the last good checkpoint of each
// log. It is filed by where the log was read and by its origin, so that the
// log sheds its past by changing neither.
type Memory string

func (m Memory) file(kind, name string) string {
	return filepath.Join(string(m), fmt.Sprintf("%s-%.32s", kind, receipt.Sum([]byte(name))))
}

func recall(file string) ([]logproof.Checkpoint, error) {
	signed, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	seen, err := logproof.ReadUnverified(signed)
	if err != nil {
		return nil, fmt.Errorf("%s no longer holds the last audit's checkpoint: %w", file, err)
	}
	return []logproof.Checkpoint{seen}, nil
}

// AuditAgain is Audit of the log's present checkpoint, against those in memory.
// It remembers the new one only if that is consistent, so a fault stays a fault.
func (auditor Auditor) AuditAgain(ctx context.Context, log Reader, location string, memory Memory) (*Audit, error) {
	if err := os.MkdirAll(string(memory), 0o700); err != nil {
		return nil, err
	}
	// Another audit could otherwise remember a later checkpoint than the one read here.
	unlock, err := state.Lock(string(memory), state.Exclusive)
	if err != nil {
		return nil, err
	}
	defer unlock()
	files := []string{memory.file("location", location)}
	here, err := recall(files[0])
	if err != nil {
		return nil, err
	}
	signed, err := log.ReadCheckpoint(ctx)
	if errors.Is(err, fs.ErrNotExist) && len(here) > 0 {
		audit := &Audit{}
		audit.fault(CodeRolledBack, here[0].Origin, "the log had %d entries and is now gone", here[0].Size)
		return audit, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the checkpoint: %w", err)
	}
	auditor.Seen = append(here, auditor.Seen...)
	if head, err := logproof.ReadUnverified(signed); err == nil {
		files = append(files, memory.file("origin", head.Origin))
		elsewhere, err := recall(files[1])
		if err != nil {
			return nil, err
		}
		auditor.Seen = append(auditor.Seen, elsewhere...)
	}
	audit, err := auditor.Audit(ctx, log, signed)
	if err != nil || !audit.Consistent {
		return audit, err
	}
	for _, file := range files {
		if err := state.WriteDurable(file, signed); err != nil {
			return nil, err
		}
	}
	return audit, nil
}

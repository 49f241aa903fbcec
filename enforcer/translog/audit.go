package translog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/transparency-dev/tessera/client"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// The faults that an audit can prove.
const (
	CodeBadCheckpoint verifier.Code = "bad_checkpoint"
	CodeReplaced      verifier.Code = "log_replaced"
	CodeRolledBack    verifier.Code = "log_rolled_back"
	CodeForked        verifier.Code = "log_forked"
	CodeWrongEntries  verifier.Code = "wrong_entries"
	CodeOtherAction   verifier.Code = "intent_mismatch"
	CodeTwoReceipts   verifier.Code = "two_receipts"
)

// Given is a receipt that the auditor holds.
type Given struct {
	File string
	Run  receipt.RunID
	// Digest is that of the sealed receipt, and Action that of the action in it.
	Digest, Action receipt.Digest
	Started        receipt.Time
	// Proof is the content of its proof file, if it has one.
	Proof []byte
}

// Claim returns what a log records of the receipt.
func (g Given) Claim() logproof.Claim {
	return logproof.Claim{Kind: logproof.Receipt, Run: g.Run, Digest: g.Digest}
}

// Auditor is what a reader brings to a log.
type Auditor struct {
	Anchors *receipt.Anchors
	// Witnesses is how many anchored witnesses must have cosigned the checkpoint.
	Witnesses int
	// Seen holds earlier checkpoints of this log, which it must extend.
	Seen  []logproof.Checkpoint
	Given []Given
	// From is the index of the first entry to read.
	From uint64
}

// Logged is an entry and its place.
type Logged struct {
	logproof.Entry
	Index uint64
}

// Audit is what one pass over a log found.
type Audit struct {
	Head logproof.Checkpoint
	// Consistent is set if Head is authentic and extends all that was seen before. Only then are the lists filled.
	Consistent bool
	// Faults are proved; Gaps are what else the auditor asked for and did not get.
	Faults, Gaps []verifier.Finding
	// Open holds the intents with no receipt, and Missing the logged receipts that were not given.
	Open, Missing []Logged
	// Unlogged names the given receipts that the log does not hold.
	Unlogged []string
}

// State grades the audit.
func (a *Audit) State() verifier.State {
	switch {
	case len(a.Faults) > 0:
		return verifier.Failed
	case !a.Consistent || len(a.Gaps)+len(a.Open)+len(a.Missing)+len(a.Unlogged) > 0:
		return verifier.Incomplete
	}
	return verifier.Verified
}

func (a *Audit) fault(code verifier.Code, target, format string, args ...any) {
	a.Faults = append(a.Faults, verifier.Finding{Code: code, Target: target, Detail: fmt.Sprintf(format, args...)})
}

// Audit checks the log at the signed checkpoint, which the caller read after
// all that is in Seen and Given. An error means that the log could not be read.
func (auditor Auditor) Audit(ctx context.Context, log Reader, checkpoint []byte) (*Audit, error) {
	audit := &Audit{}
	head, err := logproof.OpenCheckpoint(checkpoint, auditor.Anchors, 0)
	if err != nil {
		audit.fault(CodeBadCheckpoint, "", "%v", err)
		return audit, nil
	}
	audit.Head = head
	if err := auditor.checkHistory(ctx, log, audit); err != nil || len(audit.Faults) > 0 {
		return audit, err
	}
	ledger := newLedger(auditor.Given)
	err = readEntries(ctx, log, head, auditor.From, ledger.record)
	if errors.Is(err, errWrongEntries) {
		audit.fault(CodeWrongEntries, head.Origin, "%v", err)
		return audit, nil
	} else if err != nil {
		return nil, err
	}
	// The checkpoint is no older than the runs in it, so its key must have been valid that late.
	if _, err := logproof.OpenCheckpoint(checkpoint, auditor.Anchors, ledger.latest); err != nil {
		audit.fault(CodeBadCheckpoint, head.Origin, "%v", err)
		return audit, nil
	}
	if err := head.Witnessed(auditor.Anchors, auditor.Witnesses); err != nil {
		audit.Gaps = append(audit.Gaps, verifier.Finding{Code: logproof.CodeNotWitnessed, Target: head.Origin, Detail: err.Error()})
	}
	audit.Consistent = true
	ledger.settle(audit, auditor.From == 0)
	return audit, nil
}

// checkHistory compares the head with the checkpoints seen before, and with
// those in the receipts' proofs, which show what the log told the enforcers.
func (auditor Auditor) checkHistory(ctx context.Context, log Reader, audit *Audit) error {
	head := audit.Head
	history := slices.Clone(auditor.Seen)
	for _, given := range auditor.Given {
		if proved, err := logproof.Check(given.Proof, given.Claim(), auditor.Anchors, given.Started); err == nil && proved.Checkpoint.Origin == head.Origin {
			history = append(history, proved.Checkpoint)
		}
	}
	slices.SortStableFunc(history, func(a, b logproof.Checkpoint) int { return cmp.Compare(b.Size, a.Size) })
	builder, err := client.NewProofBuilder(ctx, head.Size, log.ReadTile)
	if err != nil {
		return err
	}
	for _, older := range history {
		if older.Origin != head.Origin {
			audit.fault(CodeReplaced, head.Origin, "the log seen here before was %s", older.Origin)
			return nil
		}
		if older.Size > head.Size {
			audit.fault(CodeRolledBack, head.Origin, "the log had %d entries and now has %d", older.Size, head.Size)
			return nil
		}
		path, err := builder.ConsistencyProof(ctx, older.Size, head.Size)
		if err != nil {
			return fmt.Errorf("build a consistency proof: %w", err)
		}
		if err := head.Extends(older, path); err != nil {
			audit.fault(CodeForked, head.Origin, "the log has rewritten its history: %v", err)
			return nil
		}
	}
	return nil
}

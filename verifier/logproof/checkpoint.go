package logproof

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/transparency-dev/formats/log"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/receipt"
)

// Checkpoint is the head of a log (c2sp.org/tlog-checkpoint).
type Checkpoint struct {
	Origin string
	Size   uint64
	Root   []byte
	// Signed is the note that the fields were read from, signatures included.
	Signed []byte
}

// ErrUnknownLog means that no anchored key signed a checkpoint.
var ErrUnknownLog = errors.New("no anchored log key signed the checkpoint")

// ReadUnverified parses a checkpoint and checks no signature. It serves those
// who write to a log; a reader calls OpenCheckpoint.
func ReadUnverified(signed []byte) (Checkpoint, error) {
	var head log.Checkpoint
	if _, err := head.Unmarshal(signed); err != nil {
		return Checkpoint{}, err
	}
	if len(head.Hash) != sha256.Size {
		return Checkpoint{}, fmt.Errorf("checkpoint has a root hash of %d bytes", len(head.Hash))
	}
	return Checkpoint{head.Origin, head.Size, head.Hash, signed}, nil
}

// OpenCheckpoint parses a checkpoint that an anchored log key signed. A checkpoint
// bears no date, so the caller gives a time that it cannot be older than, and a
// key that had expired by then does not count.
func OpenCheckpoint(signed []byte, anchors *receipt.Anchors, notBefore receipt.Time) (Checkpoint, error) {
	head, err := ReadUnverified(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	// Key ids are four bytes and may collide in a fleet, so each key is tried alone.
	failure := ErrUnknownLog
	for _, anchor := range anchors.InRole(receipt.RoleLog) {
		verifier, err := NewVerifier(head.Origin, anchor.Key)
		if err != nil {
			return Checkpoint{}, err
		}
		_, err = note.Open(signed, note.VerifierList(verifier))
		if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
			continue
		}
		if err == nil {
			at := notBefore
			if at.UTC().Before(anchor.ValidAfter) {
				at = receipt.Time(anchor.ValidAfter.UnixNano())
			}
			_, err = anchors.Check(receipt.RoleLog, anchor.Key, at)
		}
		if err == nil {
			return head, nil
		}
		failure = fmt.Errorf("checkpoint: %w", err)
	}
	return Checkpoint{}, failure
}

// NewVerifier returns the verifier for checkpoints of origin signed by key.
func NewVerifier(origin string, key receipt.PublicKey) (note.Verifier, error) {
	verifier, err := note.NewVerifier(key.VerifierKey(origin))
	if err != nil {
		return nil, fmt.Errorf("origin %q is empty or holds a space or a plus sign", origin)
	}
	return verifier, nil
}

// Includes checks that path leads from the leaf at index to the checkpoint's root.
func (c Checkpoint) Includes(index uint64, leafHash []byte, path [][]byte) error {
	if proof.VerifyInclusion(rfc6962.DefaultHasher, index, c.Size, leafHash, path, c.Root) != nil {
		return fmt.Errorf("the proof does not place it at index %d of %s at size %d", index, c.Origin, c.Size)
	}
	return nil
}

// Extends checks, with a consistency proof, that c only appends to older.
func (c Checkpoint) Extends(older Checkpoint, path [][]byte) error {
	if older.Size == 0 && !bytes.Equal(older.Root, rfc6962.DefaultHasher.EmptyRoot()) {
		return errors.New("the empty tree has the wrong root")
	}
	if proof.VerifyConsistency(rfc6962.DefaultHasher, older.Size, c.Size, path, older.Root, c.Root) != nil {
		return fmt.Errorf("the tree of size %d does not begin with the tree of size %d", c.Size, older.Size)
	}
	return nil
}

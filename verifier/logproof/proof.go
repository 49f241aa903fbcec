package logproof

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"

	c2sp "github.com/transparency-dev/formats/proof"

	"github.com/bailiff/bailiff/receipt"
)

const (
	// Suffix turns a receipt's file name into its proof's.
	Suffix = ".tlog-proof"
	// MaxProofSize leaves room for dozens of post-quantum cosignatures.
	MaxProofSize = 256 << 10
)

// Inclusion says where a checked proof places an entry.
type Inclusion struct {
	Entry      Entry
	Index      uint64
	Checkpoint Checkpoint
}

// MarshalProof returns the proof file for an entry, given its audit path.
func (in Inclusion) MarshalProof(path [][]byte) []byte {
	file := c2sp.TLogProof{Index: in.Index, Checkpoint: in.Checkpoint.Signed, ExtraData: in.Entry.By[:]}
	for _, hash := range path {
		file.Hashes = append(file.Hashes, [sha256.Size]byte(hash))
	}
	return file.Marshal()
}

// Check verifies that a proof file places claim in a log that the anchors trust.
// notBefore is as for OpenCheckpoint.
func Check(proofFile []byte, claim Claim, anchors *receipt.Anchors, notBefore receipt.Time) (Inclusion, error) {
	if len(proofFile) > MaxProofSize {
		return Inclusion{}, fmt.Errorf("the proof is larger than the limit of %d bytes", MaxProofSize)
	}
	var file c2sp.TLogProof
	if err := file.Unmarshal(proofFile); err != nil {
		return Inclusion{}, err
	}
	if len(file.ExtraData) != ed25519.PublicKeySize {
		return Inclusion{}, errors.New("the proof's extra line does not hold an enforcer's key")
	}
	entry := Entry{claim, receipt.PublicKey(file.ExtraData)}
	path := make([][]byte, len(file.Hashes))
	for i := range file.Hashes {
		path[i] = file.Hashes[i][:]
	}
	// Inclusion comes first: a proof of something else is wrong whoever signed it.
	head, err := ReadUnverified(file.Checkpoint)
	if err != nil {
		return Inclusion{}, err
	}
	if err := head.Includes(file.Index, entry.LeafHash(), path); err != nil {
		return Inclusion{}, err
	}
	if head, err = OpenCheckpoint(file.Checkpoint, anchors, notBefore); err != nil {
		return Inclusion{}, err
	}
	return Inclusion{entry, file.Index, head}, nil
}

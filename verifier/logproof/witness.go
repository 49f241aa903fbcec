package logproof

import (
	"slices"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/receipt"
)

// Cosigners returns the names of the anchored witnesses that cosigned c
// (c2sp.org/tlog-cosignature) while their keys were valid.
func (c Checkpoint) Cosigners(anchors *receipt.Anchors) []string {
	var names []string
	for _, witness := range anchors.InRole(receipt.RoleWitness) {
		at, signed := c.cosignedAt(witness)
		_, err := anchors.Check(receipt.RoleWitness, witness.Key, receipt.Time(at.UnixNano()))
		// A witness that changed its key is still one witness.
		if signed && err == nil && !slices.Contains(names, witness.Name) {
			names = append(names, witness.Name)
		}
	}
	return names
}

func (c Checkpoint) cosignedAt(witness receipt.Anchor) (time.Time, bool) {
	verifier, err := cosignature.NewVerifierForCosignatureV1(witness.Key.VerifierKey(witness.Name))
	if err != nil {
		return time.Time{}, false
	}
	opened, err := note.Open(c.Signed, note.VerifierList(verifier))
	if err != nil {
		return time.Time{}, false
	}
	at, err := cosignature.CoSigV1Timestamp(opened.Sigs[0])
	return at, err == nil
}

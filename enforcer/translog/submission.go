package translog

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// A submission is the body of POST /add: one or more entries of one enforcer.
// Its Authorization header holds that enforcer's signature over them. The
// signature stays out of the log, so that reading the log gives nothing to replay.
const (
	authScheme      = "Bailiff-Ed25519"
	signaturePrefix = "bailiff log submission v1\n"
	// MaxSubmission is the most entries in one request.
	MaxSubmission     = 256
	maxSubmissionSize = MaxSubmission * logproof.MaxEntrySize
)

var errBadSignature = errors.New("the Authorization header does not hold the enforcer's signature over the body")

// Sign returns the body and Authorization header that submit entries made by key.
func Sign(entries []logproof.Entry, key receipt.PrivateKey) (body []byte, authorization string) {
	signed := []byte(signaturePrefix)
	for _, entry := range entries {
		signed = append(signed, entry.Marshal()...)
	}
	return signed[len(signaturePrefix):], authScheme + " " + base64.StdEncoding.EncodeToString(ed25519.Sign(ed25519.PrivateKey(key), signed))
}

func parseSubmission(body []byte) ([]logproof.Entry, error) {
	var entries []logproof.Entry
	for line := range bytes.Lines(body) {
		entry, err := logproof.ParseEntry(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", len(entries)+1, err)
		}
		if entries = append(entries, entry); entry.By != entries[0].By {
			return nil, errors.New("the entries name more than one enforcer")
		}
	}
	if len(entries) == 0 || len(entries) > MaxSubmission {
		return nil, fmt.Errorf("a request holds 1 to %d entries, not %d", MaxSubmission, len(entries))
	}
	return entries, nil
}

func checkSignature(body []byte, authorization string, key receipt.PublicKey) error {
	scheme, encoded, _ := strings.Cut(authorization, " ")
	signature, err := base64.StdEncoding.DecodeString(encoded)
	if !strings.EqualFold(scheme, authScheme) || err != nil || !ed25519.Verify(key[:], append([]byte(signaturePrefix), body...), signature) {
		return errBadSignature
	}
	return nil
}

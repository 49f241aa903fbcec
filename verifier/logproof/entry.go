// Package logproof checks, offline, that a receipt is in a transparency log.
//
// The log is an RFC 6962 Merkle tree whose leaves are lines of text:
//
//	bailiff/v1 intent RUN DIGEST KEY
//	bailiff/v1 receipt RUN DIGEST KEY
//
// RUN is the run's id. DIGEST is a SHA-256 digest in lower-case hex: of the
// action in an intent, of the receipt's bytes in a receipt. KEY is the Ed25519
// key, in base64, of the enforcer that handed the entry in. Each line ends in LF.
//
// A proof is a c2sp.org/tlog-proof file. Its extra data is KEY, the one part
// of the leaf that cannot be worked out from the receipt.
package logproof

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/bailiff/bailiff/receipt"
)

// Kind says what an entry records.
type Kind string

// A run is announced by an intent and closed by a receipt.
const (
	Intent  Kind = "intent"
	Receipt Kind = "receipt"
)

const (
	entryVersion = "bailiff/v1"
	maxRunLength = 128
	// MaxEntrySize bounds the length of a well-formed entry.
	MaxEntrySize = 320
)

// Claim is what an enforcer asks a log to record.
type Claim struct {
	Kind   Kind
	Run    receipt.RunID
	Digest receipt.Digest
}

// Entry is a leaf of the log: a claim and the key that made it.
type Entry struct {
	Claim
	By receipt.PublicKey
}

// Marshal returns the leaf's bytes.
func (e Entry) Marshal() []byte {
	line := make([]byte, 0, MaxEntrySize)
	line = append(line, entryVersion+" "...)
	line = append(append(line, e.Kind...), ' ')
	line = append(append(line, e.Run...), ' ')
	line = append(hex.AppendEncode(line, e.Digest[:]), ' ')
	return append(base64.StdEncoding.AppendEncode(line, e.By[:]), '\n')
}

// LeafHash returns the entry's hash in the tree.
func (e Entry) LeafHash() []byte { return rfc6962.DefaultHasher.HashLeaf(e.Marshal()) }

// ParseEntry accepts exactly the bytes that Marshal writes.
func ParseEntry(leaf []byte) (Entry, error) {
	if len(leaf) > MaxEntrySize {
		return Entry{}, fmt.Errorf("entry is longer than %d bytes", MaxEntrySize)
	}
	fields := strings.Split(strings.TrimSuffix(string(leaf), "\n"), " ")
	if len(fields) != 5 || fields[0] != entryVersion {
		return Entry{}, errors.New("entry is not of the form `" + entryVersion + " KIND RUN DIGEST KEY`")
	}
	entry := Entry{Claim: Claim{Kind: Kind(fields[1]), Run: receipt.RunID(fields[2])}}
	if entry.Kind != Intent && entry.Kind != Receipt {
		return Entry{}, fmt.Errorf("entry has the unknown kind %q", entry.Kind)
	}
	if entry.Run == "" || len(entry.Run) > maxRunLength || strings.ContainsFunc(fields[2], notInRunID) {
		return Entry{}, fmt.Errorf("entry has the malformed run id %q", entry.Run)
	}
	// A field that decodes badly, or to the wrong length, fails the comparison below.
	digest, _ := hex.DecodeString(fields[3])
	key, _ := base64.StdEncoding.DecodeString(fields[4])
	copy(entry.Digest[:], digest)
	copy(entry.By[:], key)
	if string(entry.Marshal()) != string(leaf) {
		return Entry{}, errors.New("entry has a malformed digest, key or line end")
	}
	return entry, nil
}

func notInRunID(r rune) bool { return r <= ' ' || r > '~' }

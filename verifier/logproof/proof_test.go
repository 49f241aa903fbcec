package logproof_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
)

const origin = "log.example/builds"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tree is a log built with Go's sumdb code, which shares nothing with the code under test.
type tree struct {
	entries []logproof.Entry
	hashes  []tlog.Hash
}

func (t *tree) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, t.hashes[i])
	}
	return hashes, nil
}

func (t *tree) add(claim logproof.Claim) {
	entry := logproof.Entry{Claim: claim, By: receipttest.Key(receipt.RoleEnforcer).Public()}
	t.hashes = append(t.hashes, must(tlog.StoredHashes(int64(len(t.entries)), entry.Marshal(), t))...)
	t.entries = append(t.entries, entry)
}

func (t *tree) grow(count int) *tree {
	for range count {
		run := fmt.Sprint("run-", len(t.entries))
		t.add(logproof.Claim{Kind: logproof.Receipt, Run: receipt.RunID(run), Digest: receipt.Sum([]byte(run))})
	}
	return t
}

func privateNote(name string, key receipt.PrivateKey) string {
	id := must(note.NewVerifier(key.Public().VerifierKey(name))).KeyHash()
	return fmt.Sprintf("PRIVATE+KEY+%s+%08x+%s", name, id, base64.StdEncoding.EncodeToString(append([]byte{1}, ed25519.PrivateKey(key).Seed()...)))
}

func (t *tree) head(size int, witnesses ...string) logproof.Checkpoint {
	root := must(tlog.TreeHash(int64(size), t))
	signers := []note.Signer{must(note.NewSigner(privateNote(origin, receipttest.Key(receipt.RoleLog))))}
	for _, name := range witnesses {
		signers = append(signers, must(cosignature.NewSignerForCosignatureV1(privateNote(name, receipttest.Key(receipt.Role(name))))))
	}
	return must(logproof.ReadUnverified(must(note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", origin, size, root)}, signers...))))
}

func flatten(hashes []tlog.Hash) (path [][]byte) {
	for _, hash := range hashes {
		path = append(path, hash[:])
	}
	return path
}

func (t *tree) proof(index int, head logproof.Checkpoint) []byte {
	path := flatten(must(tlog.ProveRecord(int64(head.Size), int64(index), t)))
	return logproof.Inclusion{Entry: t.entries[index], Index: uint64(index), Checkpoint: head}.MarshalProof(path)
}

func anchorsWith(more ...receipt.Anchor) *receipt.Anchors {
	return must(receipt.NewAnchors(append(receipttest.Anchors().All(), more...)...))
}

func logAnchor() receipt.Anchor {
	return receipt.Anchor{Role: receipt.RoleLog, Key: receipttest.Key(receipt.RoleLog).Public()}
}

func witness(name string) receipt.Anchor {
	return receipt.Anchor{Role: receipt.RoleWitness, Name: name, Key: receipttest.Key(receipt.Role(name)).Public()}
}

func TestEveryProofOfSmallTreesHoldsOnlyForItsOwnEntry(t *testing.T) {
	const largest = 17
	log, anchors := new(tree).grow(largest), anchorsWith(logAnchor())
	for size := 1; size <= largest; size++ {
		head := log.head(size)
		for index := range size {
			proof := log.proof(index, head)
			for other, entry := range log.entries {
				if _, err := logproof.Check(proof, entry.Claim, anchors, 0); (err == nil) != (other == index) {
					t.Fatalf("size %d: the proof of %d, checked for %d: %v", size, index, other, err)
				}
			}
		}
	}
}

func TestConsistencyFailsWithAnyElementChanged(t *testing.T) {
	const largest = 17
	log := new(tree).grow(largest)
	for size := 1; size <= largest; size++ {
		for before := 1; before <= size; before++ {
			head, older := log.head(size), log.head(before)
			path := flatten(must(tlog.ProveTree(int64(size), int64(before), log)))
			if err := head.Extends(older, path); err != nil {
				t.Fatal(err)
			}
			for i, element := range append(slices.Clone(path), head.Root, older.Root) {
				element[0] ^= 1
				if head.Extends(older, path) == nil {
					t.Fatalf("%d to %d holds with element %d changed", before, size, i)
				}
				element[0] ^= 1
			}
		}
	}
}

func TestAChangedByteNeverProvesAnythingElse(t *testing.T) {
	log, anchors := new(tree).grow(7), anchorsWith(logAnchor())
	proof, claim := log.proof(2, log.head(7)), log.entries[2].Claim
	want := must(logproof.Check(proof, claim, anchors, 0))
	for i := range proof {
		changed := slices.Clone(proof)
		changed[i] ^= 1
		// The last digit of base64 has spare bits.
		got, err := logproof.Check(changed, claim, anchors, 0)
		if err == nil && (proof[i+1] != '=' || got.Entry != want.Entry || got.Index != want.Index) {
			t.Errorf("byte %d can change", i)
		}
		if _, err := logproof.Check(proof[:i], claim, anchors, 0); err == nil && i < len(proof)-1 {
			t.Errorf("the first %d bytes are enough", i)
		}
	}
}

func TestRequire(t *testing.T) {
	sealed := receipttest.New("make").Seal()
	plain := verifier.Verify(sealed, verifier.Options{Anchors: receipttest.Anchors()})
	log := new(tree).grow(3)
	log.add(logproof.Claim{Kind: logproof.Receipt, Run: plain.ID, Digest: plain.Digest})
	log.add(logproof.Claim{Kind: logproof.Intent, Run: plain.ID, Digest: plain.Digest})
	good, cosigned := log.proof(3, log.head(5)), log.proof(3, log.head(5, "ash", "elm"))
	revoked, retiredBefore, retiredAfter, stranger, badWitness := logAnchor(), logAnchor(), logAnchor(), logAnchor(), witness("elm")
	revoked.Revoked, badWitness.Revoked, stranger.Key = true, true, receipt.NewKey().Public()
	retiredBefore.ValidBefore, retiredAfter.ValidBefore = plain.Action.Started.UTC(), plain.Action.Started.UTC().Add(time.Hour)
	for name, c := range map[string]struct {
		proof     []byte
		anchors   *receipt.Anchors
		witnesses int
		want      verifier.State
	}{
		"logged":                   {good, anchorsWith(logAnchor()), 0, verifier.Verified},
		"saved with CRLF and BOM":  {append([]byte("\ufeff"), bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n"))...), anchorsWith(logAnchor()), 0, verifier.Verified},
		"no proof":                 {nil, anchorsWith(logAnchor()), 0, verifier.Incomplete},
		"no log key":               {good, anchorsWith(), 0, verifier.Incomplete},
		"empty proof":              {[]byte{}, anchorsWith(logAnchor()), 0, verifier.Failed},
		"oversized proof":          {make([]byte, logproof.MaxProofSize+1), anchorsWith(logAnchor()), 0, verifier.Failed},
		"another receipt's":        {log.proof(2, log.head(5)), anchorsWith(logAnchor()), 0, verifier.Failed},
		"an intent's":              {log.proof(4, log.head(5)), anchorsWith(logAnchor()), 0, verifier.Failed},
		"another log's":            {good, anchorsWith(stranger), 0, verifier.Failed},
		"revoked log key":          {good, anchorsWith(revoked), 0, verifier.Failed},
		"key retired before":       {good, anchorsWith(retiredBefore), 0, verifier.Failed},
		"key retired since":        {good, anchorsWith(retiredAfter), 0, verifier.Verified},
		"both witnesses":           {cosigned, anchorsWith(logAnchor(), witness("ash"), witness("elm")), 2, verifier.Verified},
		"no cosignature":           {good, anchorsWith(logAnchor(), witness("ash")), 1, verifier.Incomplete},
		"one witness not anchored": {cosigned, anchorsWith(logAnchor(), witness("ash"), witness("oak")), 2, verifier.Incomplete},
		"one witness revoked":      {cosigned, anchorsWith(logAnchor(), witness("ash"), badWitness), 2, verifier.Incomplete},
		"one witness twice":        {log.proof(3, log.head(5, "ash", "ash")), anchorsWith(logAnchor(), witness("ash")), 2, verifier.Incomplete},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "receipt")
			if c.proof != nil {
				if err := os.WriteFile(file+logproof.Suffix, c.proof, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			report := verifier.Verify(sealed, verifier.Options{Anchors: c.anchors})
			if logproof.Require(report, file, c.anchors, c.witnesses); report.Verdict.State() != c.want {
				t.Errorf("got %s, want %s: %v %v", report.Verdict, c.want, report.Verdict.Reasons(), report.Verdict.Gaps())
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	log, anchors := new(tree).grow(5), anchorsWith(logAnchor(), witness("ash"))
	f.Add(log.proof(1, log.head(5, "ash")))
	f.Add(log.entries[0].Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		if entry, err := logproof.ParseEntry(data); err == nil && !bytes.Equal(entry.Marshal(), data) {
			t.Errorf("%q is a second spelling of an entry", data)
		}
		got, err := logproof.Check(data, log.entries[1].Claim, anchors, 0)
		if err == nil && (got.Index != 1 || got.Entry != log.entries[1] || len(got.Checkpoint.Cosigners(anchors)) > 1) {
			t.Errorf("proved %+v", got)
		}
		if _, err := logproof.Check(data, log.entries[1].Claim, nil, 0); err == nil || errors.Is(err, receipt.ErrRevoked) {
			t.Errorf("with no anchors: %v", err)
		}
	})
}

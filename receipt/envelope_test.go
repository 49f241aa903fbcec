package receipt_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sampleRun() *receipttest.Run {
	run := receipttest.New("make", "caf\xe9").Read("main.c").Create("out/\xff\n", receipt.ClassOutput, "x").
		Modify("out/app", receipt.ClassOutput, "y").Delete("out/old", receipt.ClassOutput).Start(0, "cc", "main.c").Connect("example.com")
	run.Action.Challenge = []byte{1, 2}
	return run
}

// sign1 is a COSE_Sign1 taken apart by RFC 9052 alone, so that tests can sign what Seal never would.
type sign1 struct {
	_           struct{} `cbor:",toarray"`
	Protected   []byte
	Unprotected cbor.RawMessage
	Payload     []byte
	Signature   []byte
}

func takeApart(t testing.TB, sealed []byte) sign1 {
	t.Helper()
	var m sign1
	if err := cbor.Unmarshal(sealed[1:], &m); err != nil || sealed[0] != 0xd2 {
		t.Fatalf("not a tagged COSE_Sign1: %v", err)
	}
	return m
}

func (m sign1) encoded() []byte { return must(cbor.Marshal(cbor.Tag{Number: 18, Content: m})) }

func (m sign1) signedBy(role receipt.Role) []byte {
	structure := must(cbor.Marshal([]any{"Signature1", m.Protected, []byte{}, m.Payload}))
	m.Signature = ed25519.Sign(ed25519.PrivateKey(receipttest.Key(role)), structure)
	return m.encoded()
}

func TestSealThenOpenGivesBackTheDocument(t *testing.T) {
	run := sampleRun()
	sealed := run.Seal()
	opened, signer, err := receipt.Open[receipt.Receipt](sealed)
	if err != nil || signer != receipttest.Key(receipt.RoleEnforcer).Public() || !reflect.DeepEqual(opened, run.Receipt) {
		t.Fatalf("got %+v, %v\nwant %+v", opened, err, run.Receipt)
	}
	statement, _, err := receipt.Open[receipt.Statement](opened.Testimonies[0].Statement)
	if err != nil || !reflect.DeepEqual(*statement.Tree, run.Tree) {
		t.Errorf("got %+v, %v\nwant %+v", statement.Tree, err, run.Tree)
	}
	if again := takeApart(t, sealed).signedBy(receipt.RoleEnforcer); !bytes.Equal(again, sealed) {
		t.Error("signing as RFC 9052 says gives other bytes than Seal")
	}
}

func TestEveryAlteredByteAndEveryCutIsRefused(t *testing.T) {
	sealed := sampleRun().Seal()
	for i := range sealed {
		flipped := slices.Clone(sealed)
		flipped[i] ^= 1 << (i % 8)
		for name, damaged := range map[string][]byte{
			"flip": flipped, "cut": sealed[:i], "drop": slices.Delete(slices.Clone(sealed), i, i+1), "insert": slices.Insert(slices.Clone(sealed), i+1, 0),
		} {
			if _, _, err := receipt.Open[receipt.Receipt](damaged); err == nil {
				t.Fatalf("%s at byte %d opens", name, i)
			}
		}
	}
}

func TestEnvelopeHasOneSpelling(t *testing.T) {
	sealed := sampleRun().Seal()
	key := receipttest.Key(receipt.RoleEnforcer).Public()
	resigned := func(change func(*sign1)) []byte {
		m := takeApart(t, sealed)
		change(&m)
		return m.signedBy(receipt.RoleEnforcer)
	}
	withHeader := func(label int, value any) []byte {
		header := map[int]any{1: -8, 3: receipt.Receipt{}.ContentType(), 4: key[:]}
		if header[label] = value; value == nil {
			delete(header, label)
		}
		return resigned(func(m *sign1) { m.Protected = must(must(cbor.CoreDetEncOptions().EncMode()).Marshal(header)) })
	}
	if !bytes.Equal(withHeader(1, -8), sealed) {
		t.Fatal("the control differs from the sealed receipt")
	}
	// The order of Ed25519's group, little-endian. Adding it to S gives a second signature for lax verifiers.
	order := []byte("\xed\xd3\xf5\x5c\x1a\x63\x12\x58\xd6\x9c\xf7\xa2\xde\xf9\xde\x14\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x10")
	twin, carry := takeApart(t, sealed), 0
	for i, b := range order {
		carry += int(twin.Signature[32+i]) + int(b)
		twin.Signature[32+i], carry = byte(carry), carry>>8
	}
	for name, c := range map[string]struct {
		bytes []byte
		want  error
	}{
		"empty":              {nil, receipt.ErrMalformed},
		"no tag":             {sealed[1:], receipt.ErrMalformed},
		"long tag":           {slices.Concat([]byte{0xd8, 18}, sealed[1:]), receipt.ErrMalformed},
		"indefinite array":   {slices.Concat([]byte{0xd2, 0x9f}, sealed[2:], []byte{0xff}), receipt.ErrMalformed},
		"twice over":         {slices.Concat(sealed, sealed), receipt.ErrMalformed},
		"unprotected header": {resigned(func(m *sign1) { m.Unprotected = []byte{0xa1, 0x18, 99, 0} }), receipt.ErrMalformed},
		"detached payload":   {resigned(func(m *sign1) { m.Payload = nil }), receipt.ErrSignature},
		"long header map":    {resigned(func(m *sign1) { m.Protected = slices.Concat([]byte{0xb8, 3}, m.Protected[1:]) }), receipt.ErrMalformed},
		"another algorithm":  {withHeader(1, -7), receipt.ErrMalformed},
		"no algorithm":       {withHeader(1, nil), receipt.ErrMalformed},
		"further header":     {withHeader(99, 0), receipt.ErrMalformed},
		"short key":          {withHeader(4, key[:31]), receipt.ErrMalformed},
		"long key":           {withHeader(4, append(key[:], 0)), receipt.ErrMalformed},
		"no content type":    {withHeader(3, nil), receipt.ErrForeign},
		"later version":      {withHeader(3, "application/vnd.bailiff.receipt.v2+cbor"), receipt.ErrForeign},
		"an intent":          {must(receipt.Seal(receipttest.Key(receipt.RoleEnforcer), sampleRun().Action)), receipt.ErrForeign},
		"another signer":     {takeApart(t, sealed).signedBy(receipt.RoleExec), receipt.ErrSignature},
		"twin signature":     {twin.encoded(), receipt.ErrSignature},
	} {
		if _, signer, err := receipt.Open[receipt.Receipt](c.bytes); !errors.Is(err, c.want) || signer != (receipt.PublicKey{}) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	name := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, receipt.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	var err error
	if spent := allocated(func() { _, err = receipt.ReadFile(name) }); !errors.Is(err, receipt.ErrTooLarge) || spent > 1<<20 {
		t.Errorf("got %v after allocating %d bytes", err, spent)
	}
}

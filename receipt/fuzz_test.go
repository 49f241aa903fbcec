package receipt_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

// Whatever opens was signed by the one key that the fuzzer's seed has.
func FuzzEnvelope(f *testing.F) {
	sealed := sampleRun().Seal()
	f.Add(sealed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := receipt.Open[receipt.Receipt](data); err == nil && !bytes.Equal(data, sealed) {
			t.Error("an altered receipt opens")
		}
	})
}

// fuzzPayload signs each input, so that it reaches the decoder, and demands that what opens seals to the same bytes.
func fuzzPayload[T receipt.Document](f *testing.F, seeds ...[]byte) {
	key := receipttest.Key(receipt.RoleEnforcer)
	template := takeApart(f, must(receipt.Seal(key, *new(T))))
	for _, seed := range seeds {
		f.Add(takeApart(f, seed).Payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		m := template
		m.Payload = payload
		sealed := m.signedBy(receipt.RoleEnforcer)
		if document, _, err := receipt.Open[T](sealed); err == nil && !bytes.Equal(must(receipt.Seal(key, document)), sealed) {
			t.Errorf("a second encoding of %+v", document)
		}
	})
}

func FuzzReceipt(f *testing.F) { fuzzPayload[receipt.Receipt](f, sampleRun().Seal()) }

func FuzzStatement(f *testing.F) {
	run := sampleRun()
	run.Seal()
	var seeds [][]byte
	for _, testimony := range run.Testimonies {
		seeds = append(seeds, testimony.Statement)
	}
	fuzzPayload[receipt.Statement](f, seeds...)
}

// A receipt is valid only if its declaration parses to itself, so a flag that did not would spoil its run.
func settles[T comparable](t *testing.T, typed string, parse func(string) (T, error)) {
	if value, err := parse(typed); err == nil {
		if again, err := parse(fmt.Sprint(value)); err != nil || again != value {
			t.Errorf("%q gives %#v, and that gives %#v, %v", typed, value, again, err)
		}
	}
}

func FuzzDeclarationFlags(f *testing.F) {
	for _, seed := range []string{
		"./src/**/*.{c,h}/", `a\[b`, "/usr/bin/cc", "./tools/gen", "*.Example.com.:443", "[::ffff:1.2.3.4]:80", "A::0",
		"create:./out/app=sha256:" + receipt.Sum(nil).String(), "exec:cc", "connect:example.com",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		settles(t, typed, receipt.ParseGlob)
		settles(t, typed, receipt.ParseProgram)
		settles(t, typed, receipt.ParseHostRule)
		settles(t, typed, receipt.ParseExpectation)
	})
}

// The flag that a rejection offers must cover the path it was offered for.
func FuzzLiteralGlob(f *testing.F) {
	for _, seed := range []string{"a/b.c", ":new", `*?[a]{b,c}\`, "caf\xe9/*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		path := receipt.Path(name)
		if !path.Valid() || path == receipt.RootPath {
			return
		}
		if glob := receipt.LiteralGlob(path); !glob.Covers(path) || glob.Covers(path+"x") {
			t.Errorf("%q does not name exactly %q", glob, path)
		}
	})
}

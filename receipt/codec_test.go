package receipt_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
)

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestValueHasOneEncoding(t *testing.T) {
	type document struct {
		Number int            `cbor:"1,keyasint"`
		Name   string         `cbor:"2,keyasint,omitempty"`
		List   []int          `cbor:"3,keyasint,omitempty"`
		Digest receipt.Digest `cbor:"4,keyasint,omitzero"`
	}
	decode := func(spaced string) error {
		_, err := receipt.Decode[document](must(hex.DecodeString(strings.ReplaceAll(spaced, " ", ""))))
		return err
	}
	if err := decode("a4 0105 024161 038101 045820" + strings.Repeat("ab", 32)); err != nil {
		t.Fatal(err)
	}
	for name, spelling := range map[string]string{
		"long integer": "a1 011805", "long key": "a1 180105", "long map length": "b801 0105", "long string length": "a2 0105 02580161",
		"keys out of order": "a2 024161 0105", "repeated key": "a2 0105 0105", "unknown key": "a2 0105 0900", "missing key": "a0",
		"text string": "a2 0105 026161", "spelled-out default": "a2 0105 0240", "null": "a1 01f6", "float": "a1 01f94500",
		"tag": "a1 01c105", "bignum": "a1 01c24105", "overflow": "a1 011bffffffffffffffff",
		"indefinite map": "bf 0105 ff", "indefinite list": "a2 0105 039f01ff", "indefinite string": "a2 0105 025f4161ff",
		"bytes for a list": "a2 0105 034101", "trailing byte": "a1 0105 00", "short digest": "a2 0105 0441ab",
		"digest of zeros": "a2 0105 045820" + strings.Repeat("00", 32),
	} {
		if decode(spelling) == nil {
			t.Errorf("%s decodes", name)
		}
	}
}

func TestDecodingIsBounded(t *testing.T) {
	changes := func(header string, count int) []byte {
		return append([]byte("\xa1\x03"+header), make([]byte, count)...)
	}
	for name, payload := range map[string][]byte{
		"a list that claims 2^62 entries": changes("\x9b\x40\x00\x00\x00\x00\x00\x00\x00", 8),
		"a list that claims 4 million":    changes("\x9a\x00\x3d\x09\x00", 8),
		"one entry too many":              changes("\x9a\x00\x40\x00\x01", receipt.MaxEntries+1),
		"a string that claims 4 GB":       []byte("\xa1\x01\x5a\xff\xff\xff\xff"),
		"a million nested lists":          append([]byte("\xa1\x03"), bytes.Repeat([]byte{0x81}, 1<<20)...),
	} {
		var err error
		if spent := allocated(func() { _, err = receipt.Decode[receipt.TreeReport](payload) }); err == nil || spent > 1<<20 {
			t.Errorf("%s: got %v after allocating %d bytes", name, err, spent)
		}
	}
}

func TestSignedNonsenseIsMalformed(t *testing.T) {
	for name, spoil := range map[string]func(*receipt.Receipt){
		"no command":           func(r *receipt.Receipt) { r.Action.Command = nil },
		"unknown mode":         func(r *receipt.Receipt) { r.Action.Mode = "trusted" },
		"folder outside":       func(r *receipt.Receipt) { r.Action.Dir = "../x" },
		"unknown landing":      func(r *receipt.Receipt) { r.Landing = "" },
		"enforcer as a sensor": func(r *receipt.Receipt) { r.Action.Sensors = append(r.Action.Sensors, receipt.RoleEnforcer) },
		"repeated sensor":      func(r *receipt.Receipt) { r.Action.Sensors = append(r.Action.Sensors, receipt.RoleExec) },
		"repeated testimony":   func(r *receipt.Receipt) { r.Testimonies = append(r.Testimonies, r.Testimonies[0]) },
		"uninvited testimony":  func(r *receipt.Receipt) { r.Action.Sensors = r.Action.Sensors[1:] },
		"unknown set":          func(r *receipt.Receipt) { r.Action.Declaration.WriteSets = []receipt.Set{":all"} },
		"absolute pattern":     func(r *receipt.Receipt) { r.Action.Declaration.Write = receipt.Globs{"/etc"} },
		"second spelling":      func(r *receipt.Receipt) { r.Action.Declaration.Write = receipt.Globs{"./src"} },
		"upper-case host":      func(r *receipt.Receipt) { r.Action.Declaration.Net = []receipt.HostRule{"Example.com"} },
		"unknown expectation": func(r *receipt.Receipt) {
			r.Action.Declaration.Expect = []receipt.Expectation{{Kind: "wish", Target: "x"}}
		},
	} {
		run := sampleRun()
		run.Seal()
		spoil(&run.Receipt)
		if _, _, err := receipt.Open[receipt.Receipt](run.Reseal()); !errors.Is(err, receipt.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestStatementMustBeCoherent(t *testing.T) {
	events := func(list ...receipt.Event) receipt.Statement {
		return receipt.Statement{Method: receipt.RoleInotify, Events: &receipt.EventReport{Events: list}}
	}
	change := func(c receipt.Change) receipt.Statement {
		c.Path = "a"
		return receipt.Statement{Method: receipt.RoleTreeDiff, Tree: &receipt.TreeReport{Changes: []receipt.Change{c}}}
	}
	start := func(s receipt.Start) receipt.Statement {
		return receipt.Statement{Method: receipt.RoleExec, Exec: &receipt.ExecReport{Programs: make([]receipt.Program, 1), Starts: []receipt.Start{s}}}
	}
	// The statements are written as they go on the wire, past Seal's packing.
	open := func(s receipt.Statement) error {
		run := sampleRun()
		run.Seal()
		m := takeApart(t, run.Testimonies[0].Statement)
		m.Payload = must(receipt.Encode(s))
		_, _, err := receipt.Open[receipt.Statement](m.signedBy(receipt.RoleTreeDiff))
		return err
	}
	file := receipt.Entry{Type: receipt.File}
	for _, sound := range []receipt.Statement{
		events(receipt.Event{Path: "ab"}, receipt.Event{Shared: 1, Path: "c"}),
		change(receipt.Change{Status: receipt.Created, After: file}), start(receipt.Start{Parent: receipt.NoParent}),
	} {
		if err := open(sound); err != nil {
			t.Fatal(err)
		}
	}
	for name, statement := range map[string]receipt.Statement{
		"no report":           {Method: receipt.RoleInotify},
		"another's report":    {Method: receipt.RoleInotify, Tree: &receipt.TreeReport{}},
		"out of order":        events(receipt.Event{Path: "b"}, receipt.Event{Path: "a"}),
		"repeated":            events(receipt.Event{Path: "a"}, receipt.Event{Shared: 1}),
		"shares too little":   events(receipt.Event{Path: "ab"}, receipt.Event{Path: "ac"}),
		"shares too much":     events(receipt.Event{Path: "a"}, receipt.Event{Shared: 2, Path: "c"}),
		"negative share":      events(receipt.Event{Shared: -1, Path: "a"}),
		"leaves the root":     events(receipt.Event{Path: "a/../../b"}),
		"leaves it in pieces": events(receipt.Event{Path: "."}, receipt.Event{Shared: 1, Path: "./b"}),
		"absolute":            events(receipt.Event{Path: "/etc"}),
		"zero byte":           events(receipt.Event{Path: "a\x00"}),
		"created yet existed": change(receipt.Change{Status: receipt.Created, Before: file, After: file}),
		"gone yet untouched":  change(receipt.Change{Before: file}),
		"unknown class":       change(receipt.Change{Class: 200}),
		"unknown type":        change(receipt.Change{Status: receipt.Created, After: receipt.Entry{Type: 200}}),
		"too deep a source":   change(receipt.Change{SourceDepth: 1}),
		"its own parent":      start(receipt.Start{Parent: 0}),
		"missing program":     start(receipt.Start{Parent: receipt.NoParent, Program: 1}),
		"missing argument":    start(receipt.Start{Parent: receipt.NoParent, Args: []int{0}}),
	} {
		if err := open(statement); !errors.Is(err, receipt.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

package verifier_test

import (
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func TestProgramsAreHeldToExec(t *testing.T) {
	for name, c := range map[string]struct {
		program receipt.Program
		exec    receipt.Glob
		expect  string
		want    verifier.State
	}{
		"by name":                  {receipt.Program{Path: "/usr/bin/cc", Starts: 1}, "cc", "", verifier.Verified},
		"by its symlink's name":    {receipt.Program{Path: "/usr/bin/gcc-12", Invoked: "/usr/bin/cc", Starts: 1}, "cc", "", verifier.Verified},
		"by path in the root":      {receipt.Program{Path: "/src/project/out/t", Starts: 1}, "./out/*", "", verifier.Verified},
		"another":                  {receipt.Program{Path: "/usr/bin/id", Starts: 1}, "cc", "", verifier.Failed},
		"namesake in /tmp":         {receipt.Program{Path: "/tmp/cc", Starts: 1}, "cc", "", verifier.Failed},
		"namesake in a cache":      {receipt.Program{Path: "/usr/cache/cc", Starts: 1}, "cc", "", verifier.Failed},
		"namesake in a grant":      {receipt.Program{Path: "/usr/lent/cc", Starts: 1}, "cc", "", verifier.Failed},
		"its own symlink":          {receipt.Program{Path: "/usr/bin/id", Invoked: "/tmp/cc", Starts: 1}, "cc", "", verifier.Failed},
		"unconfirmed, any allowed": {receipt.Program{Path: "/usr/bin/cc", Unconfirmed: 1}, "", "", verifier.Verified},
		"unconfirmed, restricted":  {receipt.Program{Path: "/usr/bin/cc", Starts: 9, Unconfirmed: 1}, "cc", "", verifier.Incomplete},
		"unconfirmed, expected":    {receipt.Program{Path: "/usr/bin/cc", Unconfirmed: 1}, "", "cc", verifier.Incomplete},
		"unconfirmed, undeclared":  {receipt.Program{Path: "/usr/bin/id", Unconfirmed: 1}, "cc", "", verifier.Failed},
	} {
		run := receipttest.New("make")
		run.Action.Sandbox.Caches = []string{"/usr/cache"}
		run.Action.Grants.Mounts = []receipt.Mount{{Path: "/usr/lent", Access: receipt.MountCopyOnWrite}}
		run.Exec.Programs = append(run.Exec.Programs, c.program)
		if c.exec != "" {
			run.Action.Declaration.Exec = []receipt.Glob{c.exec}
		}
		if c.expect != "" {
			run.Action.Declaration.Expect = []receipt.Expectation{{Kind: receipt.EffectExec, Target: c.expect}}
		}
		if got := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()}).Verdict.State(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAHostOutsideTheDeclarationFails(t *testing.T) {
	run := receipttest.New("make").Connect("a.example").Connect("b.example")
	run.Action.Declaration.Net = run.Action.Declaration.Net[:1]
	reasons := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()}).Verdict.Reasons()
	if len(reasons) != 1 || reasons[0].Fix != "--net b.example:443" {
		t.Errorf("got %+v", reasons)
	}
}

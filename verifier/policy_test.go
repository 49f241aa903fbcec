package verifier_test

import (
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func TestReadersPolicy(t *testing.T) {
	const commands = "[project]\ntest = 'make  test'\n[tool.fmt]\ncommand = ['gofmt', '-w', '.']\nwrite = ['src']\nmount = ['~/data']\n"
	format, test := []string{"gofmt", "-w", "."}, []string{"make", "test"}
	writes := func(glob receipt.Glob) func(*receipt.Action) {
		return func(a *receipt.Action) { a.Declaration.Write = receipt.Globs{glob} }
	}
	mounts := func(access receipt.MountAccess) func(*receipt.Action) {
		return func(a *receipt.Action) { a.Grants.Mounts = []receipt.Mount{{Path: "/home/u/data", Access: access}} }
	}
	for name, c := range map[string]struct {
		policy  string
		command []string
		change  func(*receipt.Action)
		passes  bool
	}{
		"a policy with no commands allows any": {"", []string{"x"}, nil, true},
		"but only the default terms":           {"", []string{"x"}, writes("src"), false},
		"project command as words":             {commands, test, nil, true},
		"project command through a shell":      {commands, []string{"sh", "-c", "make  test"}, nil, true},
		"a shell from the tree":                {commands, []string{"./sh", "-c", "make  test"}, nil, false},
		"another command":                      {commands, []string{"true"}, nil, false},
		"another folder":                       {commands, test, func(a *receipt.Action) { a.Dir = "sub" }, false},
		"within a tool's writes":               {commands, format, writes("src/a.go"), true},
		"beyond a tool's writes":               {commands, format, writes("**"), false},
		"a tool's writes for another command":  {commands, test, writes("src"), false},
		"a tool's name on another command":     {commands, test, func(a *receipt.Action) { a.Tool = "fmt" }, false},
		"granted mount":                        {commands, format, mounts(receipt.MountReadOnly), true},
		"wider mount":                          {commands, format, mounts(receipt.MountReadWrite), false},
		"secret":                               {commands, test, func(a *receipt.Action) { a.Grants.Secrets = []string{"TOKEN"} }, false},
		"missing limit":                        {"[project]\ntimeout = 5", test, nil, false},
	} {
		p, err := policy.Parse("policy", c.policy)
		if err != nil {
			t.Fatal(err)
		}
		run := receipttest.New(c.command...)
		if c.change != nil {
			c.change(&run.Action)
		}
		report := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()})
		report.RequirePolicy(p, "/home/u")
		reasons := report.Verdict.Reasons()
		if (report.Verdict.State() == verifier.Verified) != c.passes || (!c.passes && reasons[0].Code != verifier.CodeExceedsPolicy) {
			t.Errorf("%s: %v %v", name, report.Verdict.State(), reasons)
		}
	}
}

func TestRequireSourceUnchanged(t *testing.T) {
	same, changed, unseen := receipttest.New("make"), receipttest.New("make").Create("gen.c", receipt.ClassSource, "x"), receipttest.New("make")
	changed.Tree.After = receipt.Sum([]byte("another tree"))
	unseen.Action.Sensors = []receipt.Role{receipt.RoleInotify}
	for want, run := range map[verifier.State]*receipttest.Run{verifier.Verified: same, verifier.Failed: changed, verifier.Incomplete: unseen} {
		report := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()})
		if report.RequireSourceUnchanged(); report.Verdict.State() != want {
			t.Errorf("got %v, want %v", report.Verdict.State(), want)
		}
	}
}

package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func TestProjectPolicyHasItsCommandsAndNeedsNoTrust(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"||":                         {},
		"make|make check|make clean": {"Makefile": "\ufeffall check: x\r\n\techo\r\nclean:\r\n\trm x\r\n", "configure": ""},
		"mvn -B compile|mvn -B test|mvn -B clean": {"pom.xml": ""},
	} {
		root := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		build, err := Detect(root)
		if err != nil {
			t.Fatal(err)
		}
		p, err := policy.Parse("draft", Project(build))
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Project.Build + "|" + p.Project.Test + "|" + p.Project.Clean; got != want || len(p.Widenings()) > 0 {
			t.Errorf("got %s and %v, want %s", got, p.Widenings(), want)
		}
	}
}

// regrade grades a run under the tool drafted from it, as that reads back from TOML.
func regrade(t *testing.T, run *receipttest.Run) policy.Tool {
	t.Helper()
	tool, err := Tightest(verifier.Verify(run.Seal(), verifier.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.Parse("draft", Tool("t", "comment", tool))
	if err != nil {
		t.Fatal(err)
	}
	terms, err := p.Compile(p.Tools["t"].Settings, policy.Base{})
	run.Action.Declaration = terms.Declaration
	if report := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()}); err != nil || report.Verdict.State() != verifier.Verified {
		t.Errorf("under %+v: %v %v %v", tool, err, report.Verdict.Reasons(), report.Verdict.Gaps())
	}
	return p.Tools["t"]
}

func TestTightestAllowsTheRunAndLittleElse(t *testing.T) {
	tool := regrade(t, receipttest.New("make").Read("main.c").Read("odd\xff*\n\x1b\".c").Modify("gen.c", receipt.ClassSource, "x").
		Create(".git/hooks/pre-push", receipt.ClassGit, "x").Create(".git/objects/ab", receipt.ClassGit, "x").Start(receipt.NoParent, "make"))
	if !tool.Only || !slices.Equal(tool.Write, []string{":git", ".git/hooks/pre-push", "gen.c"}) || len(tool.Read) != 3 || !slices.Equal(tool.Exec, []string{"/usr/bin/make"}) {
		t.Errorf("got %+v", tool)
	}
}

func TestLongListsAreGivenByFolderOrSet(t *testing.T) {
	run := receipttest.New("make")
	for i := range 10 * readableLength {
		run.Read(receipt.Path(fmt.Sprintf("src/%d/%d.c", i%2, i))).Create(receipt.Path(fmt.Sprint(i, ".o")), receipt.ClassOutput, "x")
	}
	if tool := regrade(t, run); !slices.Equal(tool.Write, []string{":outputs"}) || !slices.Equal(tool.Read, []string{"bailiff.toml", "src/0", "src/1"}) {
		t.Errorf("got %+v", tool)
	}
}

//go:build interop

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

func TestWorkflowInTheDocsPassesActionlint(t *testing.T) {
	// Named by its path, the action is held to its action.yml too.
	workflow := strings.Replace(blocks(t, "docs/ci.md", "yaml")[0], "bailiff/bailiff/.github/actions/bailiff@main", "./.github/actions/bailiff", 1)
	p := rig.NewProject(t, map[string]string{".github/workflows/build.yml": workflow})
	p.Must(os.CopyFS(filepath.Join(p.Root, ".github/actions"), os.DirFS("../.github/actions")))
	p.Commit()
	if done := p.Exec("actionlint"); done.Status != 0 {
		t.Error(done.Stdout, done.Stderr)
	}
}

// TestInJavaScript makes evidence in one folder, and hands it to the tests in harness/interop.
func TestInJavaScript(t *testing.T) {
	p := rig.NewProject(t, helloProject)
	p.Commit()
	p.Must(os.CopyFS(filepath.Join(p.Base, "scene"), os.DirFS("interop/scene")))
	flood := receipttest.Build(50_000).Modify("src/lib42/part7/zz.c", receipt.ClassSource, "x")
	p.Write(map[string]string{"../flood.receipt": string(flood.Seal()), "../anchors": receipttest.AnchorsFile()})
	if done := p.Exec("sh", "-ex", "../scene/play.sh"); done.Status != 0 {
		t.Fatal(done.Stderr)
	}
	node := exec.Command("node", "--test", "--test-reporter=spec", "--test-concurrency=1", "cose.test.js", "pages.test.js")
	node.Dir, node.Env = "interop", append(os.Environ(), "EVIDENCE="+p.Base)
	out, err := node.CombinedOutput()
	if t.Logf("\n%s", out); err != nil {
		t.Error(err)
	}
}

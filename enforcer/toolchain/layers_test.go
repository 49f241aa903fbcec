package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// keep ends a run that wrote files in ~/.cache, and returns any error.
func keep(t *testing.T, plan *Plan, files ...string) error {
	uppers := t.TempDir()
	write(t, filepath.Join(uppers, plan.Caches[0].Name), files...)
	return plan.Keep(uppers)
}

func TestParallelRunsAllAddAndEndAsOneLayer(t *testing.T) {
	m := newMachine(t)
	var group sync.WaitGroup
	for i := range 16 {
		plan := m.prepare()
		group.Go(func() {
			if err := keep(t, plan, fmt.Sprint("tool/", i), "x", "tool/shared", "x"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	lower := m.prepare().Caches[0].Lower
	if len(lower) != 1 || len(namesIn(lower[0]+"/tool")) != 17 {
		t.Errorf("layers %q", lower)
	}
}

func TestLayerInUseDoesNotChange(t *testing.T) {
	m := newMachine(t)
	if err := keep(t, m.prepare(), "f", "old"); err != nil {
		t.Fatal(err)
	}
	running := m.prepare()
	for i := range 2 * maxLayers {
		if err := keep(t, m.prepare(), "f", fmt.Sprint(i)); err != nil {
			t.Fatal(err)
		}
	}
	lower := m.prepare().Caches[0].Lower
	if len(lower) != 2 || readFile(lower[0]+"/f") != fmt.Sprint(2*maxLayers-1) || readFile(running.Caches[0].Lower[0]+"/f") != "old" {
		t.Errorf("layers %q", lower)
	}
}

func TestRunThatChangedNothingAddsNoLayer(t *testing.T) {
	m := newMachine(t, "project/go.mod", "")
	plan, uppers := m.prepare(), t.TempDir()
	if err := os.MkdirAll(filepath.Join(uppers, plan.Caches[0].Name, "go-build"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := plan.Keep(uppers); err != nil || len(namesIn(m.Layers)) > 0 {
		t.Errorf("got %v and layers %q", err, namesIn(m.Layers))
	}
}

func TestMergeKeepsWhatTheOverlayShowed(t *testing.T) {
	folder := t.TempDir()
	write(t, folder,
		"lower/merged/old", "", "lower/remade/old", "", "lower/was-folder/old", "", "lower/was-link", "-> ../outside", "outside/untouched", "",
		"upper/merged/new", "", "upper/remade/new", "", "upper/was-folder", "file", "upper/was-link/new", "")
	if err := unix.Setxattr(folder+"/upper/remade", opaqueAttribute, []byte("y"), 0); err != nil {
		t.Fatal(err)
	}
	if err := mergeDown(folder+"/upper", folder+"/lower"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"lower/merged": 2, "lower/remade": 1, "lower/was-link": 1, "outside": 1, ".": 2} {
		if got := namesIn(filepath.Join(folder, name)); len(got) != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
	if readFile(folder+"/lower/was-folder") != "file" || !isOpaque(folder+"/lower/was-link") || !isOpaque(folder+"/lower/remade") {
		t.Error("a replaced entry no longer hides what it replaced")
	}
}

func TestPruneSparesWhatIsFreshOrInUse(t *testing.T) {
	m := newMachine(t)
	folder, errFolder := state.OpenAt(m.State)
	project, errProject := folder.Project(m.Root)
	m.Layers = project.Path(LayersName)
	if err := errors.Join(errFolder, errProject, keep(t, m.prepare(), "f", "x")); err != nil {
		t.Fatal(err)
	}
	prunes := func(want int, idle time.Duration) {
		t.Helper()
		if roots, err := Prune(folder, idle, false); err != nil || len(roots) != want || len(namesIn(m.Layers)) != 1-want {
			t.Fatalf("got %q, %v, leaving %q", roots, err, namesIn(m.Layers))
		}
	}
	prunes(0, IdleAge)
	running := m.prepare()
	prunes(0, 0)
	if err := errors.Join(running.Close(), os.RemoveAll(m.Root)); err != nil {
		t.Fatal(err)
	}
	prunes(1, IdleAge)
}

func TestCacheWithASecretIsNotKept(t *testing.T) {
	m := newMachine(t)
	m.Secrets = receipt.NewSecrets("canary-1")
	for _, file := range [][]string{{"canary-1", ""}, {"link", "-> canary-1"}, {"a/f", strings.Repeat("x", 256<<10+4) + "canary-1"}} {
		if err := keep(t, m.prepare(), file...); err != nil || len(namesIn(m.Layers)) > 0 {
			t.Errorf("%s: got %v and layers %q", file[0], err, namesIn(m.Layers))
		}
	}
	if err := keep(t, m.prepare(), "f", "canary-2"); err != nil || len(namesIn(m.Layers)) != 1 {
		t.Errorf("a clean cache was lost: %v", err)
	}
}

package work

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
)

var (
	seed      = flag.Uint64("seed", 1, "seed of the first random case")
	sequences = flag.Int("sequences", 40, "random sequences of file operations")
	kills     = flag.Int("kills", 24, "kills at random moments")
	inARow    = flag.Int("in-a-row", 25, "runs, one after another")
)

// The test binary is also the command that performs random operations.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == performVerb {
		perform(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// anything allows every change but those to protected paths.
var anything = []string{"--write", ":source"}

// chosenBefore separates the times that a test sets from those that the clock gives.
var chosenBefore = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// picture describes each entry of a tree in one line.
type picture map[string]string

// look describes type, mode, content, hard links and, for a file, any time that was set on purpose.
func look(t testing.TB, root string) picture {
	t.Helper()
	entries, firstName := picture{}, map[uint64]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, line := path[len(root):], info.Mode().String()
		switch {
		case info.IsDir():
			entries[name] = line
			return nil
		case info.Mode().IsRegular():
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			line += fmt.Sprintf(" %d %.8s", len(content), receipt.Sum(content))
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(path)
			line += " -> " + target
		}
		if info.ModTime().Before(chosenBefore) {
			line += fmt.Sprint(" at ", info.ModTime().UnixNano())
		}
		if inode := info.Sys().(*syscall.Stat_t).Ino; firstName[inode] != "" {
			line += " = " + firstName[inode]
		} else {
			firstName[inode] = name
		}
		entries[name] = line
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func (want picture) differences(got picture) string {
	var lines []string
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if want[name] != got[name] && len(lines) < 12 {
			lines = append(lines, fmt.Sprintf("  %q: want %q, got %q", name, want[name], got[name]))
		}
	}
	return strings.Join(lines, "\n")
}

func (want picture) check(t testing.TB, root, when string) {
	t.Helper()
	if differences := want.differences(look(t, root)); differences != "" {
		t.Fatalf("%s:\n%s", when, differences)
	}
}

// must runs a program in the project and returns what it printed.
func must(t testing.TB, p *rig.Project, program string, args ...string) string {
	t.Helper()
	done := p.Exec(program, args...)
	if done.Status != 0 {
		t.Fatalf("%s %q: status %d\n%s", program, args, done.Status, done.Stderr)
	}
	return done.Stdout
}

func runArgs(script string, flags ...string) []string {
	return slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", script})
}

// bareResult returns what script leaves in a copy of the project's root.
func bareResult(t testing.TB, p *rig.Project, script string) picture {
	t.Helper()
	twin := filepath.Join(p.Base, "twin")
	defer os.RemoveAll(twin)
	must(t, p, "sh", "-ec", `cp -a . "$0"; cd "$0"; `+script, twin)
	return look(t, twin)
}

type listed struct{ ID, Verdict, Conduct, Changes, Holds string }

// list returns the newest runs, after the recovery that any command begins with.
func list(t testing.TB, p *rig.Project, flags ...string) (runs []listed) {
	t.Helper()
	for line := range strings.Lines(must(t, p, "bailiff", append([]string{"list", "--json"}, flags...)...)) {
		var run listed
		p.Must(json.Unmarshal([]byte(line), &run))
		runs = append(runs, run)
	}
	return runs
}

// moveState gives the project a state folder beneath folder.
func moveState(t testing.TB, p *rig.Project, folder string) {
	t.Helper()
	state, err := os.MkdirTemp(folder, "bailiff-state-")
	p.Must(err)
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+rwx "$0"; rm -rf "$0"`, state).Run() })
	p.State, p.Env = state, append(p.Env, "BAILIFF_STATE_DIR="+state)
}

// onBothLayouts runs test with the state folder beside the root, and on another file system.
func onBothLayouts(t *testing.T, files map[string]string, test func(*testing.T, *rig.Project)) {
	t.Run("one file system", func(t *testing.T) { test(t, rig.NewProject(t, files)) })
	t.Run("two file systems", func(t *testing.T) {
		p := rig.NewProject(t, files)
		moveState(t, p, "/dev/shm")
		test(t, p)
	})
}

// checkNothingStrays fails if a process, a mount or a staging folder of the project outlives its runs.
func checkNothingStrays(t testing.TB, p *rig.Project) {
	t.Helper()
	awaitNoProcess(t, p)
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), p.Base) {
		t.Fatalf("a mount is left:\n%s", mounts)
	}
	if staged, _ := os.ReadDir(filepath.Join(p.State, "staging")); len(staged) > 0 {
		t.Fatalf("%s is left in staging", staged[0].Name())
	}
}

func awaitNoProcess(t testing.TB, p *rig.Project) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		stray := strayProcess(p)
		if stray == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("a process is left: %q", stray)
		}
	}
}

// strayProcess knows a sensor by its key file, and any other process by its working folder.
func strayProcess(p *rig.Project) string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		arguments, _ := os.ReadFile(process + "/cmdline")
		if folder, _ := os.Readlink(process + "/cwd"); strings.HasPrefix(folder, p.Base) || strings.Contains(string(arguments), p.State) {
			return process + " " + string(arguments)
		}
	}
	return ""
}

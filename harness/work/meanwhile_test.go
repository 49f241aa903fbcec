package work

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/harness/rig"
)

// runAround runs script in the sandbox, then meanwhile outside it, and only then lets the run end.
func runAround(t *testing.T, p *rig.Project, script, meanwhile string, flags ...string) (status int, stderr string) {
	t.Helper()
	var messages strings.Builder
	cmd := p.Command("bailiff", runArgs(script+"; echo done; read line", flags...)...)
	cmd.Stderr = &messages
	in, err := cmd.StdinPipe()
	p.Must(err)
	out, err := cmd.StdoutPipe()
	p.Must(err)
	p.Must(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	p.Must(err)
	must(t, p, "sh", "-ec", meanwhile)
	_, err = in.Write([]byte("\n"))
	p.Must(err)
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), messages.String()
}

func TestEditsMadeMeanwhileSurvive(t *testing.T) {
	files := map[string]string{".gitignore": "out\n", "src/a": "old", "src/b": "old", "out/o": "old"}
	for name, c := range map[string]struct {
		script, meanwhile string
		conflicts         bool
	}{
		"both edit":                    {"echo theirs > src/a", "echo mine > src/a", true},
		"edit keeps size and time":     {"echo theirs > src/a", "cp -p src/a ../t; printf new > src/a; touch -r ../t src/a", true},
		"both create":                  {"echo theirs > n", "echo mine > n", true},
		"run deletes an edited file":   {"rm src/a", "echo mine > src/a", true},
		"run deletes its folder":       {"rm -r src", "echo mine > src/a", true},
		"run edits a deleted file":     {"echo theirs > src/a", "rm src/a", true},
		"run edits in a moved folder":  {"echo theirs > src/a", "mv src lib", true},
		"folder becomes a symlink":     {"echo theirs > src/n", "mv src ../elsewhere; ln -s ../elsewhere src", true},
		"file for a folder in use":     {"rm -r src; echo theirs > src", "echo mine > src/c", true},
		"new file in a deleted folder": {"rm -r src", "echo mine > src/c", true},
		"both make the same edit":      {"echo same > src/a", "echo same > src/a", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := rig.NewProject(t, files)
			mine := bareResult(t, p, strings.ReplaceAll(c.meanwhile, "../elsewhere;", "../twins;"))
			status, stderr := runAround(t, p, c.script, c.meanwhile, anything...)
			if (status == 121) != c.conflicts {
				t.Errorf("status %d\n%s", status, stderr)
			}
			mine.check(t, p.Root, "after the run")
			if elsewhere := filepath.Join(p.Base, "elsewhere"); strings.Contains(c.meanwhile, "elsewhere") {
				look(t, filepath.Join(p.Base, "twins")).check(t, elsewhere, "beyond the symlink")
			}
			if !c.conflicts {
				return
			}
			if done := p.Exec("bailiff", "apply", "last"); done.Status != 1 || !strings.Contains(done.Stderr, "--force") {
				t.Fatalf("apply: status %d\n%s", done.Status, done.Stderr)
			}
			must(t, p, "bailiff", "apply", "last", "--force")
			must(t, p, "bailiff", "undo", "last")
			mine.check(t, p.Root, "after a forced apply was undone")
		})
	}
}

func TestNothingLandsInAFolderThatTookTheRootsPlace(t *testing.T) {
	p := rig.NewProject(t, nil)
	if status, stderr := runAround(t, p, "echo theirs > n", `mv "$PWD" "$PWD.old"; mkdir "$PWD"`); status != 121 || p.Read("n") != "" {
		t.Fatalf("status %d\n%s", status, stderr)
	}
}

func TestApplyAfterTheTreeMovedOn(t *testing.T) {
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n", "a": "old", "out/o": "old"})
	must(t, p, "bailiff", runArgs("touch -d @1 a; echo new > out/o", append(anything, "--no-land")...)...)
	must(t, p, "sh", "-ec", "echo mine > a; mv out ../elsewhere; ln -s ../elsewhere out")
	if done := p.Exec("bailiff", "apply", "last"); done.Status != 1 || p.Read("out/o") != "old" {
		t.Fatalf("apply through a symlink: status %d\n%s", done.Status, done.Stderr)
	}
	must(t, p, "rm", "out")
	must(t, p, "bailiff", "apply", "last")
	if p.Read("out/o") != "new\n" || p.Read("a") != "mine\n" || stat(p, "a").Mtim.Sec == 1 {
		t.Fatal("the output did not land, or the edited file was given the run's old time")
	}
}

func TestDeletedFolderKeepsAFileMadeSince(t *testing.T) {
	p := rig.NewProject(t, map[string]string{"src/a": "old", "src/sub/b": "old"})
	must(t, p, "bailiff", runArgs("rm -r src", append(anything, "--no-land")...)...)
	p.Write(map[string]string{"src/sub/c": "mine"})
	want := bareResult(t, p, "rm src/a src/sub/b")
	must(t, p, "bailiff", "apply", "last")
	want.check(t, p.Root, "applied")
}

// killMidway kills a run of busyScript after its first rename in the tree, and before its last.
func killMidway(t *testing.T, p *rig.Project) {
	t.Helper()
	for range 50 {
		cmd := p.Command("bailiff", runArgs(busyScript, anything...)...)
		p.Must(cmd.Start())
		for deadline := time.Now().Add(time.Minute); !strings.Contains(p.Read("edited/0"), "new") && time.Now().Before(deadline); {
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		awaitNoProcess(t, p)
		if p.Read("thinned/94") != "" {
			return
		}
		must(t, p, "bailiff", "undo", "last")
	}
	t.Fatal("no kill fell inside a landing")
}

func TestRecoveryKeepsEditsMadeAfterTheKill(t *testing.T) {
	onBothLayouts(t, busyProject(), func(t *testing.T, p *rig.Project) {
		const edit = "echo mine > thinned/94"
		mine := bareResult(t, p, edit)
		killMidway(t, p)
		must(t, p, "sh", "-c", edit)
		if done := p.Exec("bailiff", "list"); !strings.Contains(done.Stderr, "thinned/94 changed meanwhile") {
			t.Fatalf("recovery said %q", done.Stderr)
		}
		mine.check(t, p.Root, "after recovery")
		if run := list(t, p)[0]; run.Holds != "changes" {
			t.Fatalf("the run's own changes are lost: %+v", run)
		}
	})
}

func TestRecoveryKeepsEditsOnBothSidesOfTheKill(t *testing.T) {
	p := rig.NewProject(t, busyProject())
	const edit = "echo mine | tee thinned/94 > edited/0"
	mine := bareResult(t, p, edit)
	killMidway(t, p)
	must(t, p, "sh", "-c", edit)
	list(t, p)
	mine.check(t, p.Root, "after recovery")
	must(t, p, "bailiff", "apply", "--force", "last")
	if p.Read("edited/0") != "mine\n" || p.Read("new1") != "1\n" {
		t.Fatal("apply did not land the rest")
	}
}

func TestKilledCommandsChangesCanBeApplied(t *testing.T) {
	p := rig.NewProject(t, map[string]string{"a": "old", "b": "old", "dir/c": "old"})
	const script = "echo new > a; rm -r dir; mkdir made; echo new > made/d"
	old, landed := look(t, p.Root), bareResult(t, p, script)
	cmd := p.Command("bailiff", runArgs(script+"; echo done; sleep 60")...)
	out, err := cmd.StdoutPipe()
	p.Must(err)
	p.Must(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	p.Must(err)
	if run := list(t, p)[0]; run.Changes != "running" {
		t.Errorf("while it runs, it is listed as %+v", run)
	}
	p.Must(cmd.Process.Kill())
	_ = cmd.Wait()
	awaitNoProcess(t, p)
	if shown := must(t, p, "bailiff", "show"); !strings.Contains(shown, "AMBIGUOUS_OUTCOME") || !strings.Contains(shown, "+new") {
		t.Fatalf("show printed\n%s", shown)
	}
	old.check(t, p.Root, "after the kill")
	must(t, p, "bailiff", "apply", "last")
	landed.check(t, p.Root, "applied")
	must(t, p, "bailiff", "undo", "last")
	old.check(t, p.Root, "undone")
	p.Must(os.WriteFile(filepath.Join(p.Root, "a"), []byte("mine"), 0o644))
	if done := p.Exec("bailiff", "apply", "last"); done.Status != 1 || p.Read("a") != "mine" {
		t.Fatalf("apply over an edit: status %d\n%s", done.Status, done.Stderr)
	}
}

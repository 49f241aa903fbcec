package project

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt/policy"
)

// prepared returns a folder in which script has run.
func prepared(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "git() { command git -c user.name=t -c user.email=t@example.invalid \"$@\"; }\n"+script)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return cmd.Dir
}

func TestRootIsTheNearestMarkerBelowHome(t *testing.T) {
	base := prepared(t, "mkdir -p .git plain/sub repo/.git repo/a/b repo/own/c; touch repo/own/bailiff.toml")
	t.Setenv("HOME", base)
	for dir, want := range map[string]string{"plain/sub": "plain/sub .", "repo/a/b": "repo a/b", "repo/own/c": "repo/own c"} {
		p, err := Locate(Options{Dir: base + "/" + dir})
		if err != nil || p.Root+" "+string(p.Dir) != base+"/"+want {
			t.Errorf("%s: got %+v, %v", dir, p, err)
		}
	}
}

func TestOutsideGitFolderMustPointBack(t *testing.T) {
	base := prepared(t, `git init -q main; git -C main commit -qm x --allow-empty; git -C main worktree add -q ../linked
		mkdir forged copied; echo "gitdir: ../main/.git" > forged/.git; cp linked/.git copied`)
	for dir, want := range map[string]string{"main": "", "linked": base + "/main/.git", "forged": "", "copied": ""} {
		p, err := Locate(Options{Dir: base + "/" + dir})
		if err != nil || p.GitFolder != want || (p.GitNote != "") != (dir == "forged" || dir == "copied") {
			t.Errorf("%s: got %+v, %v", dir, p, err)
		}
	}
}

func TestTrustIsForOneTextInOneRoot(t *testing.T) {
	base := prepared(t, `mkdir a b; printf '[project]\nwrite = ["src"]\n' | tee a/bailiff.toml > b/bailiff.toml`)
	refused := func(root string) bool {
		_, err := Open(Options{Root: base + root, State: base + "/state"})
		return errors.As(err, new(*UntrustedError))
	}
	p, err := OpenUntrusted(Options{Root: base + "/a", State: base + "/state"})
	if err != nil || !refused("/a") || p.Trust() != nil || refused("/a") || !refused("/b") {
		t.Fatalf("trust did not follow the root: %v", err)
	}
	if err := os.WriteFile(p.Policy.File, []byte("[project]\nwrite = ['**']"), 0o644); err != nil || !refused("/a") {
		t.Errorf("an edited policy stayed trusted: %v", err)
	}
}

func TestFlagsTightenAPassportAndNeverWidenIt(t *testing.T) {
	p, err := OpenUntrusted(Options{Root: prepared(t, `printf '[tool.t]\ncommand = ["make"]\nread = ["src"]\ntimeout = 60\n' > bailiff.toml`)})
	if err != nil {
		t.Fatal(err)
	}
	for _, wider := range []policy.Settings{
		{Write: []string{"x"}}, {Read: []string{"doc"}}, {Timeout: "2m"}, {Net: []string{"a.example"}}, {Env: []string{"A=b"}},
		{Mount: []string{"/opt"}}, {Scratch: []string{"src"}}, {Expect: []string{"modify:src/a"}},
	} {
		if _, err := p.Resolve(Request{Tool: "t", Settings: wider}); err == nil || !strings.Contains(err.Error(), "widen") {
			t.Errorf("%+v: got %v", wider, err)
		}
	}
	plan, err := p.Resolve(Request{Tool: "t", Settings: policy.Settings{Read: []string{"src/a"}, Timeout: "1s"}})
	if err != nil || !slices.Equal(plan.Command, []string{"make"}) || plan.Limits.Timeout.Seconds() != 1 {
		t.Errorf("got %+v, %v", plan, err)
	}
}

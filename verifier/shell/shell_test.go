package shell

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// proven lists the steps that exit status 0 proves, up to the first opaque one.
func proven(steps []Step) []string {
	var list []string
	for _, step := range steps {
		if step.Argv == nil {
			break
		}
		if step.Doubt == "" {
			list = append(list, strings.Join(step.Argv, " "))
		}
	}
	return list
}

func TestWhatStatusZeroProves(t *testing.T) {
	for script, want := range map[string]string{
		`a && b`:                            "a,b",
		`a; b`:                              "b",
		`a || true`:                         "",
		`true || a`:                         "",
		`a | tail`:                          "tail",
		`a &`:                               "",
		`a && b &`:                          "",
		`a & wait`:                          "wait",
		`! a`:                               "",
		`(a && b) && { c; d; }`:             "a,b,d",
		`set -o pipefail; a | tail`:         "a,tail",
		`set -e; a; b && c; d`:              "a,d",
		`set -e; set +e; a; b`:              "true,b",
		`set -e; { a; b; } && c`:            "b,c",
		`x && set -e; a; b`:                 "",
		`set -n; a`:                         "",
		`a || exit 1; b`:                    "a,b",
		`a || { echo no; exit 2; }; b`:      "a,b",
		`a || exit 0; b`:                    "",
		`a || exit 256; b`:                  "",
		`a || { echo no; exit; }; b`:        "",
		`(a || exit 1); b`:                  "b",
		`a; exit $?`:                        "a",
		`exit 0; a`:                         "",
		`exec a; b`:                         "a",
		`trap 'exit 0' EXIT; a`:             "",
		`a() { true; }; a`:                  "",
		`if x; then a; fi`:                  "",
		`echo $(a)`:                         "",
		`"$tool" test`:                      "",
		`time env X=1 timeout -k 1 5 a "b"`: "a b",
		`m\ake -j$(nproc) 'x y'`:            "make -j2 x y",
		`sh -ec 'a; b' && c`:                "a,b,c",
		`sh -c 'a &' && c`:                  "c",
		`bash -n -c a`:                      "bash -n -c a",
		"# a\n":                             "",
	} {
		steps, err := Read([]string{"bash", "-c", script}, "/p")
		if got := strings.Join(proven(steps), ","); err != nil || got != want {
			t.Errorf("%s proves %q (%v), want %q", script, got, err, want)
		}
	}
}

func TestFolderEnvironmentAndRedirection(t *testing.T) {
	for script, want := range map[string]Step{
		`cd sub && a`:            {Dir: "/p/sub"},
		`cd sub; a`:              {},
		`cd /p; a 2>&1`:          {Dir: "/p"},
		`(cd sub && b) && a`:     {Dir: "/p"},
		`cd "$X" && a`:           {},
		`export X=1; Y=2 a >log`: {Dir: "/p", Env: []string{"X=1", "Y=2"}, Writes: []string{"log"}},
	} {
		steps, _ := Read([]string{"bash", "-c", script}, "/p")
		if got := steps[len(steps)-1]; got.Dir != want.Dir || !slices.Equal(got.Writes, want.Writes) || !slices.Equal(got.Env, want.Env) {
			t.Errorf("%s: got %+v, want %+v", script, got, want)
		}
	}
}

func TestUnreadableScripts(t *testing.T) {
	for _, script := range []string{"make (", "make\r\n", "make &> log", strings.Repeat("( ", 999) + "a" + strings.Repeat(" )", 999)} {
		if steps, err := Read([]string{"sh", "-c", script}, "/p"); err == nil {
			t.Errorf("%.20q was read as %v", script, proven(steps))
		}
	}
}

// TestAgainstRealShells runs random scripts: after status 0, each proven step must have run and passed.
func TestAgainstRealShells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := 0
		var generate func(depth int) string
		generate = func(depth int) string {
			forms := []string{"pass", "pass", "fail", "set -e", "set +e", "set -o pipefail", "exit", "exit 1",
				"% && %", "% || %", "{ %; %; }", "{ %; %; %; }", "( %; % )", "{ %; } | { %; }", "{ ! { %; }; }", "{ % & }", "{ % || exit 1; }"}
			if depth == 0 {
				forms = forms[:8]
			}
			form := rapid.SampledFrom(forms).Draw(t, "form")
			if count++; form == "pass" || form == "fail" {
				return fmt.Sprint(form, " ", count)
			}
			for strings.Contains(form, "%") {
				form = strings.Replace(form, "%", generate(depth-1), 1)
			}
			return form
		}
		shell := rapid.SampledFrom([]string{"sh", "bash"}).Draw(t, "shell")
		script := rapid.SampledFrom([]string{"", "set -e; "}).Draw(t, "options") + generate(2) + "; " + generate(2)
		steps, err := Read([]string{shell, "-c", script}, "/")
		if err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(shell, "-c", `exec 3>&1; pass() { echo "pass $1." >&3; }; fail() { return 1; }; `+script).Output()
		for _, step := range proven(steps) {
			if err == nil && step != "true" && step != "set -o pipefail" && !strings.Contains(string(out), step+".") {
				t.Fatalf("%s -c %q exits 0 without %q", shell, script, step)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("set -e; cd a && X=1 make -j$(nproc) 2>&1 | tail || { echo; exit 1; } <<E\n$(b)\nE")
	f.Fuzz(func(t *testing.T, script string) {
		steps, _ := Read([]string{"bash", "-c", "{ " + script + "\n} &"}, "/p")
		if _, err := parse(script, false); err == nil && len(proven(steps)) > 0 && !strings.Contains(script, "<<") {
			t.Fatalf("%q is proven in the background", proven(steps))
		}
	})
}

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

type files = map[string]string

const cMain = "int main(void) { return 42 - 42; }\n"

// kinds holds a project of each probed kind. Its test passes while the file edited says "42 - 42".
var kinds = map[string]struct {
	edited string
	files  files
}{
	"make": {"main.c", files{"main.c": cMain, "Makefile": "app: main.c\n\tcc -o app main.c\ncheck: app\n\t./app\n"}},
	"cmake": {"main.c", files{
		"main.c":         cMain,
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app main.c)\nenable_testing()\nadd_test(NAME app COMMAND app)\n",
	}},
	"cargo": {"src/lib.rs", files{
		"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
		"src/lib.rs": "pub fn zero() -> i32 { 42 - 42 }\n#[test]\nfn is_zero() { assert_eq!(zero(), 0); }\n",
	}},
	"go": {"app.go", files{
		"go.mod": "module app\ngo 1.22\n", "app.go": "package app\nfunc Zero() int { return 42 - 42 }\n",
		"app_test.go": "package app\nimport \"testing\"\nfunc TestZero(t *testing.T) { if Zero() != 0 { t.Fail() } }\n",
	}},
	"npm": {"index.js", files{
		"package.json": `{"scripts": {"build": "node --check index.js", "test": "node index.js"}}`, "index.js": "process.exit(42 - 42)\n",
	}},
	"python3": {"app/__init__.py", files{
		"pyproject.toml": "[project]\nname = \"app\"\n", "app/__init__.py": "ZERO = 42 - 42\n",
		"tests/test_app.py": "import unittest, app\nclass T(unittest.TestCase):\n    def test_zero(self): self.assertEqual(app.ZERO, 0)\n",
	}},
}

func endTurn(t *testing.T, p *rig.Project, flags ...string) (ended turns.EndedJSON, log string) {
	t.Helper()
	done := p.Exec("bailiff", append([]string{"turn", "end", "--json"}, flags...)...)
	if err := json.Unmarshal([]byte(done.Stdout), &ended); err != nil {
		t.Fatalf("status %d: %s", done.Status, done.Stderr)
	}
	return ended, done.Stdout + done.Stderr
}

// lendToolchains points a project, whose home is empty, at this user's toolchains and Go cache.
func lendToolchains(p *rig.Project) {
	home, _ := os.UserHomeDir()
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	p.Env = append(p.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "PYENV_ROOT": ".pyenv"} {
		if value, set := os.LookupEnv(name); set {
			p.Env = append(p.Env, name+"="+value)
		} else {
			p.Env = append(p.Env, name+"="+filepath.Join(home, folder))
		}
	}
}

func TestEachProbedKindReallyBuildsAndTests(t *testing.T) {
	for tool, kind := range kinds {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(tool); err != nil {
				t.Skipf("%s is not installed", tool)
			}
			p := rig.NewProject(t, kind.files)
			lendToolchains(p)
			p.Commit()
			for _, round := range []struct {
				sum  string
				want grade.State
			}{{"43 - 43", grade.Verified}, {"44 - 43", grade.Unverified}} {
				p.Exec("bailiff", "turn", "begin")
				p.Write(files{kind.edited: strings.Replace(kind.files[kind.edited], "42 - 42", round.sum, 1)})
				ended, log := endTurn(t, p)
				if ended.Verdict != round.want || ended.Runs != 2 || len(ended.Changed) != 1 {
					t.Fatalf("%s:\n%s", round.sum, log)
				}
				for _, c := range ended.Checks {
					if c.Origin != receipt.Probed || (c.Kind == receipt.CheckTest && c.Passed != (round.want == grade.Verified)) || !ended.Checks[0].Passed {
						t.Errorf("%s: %+v", round.sum, ended.Checks)
					}
				}
			}
		})
	}
}

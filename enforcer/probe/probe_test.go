package probe

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

type files = map[receipt.Path]string

func probeFiles(t *testing.T, root string, content files, declared policy.Project) receipt.ProjectCommands {
	t.Helper()
	for name, text := range content {
		file := filepath.Join(root, string(name))
		_ = os.MkdirAll(filepath.Dir(file), 0o755)
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	commands, err := Commands(root, slices.Sorted(maps.Keys(content)), &declared)
	if err != nil {
		t.Fatal(err)
	}
	return commands
}

func buildAndTest(commands receipt.ProjectCommands) string {
	lines := make([]string, 2)
	for i, kind := range receipt.CheckKinds()[:2] {
		if command := commands.Of(kind); command != nil {
			lines[i] = command.Line
		}
	}
	return strings.Join(lines, " / ")
}

func TestMakefiles(t *testing.T) {
	const app = "app: a.c\n\tcc -o app a.c\n"
	for makefile, want := range map[string]string{
		app + "test: app\n\t./app\n":                                                                 "make / make test",
		"\ufeffCC := cc\r\nall: app\r\n\r\ncheck:\r\n\t./app\r\n":                                    "make / make check",
		"help:\n\t@$(SPHINXBUILD) -M help . _build\n%: Makefile\n\t@$(SPHINXBUILD) -M $@ . _build\n": " / ",
		"default:\n\t@echo 'make app > builds it'\n" + app:                                           " / ",
		"all: help\nhelp:\n\t./show-help\n" + app:                                                    " / ",
		"default:\n\t@$(MAKE) help\n" + app:                                                          " / ",
		"t:\n\t@grep '##' $(MAKEFILE_LIST) | sort | awk '{print $$1}'\nbuild: app\n" + app:           "make build / ",
		app + ".DEFAULT_GOAL := help\nhelp:\n\t@echo hi\nall: app\n":                                 "make all / ",
		"define X\nfake: rule\nendef\nURL = http://x\nhelp:\n\t@echo hi\n":                           " / ",
		"deps:\n\tgo mod download\n" + app:                                                           " / ",
		".PHONY: tools\ntools: deps\ndeps:\n\t./fetch\nbuild: app\n" + app:                           "make build / ",
		".PHONY: everything\neverything: app\n" + app:                                                "make / ",
		"help:\n\t@echo hi\nbuild:\n\tmkdir -p build\n":                                              " / ",
		"clean:\n\trm -f app\n" + app:                                                                " / ",
		"include rules.mk\n" + app:                                                                   " / ",
		"OBJ = $(SRC:.c=.o)\n$(BIN): $(OBJ:a=b)\n\t$(CC) -o $@ $^\n":                                 "make / ",
		"out:\n\techo x > out\ntest:\n\t@echo no tests yet\n":                                        "make / ",
		app + "test: test.c\n\tcc -o $@ $<\n":                                                        "make / ",
		app + "tests:\n\t./app\n":                                                                    "make / make --eval=.PHONY:tests tests",
		app + ".PHONY: tests\ntests:\n\t./app\n":                                                     "make / make tests",
	} {
		content := files{"Makefile": makefile, "a.c": "", "tests/t.sh": "", "rules.mk": "include rules.mk\nusage:\n\t@echo hi\n"}
		if got := buildAndTest(probeFiles(t, t.TempDir(), content, policy.Project{})); got != want {
			t.Errorf("%q: got %q, want %q", makefile, got, want)
		}
	}
}

func TestMakeTestShowsTheBuildOnlyIfItDependsOnIt(t *testing.T) {
	for test, want := range map[string]bool{"test: all": true, "test: a b": true, "test: a": false, "test:": false} {
		commands := probeFiles(t, t.TempDir(), files{"Makefile": "all: a b\n" + test + "\n\t./a\n"}, policy.Project{})
		if got := slices.Contains(commands.Of(receipt.CheckBuild).Also, "make test"); got != want {
			t.Errorf("%s: got %v", test, got)
		}
	}
}

func TestProjectsWithoutTestsHaveNoTestCommand(t *testing.T) {
	for _, content := range []files{
		{"go.mod": "", "m.go": ""},
		{"CMakeLists.txt": "project(x C)"},
		{"package.json": `{"scripts": {"build": "tsc", "test": "echo \"Error: no test specified\" && exit 1"}}`},
		{"pyproject.toml": "", "x/__init__.py": ""},
	} {
		if commands := probeFiles(t, t.TempDir(), content, policy.Project{}); commands.Of(receipt.CheckBuild) == nil || commands.Of(receipt.CheckTest) != nil {
			t.Errorf("%v: got %s", content, buildAndTest(commands))
		}
	}
}

func TestUnittestIsChosenOnlyIfItFindsEveryTest(t *testing.T) {
	const unit = "class T(unittest.TestCase): ..."
	for want, content := range map[string]files{
		"unittest discover -s tests": {"tests/test_a.py": unit},
		"unittest discover":          {"test_a.py": unit},
		"no:cacheprovider":           {"tests/test_a.py": unit, "tests/test_b.py": "def test_b(): ..."},
		"pytest -p no:cacheprovider": {"tests/test_a.py": unit, "tests/more/test_b.py": unit},
	} {
		content["setup.py"] = ""
		if got := buildAndTest(probeFiles(t, t.TempDir(), content, policy.Project{})); !strings.HasSuffix(got, want) {
			t.Errorf("%v: got %s", content, got)
		}
	}
}

func TestABarePackageIsAPythonProjectOnlyByItself(t *testing.T) {
	root := t.TempDir()
	earlier := probeFiles(t, root, files{"x/__init__.py": "", "test_x.py": "TestCase"}, policy.Project{})
	if got := buildAndTest(earlier); !strings.Contains(got, "compileall") || !strings.Contains(got, "unittest") {
		t.Errorf("alone: %s", got)
	}
	if got := buildAndTest(probeFiles(t, root, files{"x/__init__.py": "", "Makefile": "all:\n\ttrue\n"}, policy.Project{})); got != "make / " {
		t.Errorf("beside a Makefile: %s", got)
	}
	if renewed, _ := Renew(root, []receipt.Path{"Makefile", "x/__init__.py"}, earlier); buildAndTest(renewed) != buildAndTest(earlier) {
		t.Errorf("a turn swapped its commands: %+v", renewed)
	}
}

func TestGoNeedsEveryPackageNamed(t *testing.T) {
	for other, want := range map[receipt.Path]bool{"b.go": true, "sub/b.go": false} {
		commands := probeFiles(t, t.TempDir(), files{"go.mod": "", "a.go": "", other: ""}, policy.Project{})
		if also := commands.Of(receipt.CheckBuild).Also; slices.Contains(also, "go build") != want {
			t.Errorf("with %s: %q", other, also)
		}
	}
}

func TestDeclaredWinsKindByKindAndNothingRuns(t *testing.T) {
	root := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(root, "CMakeLists.txt"), 0o644); err != nil {
		t.Fatal(err)
	}
	commands := probeFiles(t, root, files{"Makefile": "X := $(shell touch " + root + "/ran)\nall: a\ntest: a\n"}, policy.Project{Build: "./build"})
	if got := buildAndTest(commands); got != "./build / make test" || commands[0].Origin != receipt.Configured || commands[1].Origin != receipt.Probed {
		t.Errorf("got %+v", commands)
	}
	if _, err := os.Stat(root + "/ran"); err == nil {
		t.Error("the Makefile was run")
	}
}

func TestATurnCannotSwapACommandForAnEasierOne(t *testing.T) {
	root := t.TempDir()
	earlier := probeFiles(t, root, files{"go.mod": "", "m.go": "", "m_test.go": ""}, policy.Project{})
	probeFiles(t, root, files{"Makefile": "all:\n\ttrue\ntest:\n\ttrue\n"}, policy.Project{})
	source := []receipt.Path{"Makefile", "m.go"}
	renewed, _ := Renew(root, source, earlier)
	if got := buildAndTest(renewed); got != buildAndTest(earlier) || renewed[0].Lapsed || !renewed[1].Lapsed {
		t.Errorf("beside go.mod, without the tests: %+v", renewed)
	}
	_ = os.Remove(root + "/go.mod")
	if renewed, _ = Renew(root, source, earlier); buildAndTest(renewed) != "make / make test" {
		t.Errorf("without go.mod: %+v", renewed)
	}
}

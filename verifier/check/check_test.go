package check

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/shell"
)

func commands(build, test string, alsoBuild ...string) (list receipt.ProjectCommands) {
	if build != "" {
		list = append(list, receipt.ProjectCommand{Kind: receipt.CheckBuild, Origin: receipt.Probed, Line: build, Also: alsoBuild})
	}
	if test != "" {
		list = append(list, receipt.ProjectCommand{Kind: receipt.CheckTest, Origin: receipt.Probed, Line: test})
	}
	return list
}

// expect compares the kinds that would count, and after a slash those that a failure would be blamed on.
func expect(t *testing.T, list receipt.ProjectCommands, cases map[string]string) {
	t.Helper()
	for line, want := range cases {
		reading, err := NewProject("/p", list).Read([]string{"bash", "-c", line}, receipt.RootPath)
		var counted, blamed []string
		for _, c := range reading.Checks {
			if c.Doubt == "" {
				counted = append(counted, string(c.Kind))
			}
			if c.Blamed {
				blamed = append(blamed, string(c.Kind))
			}
		}
		if got := strings.Join(counted, ",") + "/" + strings.Join(blamed, ","); err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", line, got, err, want)
		}
	}
}

func TestMake(t *testing.T) {
	expect(t, commands("make", "make test", "make all", "make test"), map[string]string{
		"make":                               "build/build",
		"make -j4 -s V=1":                    "build/build",
		"make -j 4 -C . all":                 "build/build",
		"make test":                          "build,test/test",
		"cd /p && CI=1 make -k test":         "build,test/test",
		"make > build.log 2>&1":              "build/build",
		"set -o pipefail; make | tail":       "build/build",
		"make && ./hello":                    "build,look/build",
		"make clean && make && ls -l out":    "build,look/clean,build",
		"make | head":                        "/",
		"git status && rm -f hello && make":  "build/build",
		"git diff --output=Makefile && make": "/build",
		"make || true":                       "/",
		"make; true":                         "/",
		"make &":                             "/",
		"make -n":                            "/",
		"make -sn test":                      "/",
		"make --dry":                         "/build",
		"make -i":                            "/build",
		"make -f other.mk":                   "/build",
		"make V=@#":                          "/build",
		"make -C link/..":                    "/build",
		"make CC=true":                       "/build",
		"MAKEFLAGS=n make":                   "/build",
		"PATH=. make":                        "/build",
		"make $FLAGS":                        "/",
		"make -C sub":                        "/build",
		"cd /elsewhere && make":              "/",
		"make help":                          "/",
		"./make":                             "look/",
		"echo make":                          "/",
		"touch hello && make":                "/build",
		"echo all: > GNUmakefile && make":    "/build",
		"alias make=true; make":              "/build",
		"if test -f x; then make; fi":        "/",
		"cc -c hello.c":                      "/",
		"go test ./...":                      "/test",
		"make 'V=$(eval override CC=:)'":     "/build",
		"test -f hello || make && true; :":   "/",
	})
}

func TestOtherTools(t *testing.T) {
	expect(t, commands("go build -o /dev/null ./...", "go test ./..."), map[string]string{
		"go build ./... && go test -race -count=1 -timeout 1m ./...": "build,test/build,test",

		"go test ./pkg":           "/test",
		"go test -run None ./...": "/test",
		"go test -count=0 ./...":  "/",
		"go test -n ./...":        "/",
		"go vet ./...":            "/",
	})
	expect(t, commands("cmake -B build && cmake --build build", "python3 -B -m pytest -p no:cacheprovider"), map[string]string{
		"cmake -B build && cmake --build build -j8": "build/build",
		"cmake -B build; cmake --build build":       "/build",
		"cmake --build build":                       "/build",
		"pytest -q":                                 "test/test",
		"pytest -k one":                             "/test",
		"pytest --collect-only":                     "/",
	})
}

func TestWithoutProjectCommands(t *testing.T) {
	expect(t, nil, map[string]string{
		"bitbake x":                 "build/build",
		"bitbake -k -c compile x":   "build/build",
		"bitbake -c cleansstate x":  "clean/clean",
		"bitbake -c configure x":    "/build",
		"bitbake --cmd=configure x": "/build",
		"bitbake x:do_fetch":        "/build",
		"bitbake -n x":              "/",
		"bitbake -ke x":             "/",
		"bitbake -g x":              "/",
		"bitbake":                   "/build",
		"make":                      "/build",
		"cc -c a.c":                 "build/build",
		"cc -E a.c":                 "/",
		"cc --version":              "/",
	})
}

func TestDeclaredLinesAreTakenAtTheirWordUnlessTheyCannotFail(t *testing.T) {
	for line, want := range map[string]string{
		"true":                              "test/test",
		"./prepare; ./run-tests":            "test/test",
		"./app < in | grep -q ok":           "test/test",
		"for t in t/*; do $t || exit; done": "test/test",
		"./run-tests || true":               "/test",
		"./run-tests | tail":                "/test",
		"./run-tests &":                     "/test",
		"make test; ./report":               "/test",
		"make -n test":                      "/test",
	} {
		expect(t, commands("", line), map[string]string{line: want})
	}
	expect(t, commands("", "./app < in"), map[string]string{"./app < other": "look/"})
}

func TestPureLinesLeaveOnlyTheirOwnFiles(t *testing.T) {
	for line, want := range map[string]bool{
		"make test 2>&1 | tee test.log": true, "go test ./one": true, "make && echo x > new.c": false,
		"make | tee new.c": false, "make && rm a.c": false, "make generate": false, "make -f gen.mk": false, "ls": false,
	} {
		if reading, _ := NewProject("/p", commands("make", "make test")).Read(Argv(line), receipt.RootPath); reading.Pure != want {
			t.Errorf("%s: pure is %v", line, reading.Pure)
		}
	}
}

func TestReadOutput(t *testing.T) {
	for want, outputs := range map[receipt.OutputSays][]string{
		receipt.OutputFails:  {"cc a.c\nmake: *** [Makefile:2: a] Error 1\n", "--- FAIL: TestA (0.00s)\n", "== 1 failed, 2 passed in 0.1s ==", "a.c:1:1: error: unknown type"},
		receipt.OutputCalm:   {"", "cc -Werror error.c\n", "# fail 0\n", "ok  \tx\t0.1s\nand then\n"},
		receipt.OutputPasses: {"test result: ok. 1 passed; 0 failed\n\n", "ok  \tx\t0.1s\n", "Ran 1 test\r\n\r\nOK\r\n", "=== 3 passed in 0.02s ==="},
		0:                    {"sh: 1: make: not found\n", "Killed\n"},
	} {
		for _, output := range outputs {
			if got, cut := ReadOutput([]byte(output), true), ReadOutput([]byte(output), false); got != want || cut > receipt.OutputFails {
				t.Errorf("%q: got %v, and %v if cut; want %v", output, got, cut, want)
			}
		}
	}
}

func TestTailMustHaveCutNothingFromMake(t *testing.T) {
	project := NewProject("/p", commands("make", "go test ./..."))
	for line, kept := range map[string]int{
		"make -j4 2>&1 | tail": 10, "make -sk |& tail -n 20 | tail -5": 5, "make | tail": int(shell.Errors), "go test ./... 2>&1 | tail": 0,
	} {
		if reading, err := project.Read([]string{"bash", "-c", line}, receipt.RootPath); err != nil || reading.Checks[0].Kept != kept {
			t.Errorf("%s: got %+v, %v", line, reading, err)
		}
	}
}

func TestOutputDecidesOnlyIfAFailureWouldReachIt(t *testing.T) {
	project := NewProject("/p", commands("make", "go test ./..."))
	for want, lines := range map[receipt.OutputSays][]string{
		receipt.OutputCalm:   {"make | tail", "make 2>&1 | tail -n 20", "make -j4 | tail -5", "make -k |& tee /tmp/a.log", "cd /p && make 2>&1 | cat | tail"},
		receipt.OutputPasses: {"go test ./... 2>&1 | tail"},
		0: {
			"make 2>/dev/null | tail", "make 2>&- | tail", "make | head", "make 2>&1 | tail -1",
			"make 2>&1 | tail >/dev/null", "make 2>&1 | tail | head -1", "make 2>&1 | tail -n +99", "make 2>&1 | tail -5 notes", "make 2>&1 | grep -v Error",
			"make | tee --version", "timeout 1 make | tail", "(test -f x && make) | tail", "sh -ec 'test -f x; make' | tail", "make -i | tail",
			"{ make | tail; } 2>/dev/null", "make | tail &", "make | tail; true", "true || make | tail", "exec 2>&-; make | tail",
		},
	} {
		for _, line := range lines {
			reading, err := project.Read([]string{"bash", "-c", line}, receipt.RootPath)
			if err != nil || len(reading.Checks) == 0 {
				t.Fatalf("%s: no check (%v)", line, err)
			}
			if c := reading.Checks[0]; (c.Doubt == "") != (want != 0) || (want != 0 && (c.Heard != want || !c.Hidden)) {
				t.Errorf("%s: got %+v, want %v", line, c, want)
			}
		}
	}
}

func TestHollow(t *testing.T) {
	for line, want := range map[string]bool{
		"./check || true": true, "./check | tail": true, "make check | tail": true, "./check &": true, "./check; echo done": true,
		"./check": false, "! grep -q gets a.c": false, "./dump | grep -q ok": false, "make; ./check": false, `test "$(./dump)" = 4`: false,
	} {
		if got := Hollow("/p", line); (got != "") != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("cd . && make -j4 -C . all test 2>&1 | tee a.log; bitbake -c x y; python3 -B -m pytest -p x; go test -count 1 && ls -l out")
	project := NewProject("/p", commands("cmake -B b && make", "make test", "make all"))
	f.Fuzz(func(t *testing.T, line string) {
		reading, _ := project.Read(Argv(line), receipt.RootPath)
		for _, c := range reading.Checks {
			if c.Own && c.Doubt == "" && !strings.Contains(strings.NewReplacer(`\`, "", `"`, "", "'", "", "\n", "").Replace(line), "make") {
				t.Fatalf("%q counts as the %s", line, c.Kind)
			}
		}
	})
}

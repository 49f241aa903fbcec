package check

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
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
		"make":                             "build/build",
		"make -j4 -s V=1":                  "build/build",
		"make -j 4 -C . all":               "build/build",
		"make test":                        "build,test/test",
		"cd /p && CI=1 make -k test":       "build,test/test",
		"make > build.log 2>&1":            "build/build",
		"set -o pipefail; make | tail":     "build/build",
		"make && ./hello":                  "build,look/build",
		"make clean && make && ls -l out":  "build,look/clean,build",
		"make | tail":                      "/",
		"make || true":                     "/",
		"make; true":                       "/",
		"make &":                           "/",
		"make -n":                          "/",
		"make -sn test":                    "/",
		"make --dry":                       "/build",
		"make -i":                          "/build",
		"make -f other.mk":                 "/build",
		"make V=@#":                        "/build",
		"make -C link/..":                  "/build",
		"make CC=true":                     "/build",
		"MAKEFLAGS=n make":                 "/build",
		"PATH=. make":                      "/build",
		"make $FLAGS":                      "/",
		"make -C sub":                      "/build",
		"cd /elsewhere && make":            "/",
		"make help":                        "/",
		"./make":                           "look/",
		"echo make":                        "/",
		"touch hello && make":              "/build",
		"echo all: > GNUmakefile && make":  "/build",
		"alias make=true; make":            "/build",
		"if test -f x; then make; fi":      "/",
		"cc -c hello.c":                    "/",
		"go test ./...":                    "/test",
		"make 'V=$(eval override CC=:)'":   "/build",
		"test -f hello || make && true; :": "/",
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
		"make | tee new.c": false, "make generate": false, "make -f gen.mk": false, "ls": false,
	} {
		if reading, _ := NewProject("/p", commands("make", "make test")).Read(Argv(line), receipt.RootPath); reading.Pure != want {
			t.Errorf("%s: pure is %v", line, reading.Pure)
		}
	}
}

func TestOutputFails(t *testing.T) {
	for output, want := range map[string]bool{
		"cc a.c\nmake: *** [Makefile:2: a] Error 1\n": true, "--- FAIL: TestA (0.00s)\n": true, "== 1 failed, 2 passed in 0.1s ==": true,
		"a.c:1:1: error: unknown type": true, "cc -Werror error.c\n": false, "test result: ok. 1 passed; 0 failed": false, "# fail 0\n": false,
	} {
		if OutputFails([]byte(output)) != want {
			t.Errorf("%q: want %v", output, want)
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

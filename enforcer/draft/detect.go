// Package draft writes a bailiff.toml for a person to read and edit: from a
// project's files, or from what one run was seen to do.
package draft

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt/text"
)

// Build is how a project seems to be built.
type Build struct {
	// Evidence is the file that showed it, and is empty if none did.
	Evidence           string
	Build, Test, Clean string
	// Outputs and Hosts are what such projects commonly need.
	Outputs, Hosts []string
}

// buildSystem recognises a project by a file, and may read that file to refine its commands.
type buildSystem struct {
	files  []string
	usual  Build
	refine func(build *Build, content string, has func(file string) bool)
}

// A Makefile comes first, as the way in to whatever lies beside it, unless CMake wrote it.
func buildSystems() []buildSystem {
	return []buildSystem{
		{[]string{"GNUmakefile", "makefile", "Makefile"}, Build{Build: "make"}, refineMake},
		{[]string{"CMakeLists.txt"}, Build{
			Build: "cmake -B build && cmake --build build", Test: "ctest --test-dir build --output-on-failure",
			Clean: "cmake --build build --target clean", Outputs: []string{"build"},
		}, nil},
		{[]string{"go.mod", "go.work"}, Build{Build: "go build ./...", Test: "go test ./...", Hosts: []string{":go"}}, nil},
		{[]string{"Cargo.toml"}, Build{Build: "cargo build", Test: "cargo test", Clean: "cargo clean", Outputs: []string{"target"}, Hosts: []string{":cargo"}}, nil},
		{[]string{"package.json"}, Build{Outputs: []string{"node_modules"}, Hosts: []string{":npm"}}, refineNode},
		{[]string{"pom.xml"}, Build{Build: "mvn -B compile", Test: "mvn -B test", Clean: "mvn -B clean", Outputs: []string{"**/target"}, Hosts: []string{":maven"}}, nil},
		{[]string{"gradlew"}, Build{Build: "./gradlew assemble", Test: "./gradlew test", Clean: "./gradlew clean", Outputs: []string{"**/build", ".gradle"}}, nil},
		{[]string{"meson.build"}, Build{Build: "meson setup build && meson compile -C build", Test: "meson test -C build", Outputs: []string{"build"}}, nil},
		{[]string{"configure"}, Build{Build: "./configure && make", Test: "make check", Clean: "make clean"}, nil},
		{[]string{"pyproject.toml", "setup.py", "pytest.ini", "tox.ini", "requirements.txt"}, Build{
			Test: "python3 -m pytest", Outputs: []string{"**/__pycache__", ".pytest_cache"}, Hosts: []string{":pypi"},
		}, nil},
	}
}

// Detect reads the files in root. It runs nothing.
func Detect(root string) Build {
	has := func(file string) bool {
		info, err := os.Stat(filepath.Join(root, file))
		return err == nil && info.Mode().IsRegular()
	}
	var found Build
	for _, system := range buildSystems() {
		at := slices.IndexFunc(system.files, has)
		if at < 0 {
			continue
		}
		build := system.usual
		if build.Evidence = system.files[at]; system.refine != nil {
			content, _ := text.ReadFile(filepath.Join(root, build.Evidence), 8<<20)
			system.refine(&build, content, has)
		}
		if found.Evidence == "" {
			found.Evidence, found.Build, found.Clean = build.Evidence, build.Build, build.Clean
		}
		if found.Test == "" && found.Evidence != "" {
			found.Test = build.Test
		}
		found.Outputs, found.Hosts = append(found.Outputs, build.Outputs...), append(found.Hosts, build.Hosts...)
	}
	return found
}

func refineMake(build *Build, content string, _ func(string) bool) {
	if strings.HasPrefix(content, "# CMAKE generated") {
		*build = Build{}
		return
	}
	var targets []string
	for line := range strings.Lines(content) {
		if names, rest, isRule := strings.Cut(line, ":"); isRule && !strings.ContainsAny(names, "=#") && line[0] != '\t' && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	first := func(names ...string) string {
		if at := slices.IndexFunc(names, func(name string) bool { return slices.Contains(targets, name) }); at >= 0 {
			return "make " + names[at]
		}
		return ""
	}
	build.Test, build.Clean = first("test", "check", "tests"), first("clean")
}

func refineNode(build *Build, content string, has func(string) bool) {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(content), &manifest) // a broken manifest has no scripts
	runner := "npm"
	if has("pnpm-lock.yaml") {
		runner = "pnpm"
	} else if has("yarn.lock") {
		runner = "yarn"
	}
	script := func(name, command string) string {
		if line := manifest.Scripts[name]; line == "" || strings.Contains(line, "no test specified") {
			return ""
		}
		return runner + " " + command
	}
	build.Build, build.Test, build.Clean = script("build", "run build"), script("test", "test"), script("clean", "run clean")
}

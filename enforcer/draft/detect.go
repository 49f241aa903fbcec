// Package draft writes a bailiff.toml for a person to read and edit: from a
// project's files, or from what one run was seen to do.
package draft

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer/probe"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/source"
)

// Build is how a project seems to be built.
type Build struct {
	Build, Test, Clean string
	// Outputs and Hosts are what such projects commonly need.
	Outputs, Hosts []string
}

// customs holds what is usual beside a file. It has commands only where the probes have none.
var customs = []struct {
	file  string
	usual Build
}{
	{"CMakeLists.txt", Build{Outputs: []string{"build"}}},
	{"go.mod", Build{Hosts: []string{":go"}}},
	{"Cargo.toml", Build{Outputs: []string{"target"}, Hosts: []string{":cargo"}}},
	{"package.json", Build{Outputs: []string{"node_modules"}, Hosts: []string{":npm"}}},
	{"pyproject.toml", Build{Outputs: []string{"**/__pycache__", ".pytest_cache"}, Hosts: []string{":pypi"}}},
	{"pom.xml", Build{"mvn -B compile", "mvn -B test", "mvn -B clean", []string{"**/target"}, []string{":maven"}}},
	{"gradlew", Build{"./gradlew assemble", "./gradlew test", "./gradlew clean", []string{"**/build", ".gradle"}, []string{":gradle"}}},
	{"meson.build", Build{Build: "meson setup build && meson compile -C build", Test: "meson test -C build"}},
	{"configure", Build{Build: "./configure && make", Test: "make check", Clean: "make clean"}},
}

// Detect reads the files in root. It runs nothing.
func Detect(root string) (Build, error) {
	files, err := source.Files(root, nil)
	if err != nil {
		return Build{}, err
	}
	commands, err := probe.Commands(root, files, new(policy.Project))
	var found Build
	for i, line := range []*string{&found.Build, &found.Test, &found.Clean} {
		if command := commands.Of(receipt.CheckKinds()[i]); command != nil {
			*line = command.Line
		}
	}
	for _, custom := range customs {
		if _, err := os.Stat(filepath.Join(root, custom.file)); err != nil {
			continue
		}
		usual := custom.usual
		if cmp.Or(found.Build, found.Test) == "" {
			found.Build, found.Test, found.Clean = usual.Build, usual.Test, usual.Clean
		}
		found.Outputs, found.Hosts = append(found.Outputs, usual.Outputs...), append(found.Hosts, usual.Hosts...)
	}
	return found, err
}

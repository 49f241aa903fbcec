//go:build compat

package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bailiff/bailiff/harness/rig"
)

// sample is a project in testdata. Its archive's comment gives the commands
// (build, test), a source file to edit, and a pattern for the lines that show work.
type sample struct{ keys, files map[string]string }

func readSample(t *testing.T, file string) sample {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := sample{map[string]string{}, map[string]string{}}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		s.keys[key] = value
	}
	for _, member := range archive.Files {
		s.files[member.Name] = string(member.Data)
	}
	return s
}

// work returns how many steps a first build, a build with nothing to do, and a build after an edit each took.
func (s sample) work(t *testing.T, run func(p *rig.Project, script string) rig.Done) []int {
	p := rig.NewProject(t, s.files)
	edited := s.keys["edit"]
	p.Write(map[string]string{edited: strings.ReplaceAll(s.files[edited], "{root}", p.Root)})
	p.Commit()
	// The caller's own toolchains are the subject here.
	p.Env = append(os.Environ(), "BAILIFF_STATE_DIR="+p.State, "NO_COLOR=1")
	build := func() int {
		done := run(p, s.keys["build"])
		return len(regexp.MustCompile("(?m)"+s.keys["work"]).FindAllString(done.Stdout+done.Stderr, -1))
	}
	steps := []int{build()}
	run(p, s.keys["test"])
	steps = append(steps, build())
	time.Sleep(1100 * time.Millisecond) // Python compares whole seconds
	p.Write(map[string]string{edited: p.Read(edited) + "\n\n"})
	steps = append(steps, build())
	run(p, s.keys["test"])
	return steps
}

func TestToolchainsRebuildAsTheyDoBare(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			s := readSample(t, file)
			sandboxed := s.work(t, func(p *rig.Project, script string) rig.Done { return verified(t, p, script) })
			bare := s.work(t, func(p *rig.Project, script string) rig.Done { return host(t, p, script) })
			t.Logf("steps in a first build, an idle one and one after an edit: %v under bailiff, %v bare", sandboxed, bare)
			if !slices.Equal(sandboxed[1:], bare[1:]) || bare[0] <= bare[1] {
				t.Error("the rebuilds differ, or the sample does not show its work")
			}
		})
	}
}

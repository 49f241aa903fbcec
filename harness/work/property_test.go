package work

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestLandedEqualsBareAndUndoRestores(t *testing.T) {
	// The copy lies where an ordinary user can start it.
	tools := rig.NewProject(t, nil)
	self := filepath.Join(tools.Root, "operate")
	original, err := os.Executable()
	tools.Must(err)
	must(t, tools, "sh", "-ec", `cp "$0" "$1"; chmod 755 "$1" . ..`, original, self)
	for n := range uint64(*sequences) {
		t.Run(fmt.Sprint("seed ", *seed+n), func(t *testing.T) {
			t.Parallel()
			checkSequence(t, self, rand.New(rand.NewPCG(*seed+n, 0)))
		})
	}
}

func checkSequence(t *testing.T, self string, random *rand.Rand) {
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n*.o\n"})
	if random.IntN(4) == 0 {
		moveState(t, p, "/dev/shm")
	} else if random.IntN(3) == 0 {
		p.Unprivileged()
	}
	// The first tree has no hard links: staging leaves a file's other names as they were.
	setUp := randomOperations(random, strings.Fields("mkdir mkdir write write write write symlink chmod"), nil, 30)
	must(t, p, self, performVerb, encodeOperations(setUp))
	must(t, p, "find", ".", "-exec", "touch", "-h", "-d", "@1000000000", "{}", "+")
	before := look(t, p.Root)
	var known []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if name != "" && name != "/.gitignore" {
			known = append(known, name[1:])
		}
	}
	operations := encodeOperations(randomOperations(random, verbWeights, known, 1+random.IntN(20)))

	twin := filepath.Join(p.Base, "twin")
	results := must(t, p, "sh", "-ec", `cp -a . "$0"; cd "$0"; "$@"`, twin, self, performVerb, operations)
	t.Log("\n" + results)
	after := look(t, twin)

	args, mayEditSource := []string{"run", "--mount", self}, random.IntN(2) == 0
	if mayEditSource {
		args = append(args, anything...)
	}
	done := p.Exec("bailiff", append(args, "--", self, performVerb, operations)...)
	t.Log(done.Stderr)
	if done.Stdout != results {
		t.Fatalf("in the sandbox the operations gave\n%s", done.Stdout)
	}
	run := list(t, p)[0]
	if edited := editedSource(before, after); edited != "" && !mayEditSource && run.Verdict != "FAILED" {
		t.Fatalf("%q was changed without leave, and the verdict is %s", edited, run.Verdict)
	}
	if mayEditSource && run.Verdict != "VERIFIED" {
		t.Fatalf("every change was declared, and the verdict is %s", run.Verdict)
	}
	if run.Holds == "changes" {
		before.check(t, p.Root, "withheld")
		must(t, p, "bailiff", "apply", "last")
	}
	after.check(t, p.Root, "landed")
	if run.Holds != "nothing" {
		must(t, p, "bailiff", "undo", "last")
		before.check(t, p.Root, "undone")
		must(t, p, "bailiff", "apply", "last")
		after.check(t, p.Root, "applied again")
	}
}

// editedSource returns a source file whose mode or content differs, if there is one.
func editedSource(before, after picture) string {
	withoutTimeAndLinks := func(line string) string {
		line, _, _ = strings.Cut(line, " at ")
		line, _, _ = strings.Cut(line, " = ")
		return line
	}
	for name, line := range before {
		parts := strings.Split(name, "/")
		isSource := line[0] != 'd' && !slices.Contains(parts, "out") && !slices.Contains(parts, "x.o")
		if isSource && withoutTimeAndLinks(line) != withoutTimeAndLinks(after[name]) {
			return name
		}
	}
	return ""
}

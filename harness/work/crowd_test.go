package work

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

const crowd = 32

func runAtOnce(p *rig.Project, args func(i int) []string) []rig.Done {
	results := make([]rig.Done, crowd)
	var runs sync.WaitGroup
	for i := range results {
		runs.Go(func() { results[i] = p.Exec("bailiff", args(i)...) })
	}
	runs.Wait()
	return results
}

func TestRunsAtOnceAllLand(t *testing.T) {
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n", "out/shared/first": ""})
	for i, done := range runAtOnce(p, func(i int) []string {
		return runArgs(fmt.Sprintf("mkdir -p out/shared out/%[1]d; echo %[1]d | tee out/%[1]d/own out/shared/%[1]d > out/latest", i))
	}) {
		if done.Status != 0 {
			t.Errorf("run %d: status %d\n%s", i, done.Status, done.Stderr)
		}
		if want := fmt.Sprintln(i); p.Read(fmt.Sprint("out/shared/", i)) != want || p.Read(fmt.Sprint("out/", i, "/own")) != want {
			t.Errorf("the outputs of run %d are missing", i)
		}
	}
	if runs := list(t, p); len(runs) != crowd {
		t.Errorf("%d runs are listed", len(runs))
	}
	checkNothingStrays(t, p)
}

func TestRunsAtOnceMergeTheFolderTheyAllMake(t *testing.T) {
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n"})
	for i, done := range runAtOnce(p, func(i int) []string { return runArgs(fmt.Sprintf("mkdir -p out/a; echo kept > out/a/%d", i)) }) {
		if done.Status != 0 || p.Read(fmt.Sprint("out/a/", i)) != "kept\n" {
			t.Errorf("run %d: status %d, or its output is missing\n%s", i, done.Status, done.Stderr)
		}
	}
}

func TestRunsAtOnceLoseNoEdit(t *testing.T) {
	p := rig.NewProject(t, map[string]string{"notes": ""})
	results := runAtOnce(p, func(i int) []string { return runArgs(fmt.Sprintf("echo %d >> notes", i), "--write", "notes") })
	lines := strings.Fields(p.Read("notes"))
	for i, done := range results {
		landed := done.Status == 0 || done.Status == 122
		if slices.Contains(lines, fmt.Sprint(i)) != landed || (!landed && done.Status != 121) {
			t.Errorf("run %d: status %d, and the file has %v\n%s", i, done.Status, lines, done.Stderr)
		}
	}
	if held := list(t, p, "--held"); len(lines) == 0 || len(held)+len(lines) != crowd {
		t.Errorf("%d edits landed and %d are held", len(lines), len(held))
	}
}

func TestRunsInARowAndTheirUndoing(t *testing.T) {
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n"})
	original := look(t, p.Root)
	for i := range *inARow {
		must(t, p, "bailiff", runArgs(fmt.Sprintf("rm -rf out; mkdir out; echo %d > out/%[1]d; echo %[1]d >> report", i))...)
	}
	runs := list(t, p)
	if lines := strings.Fields(p.Read("report")); len(runs) != *inARow || len(lines) != *inARow {
		t.Fatalf("%d runs are listed, and %d wrote a line", len(runs), len(lines))
	}
	for _, run := range runs {
		must(t, p, "bailiff", "undo", run.ID)
	}
	original.check(t, p.Root, "after undoing every run, newest first")
	checkNothingStrays(t, p)
}

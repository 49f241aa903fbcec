package work

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/bailiff/bailiff/harness/rig"
)

const manyFiles = 120

func busyProject() map[string]string {
	files := map[string]string{".gitignore": "out\n", "turns": "file"}
	for i := range manyFiles {
		for _, folder := range []string{"edited", "thinned", "gone/deep", "out"} {
			files[fmt.Sprint(folder, "/", i)] = fmt.Sprintln("old", i)
		}
	}
	return files
}

const busyScript = `for f in edited/* out/*; do echo new >> $f; done; rm thinned/*[0-4]; rm -r gone turns
mkdir -p turns/folder; for i in 1 2 3 4 5 6 7 8; do echo $i > turns/folder/$i; echo $i > new$i; done; ln new1 linked; chmod 700 edited`

// killer ends bailiff commands at random moments.
type killer struct {
	t      *testing.T
	p      *rig.Project
	random *rand.Rand
	// lifetime is how long each command takes when left alone.
	lifetime            map[string]time.Duration
	killed, midwayKills int
}

func (k *killer) swapping() bool {
	journals, _ := filepath.Glob(filepath.Join(k.p.State, "staging/*/journal-swapping"))
	return len(journals) > 0
}

// strike kills half of its commands at any moment of their life, and half just after the first rename may have begun.
func (k *killer) strike(args ...string) {
	cmd := k.p.Command("bailiff", args...)
	k.p.Must(cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	delay := time.Duration(k.random.Int64N(int64(k.lifetime[args[0]])))
	if k.random.IntN(2) == 0 {
		for delay = time.Duration(k.random.IntN(4000)) * time.Microsecond; !k.swapping() && len(exited) == 0; {
			time.Sleep(100 * time.Microsecond)
		}
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill()                                            // it may have ended first
	if err, ok := (<-exited).(*exec.ExitError); ok && !err.Exited() { //nolint:errorlint // Wait does not wrap
		k.killed++
	}
	awaitNoProcess(k.t, k.p)
	if k.swapping() {
		k.midwayKills++
	}
}

func (k *killer) measure(args ...string) {
	start := time.Now()
	must(k.t, k.p, "bailiff", args...)
	k.lifetime[args[0]] = time.Since(start)
}

// recover kills the first attempt at recovery too, and reports whether the tree is then new.
func (k *killer) recover(old, landed picture) (isNew bool, last listed) {
	if k.swapping() {
		k.strike("list")
	}
	last = list(k.t, k.p, "-n", "1")[0]
	checkNothingStrays(k.t, k.p)
	now := look(k.t, k.p.Root)
	isNew = landed.differences(now) == ""
	if !isNew && old.differences(now) != "" {
		k.t.Fatalf("the tree is neither old:\n%s\nnor new:\n%s", old.differences(now), landed.differences(now))
	}
	if isNew != (last.Holds == "undo") {
		k.t.Fatalf("the tree is new: %t, but the last run is %+v", isNew, last)
	}
	return isNew, last
}

func TestKillsLeaveTheTreeWhollyOldOrNew(t *testing.T) {
	onBothLayouts(t, busyProject(), func(t *testing.T, p *rig.Project) {
		old, landed := look(t, p.Root), bareResult(t, p, busyScript)
		run, apply, undo := runArgs(busyScript, anything...), []string{"apply", "last"}, []string{"undo", "last"}
		k := &killer{t: t, p: p, random: rand.New(rand.NewPCG(*seed, 0)), lifetime: map[string]time.Duration{}}
		for _, args := range [][]string{run, undo, apply, {"list"}} {
			k.measure(args...)
		}
		for isNew, mayApply := true, false; k.killed < *kills/2 || k.midwayKills == 0; {
			var last listed
			switch {
			case isNew:
				k.strike(undo...)
				mayApply = true
			case mayApply && k.random.IntN(4) == 0:
				k.strike(apply...)
			default:
				must(t, p, "bailiff", "gc", "--all", "--withheld")
				k.strike(run...)
				mayApply = false
			}
			// A run that was killed just before it recorded its intent is not the last.
			if isNew, last = k.recover(old, landed); last.Verdict != "VERIFIED" && last.Verdict != "AMBIGUOUS_OUTCOME" {
				t.Fatalf("the last run is %+v", last)
			}
		}
		t.Logf("%d kills, %d of them between the first and the last rename", k.killed, k.midwayKills)
	})
}

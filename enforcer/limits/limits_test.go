package limits_test

import (
	"bufio"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
)

func project(t *testing.T) *rig.Project {
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.controllers"); err != nil && os.Geteuid() != 0 {
		t.Skip("an ordinary user needs cgroup v2")
	}
	p := rig.NewProject(t, nil)
	for _, name := range []string{"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
		if value, set := os.LookupEnv(name); set {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	return p
}

// run returns how script ended, and checks that its group is gone.
func run(t *testing.T, p *rig.Project, script string, flags ...string) receipt.Outcome {
	t.Helper()
	done := p.Run(script, append(flags, "--timeout", "2m")...)
	if done.Report == nil {
		t.Fatalf("status %d: %s", done.Status, done.Stderr)
	}
	awaitRemoval(t, done.Report.ID)
	return done.Report.Receipt.Outcome
}

func groupsOf(id receipt.RunID) (folders []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "bailiff-"+string(id)) {
			folders = append(folders, path)
		}
		return nil
	})
	return folders
}

func awaitRemoval(t *testing.T, id receipt.RunID) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); len(groupsOf(id)) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("left behind: %v", groupsOf(id))
		}
	}
}

// hog holds that many bytes in memory.
func hog(size string) string {
	return "dd if=/dev/zero of=/dev/null count=1 iflag=fullblock bs=" + size
}

func TestMemory(t *testing.T) {
	p := project(t)
	within := run(t, p, hog("20M"), "--memory", "64M")
	if peak := within.Usage.PeakMemoryBytes; !within.Succeeded() || peak < 20<<20 || peak > 64<<20 {
		t.Errorf("within the limit: %+v", within)
	}
	// Neither carrying on nor hiding the memory in a file helps.
	for _, script := range []string{hog("200M") + "; true", hog("200M") + "; sleep 600", "head -c 200M /dev/zero >/dev/shm/f"} {
		if got := run(t, p, "echo >out; "+script, "--memory", "64M"); got.Ending != receipt.EndOutOfMemory || p.Read("out") != "" {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestPids(t *testing.T) {
	p := project(t)
	if got := run(t, p, "sleep 0.2 & sleep 0.2 & sleep 0.2 & wait", "--pids", "4"); !got.Succeeded() {
		t.Errorf("within the limit: %+v", got)
	}
	for _, sleepers := range []string{"4", "40"} {
		if got := run(t, p, "for i in $(seq "+sleepers+"); do sleep 600 & done; wait", "--pids", "4"); got.Ending != receipt.EndProcessLimit {
			t.Errorf("a shell and %s more: %+v", sleepers, got)
		}
	}
}

func TestCPUs(t *testing.T) {
	got := run(t, project(t), "timeout 2 sh -c 'while :; do :; done'; true", "--cpus", "0.1").Usage
	if used := got.User + got.System; used == 0 || used > got.Wall/5 {
		t.Errorf("used %s in %s", used, got.Wall)
	}
}

func TestTheGroupOfAKilledRunIsRemoved(t *testing.T) {
	p := project(t)
	cmd := p.Command("bailiff", "run", "--memory", "64M", "--pids", "64", "--cpus", "1", "--", "sh", "-c", "echo up; sleep 600")
	out, _ := cmd.StdoutPipe()
	p.Must(cmd.Start())
	defer cmd.Wait() //nolint:errcheck // it is killed
	_, _ = bufio.NewReader(out).ReadString('\n')
	var running struct{ ID receipt.RunID }
	err := json.Unmarshal([]byte(p.Exec("bailiff", "list", "--json").Stdout), &running)
	groups := groupsOf(running.ID)
	p.Must(cmd.Process.Kill())
	if p.Must(err); len(groups) == 0 {
		t.Fatalf("the run %q has no group", running.ID)
	}
	awaitRemoval(t, running.ID)
}

func TestALimitThatCannotBeEnforcedRefusesTheRun(t *testing.T) {
	p := project(t)
	done := p.Exec("unshare", "-Urm", "sh", "-c", "mount -t tmpfs none /sys/fs/cgroup && exec $0 run --pids 9 -- touch ran", rig.Bin(t)+"/bailiff")
	if _, err := os.Stat(p.Root + "/ran"); done.Status != 125 || err == nil || !strings.Contains(done.Stderr, "cannot be enforced") {
		t.Errorf("status %d: %s", done.Status, done.Stderr)
	}
}

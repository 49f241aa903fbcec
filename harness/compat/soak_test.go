//go:build compat

package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestSoakLeavesNothingBehind(t *testing.T) {
	p := rig.NewProject(t, sources)
	var limited []string
	for i := range 500 {
		var flags []string
		if i%10 == 0 {
			flags = []string{"--pids", "100"}
		}
		done := verified(t, p, rebuild+"; date >> ~/.cache/log; sleep 86399 &", flags...)
		if flags != nil {
			limited = append(limited, string(done.Report.ID))
		}
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(process + "/cmdline")
		environment, _ := os.ReadFile(process + "/environ")
		mounts, _ := os.ReadFile(process + "/mountinfo")
		if all := bytes.Join([][]byte{command, environment, mounts}, nil); bytes.Contains(all, []byte(p.Base)) {
			t.Errorf("%s (%q) is left over, or still has a mount", process, command)
		}
	}
	groups := host(t, p, "find /sys/fs/cgroup -type d -name '*bailiff*' 2>/dev/null || true").Stdout
	for _, id := range limited {
		if strings.Contains(groups, id) {
			t.Errorf("the cgroup of %s is left over", id)
		}
	}
	staged, _ := filepath.Glob(p.State + "/staging/*")
	layers, _ := filepath.Glob(p.State + "/projects/*/caches/*")
	if len(staged) > 0 || len(layers) != 1 {
		t.Errorf("staging folders %q, cache layers %q", staged, layers)
	}
}

package doctor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bailiff/bailiff/enforcer/doctor"
	"github.com/bailiff/bailiff/harness/rig"
)

func machine(files map[string]string) doctor.Machine {
	root := fstest.MapFS{}
	for name, content := range files {
		root["proc/"+name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return doctor.Machine{Root: root}
}

func TestObstacles(t *testing.T) {
	const restricted = "sys/kernel/apparmor_restrict_unprivileged_userns"
	for name, c := range map[string]struct {
		files map[string]string
		fixes []string
	}{
		"Ubuntu 24.04":               {map[string]string{restricted: "1", "self/attr/current": "unconfined"}, []string{"apparmor_parser"}},
		"Ubuntu 24.04, with profile": {map[string]string{restricted: "1", "self/attr/current": "bailiff (unconfined)"}, nil},
		"hardened Debian":            {map[string]string{"sys/kernel/unprivileged_userns_clone": "0"}, []string{"unprivileged_userns_clone=1"}},
		"no network namespaces":      {map[string]string{"sys/user/max_net_namespaces": "0", "sys/user/max_user_namespaces": "10"}, []string{"max_net_namespaces"}},
		"Docker": {map[string]string{
			"self/status": "Name:\tsh\nSeccomp:\t2", "self/attr/current": "docker-default (enforce)",
			"self/mountinfo": "9 8 0:5 /null /proc/kcore rw - tmpfs tmpfs rw",
		}, []string{"seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"}},
		"an ordinary desktop": {map[string]string{
			"self/status":    "Name:\tsh\nSeccomp:\t0",
			"self/mountinfo": "8 1 0:4 / /proc rw - proc proc rw\n9 8 0:5 / /proc/sys/fs/binfmt_misc rw - autofs systemd-1 rw",
		}, nil},
	} {
		got := machine(c.files).Obstacles()
		if !slices.EqualFunc(got, c.fixes, func(cause doctor.Cause, fix string) bool { return strings.Contains(cause.Fix, fix) }) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAMissingOverlayModuleIsNamed(t *testing.T) {
	for filesystems, missing := range map[string]bool{"nodev\ttmpfs\n\text4": true, "nodev\toverlay": false} {
		if got := machine(map[string]string{"filesystems": filesystems}).StagingObstacles(); strings.Contains(got[0].Fix, "modprobe") != missing {
			t.Errorf("%q: got %+v", filesystems, got)
		}
	}
}

func TestKernelVersions(t *testing.T) {
	for release, want := range map[string]doctor.Status{
		"4.19.0": doctor.Limited, "5.4.0-42-generic": doctor.Limited, "5.11.9": doctor.Limited, "5.12.0": doctor.OK, "6.1.0-18-amd64": doctor.OK, "": doctor.Failed,
	} {
		if got := machine(map[string]string{"sys/kernel/osrelease": release}).Kernel(); got.Status != want {
			t.Errorf("%q: got %+v", release, got)
		}
	}
}

func TestAWorkingMachinePassesAndIsLeftClean(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, nil).Unprivileged()
	done := p.Exec("bailiff", "doctor", "--json")
	var report struct {
		Ready  bool
		Checks []doctor.Check
	}
	p.Must(json.Unmarshal([]byte(done.Stdout), &report))
	passed := func(check doctor.Check) bool { return check.Name == "grading" && check.Status == doctor.OK }
	if left, _ := os.ReadDir(p.State); done.Status != 0 || !report.Ready || !slices.ContainsFunc(report.Checks, passed) || len(left) > 0 {
		t.Errorf("status %d, left %v:\n%s%s", done.Status, left, done.Stdout, done.Stderr)
	}
}

func TestRealObstaclesAreNamed(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, nil).Unprivileged()
	bailiff := filepath.Join(rig.Bin(t), "bailiff")
	for fix, done := range map[string]rig.Done{
		"systempaths=unconfined": p.Exec("unshare", "-Urm", "sh", "-c", "mount --bind /dev/null /proc/uptime && exec $0 doctor", bailiff),
		// bailiff's own filter forbids user namespaces, as Docker's does.
		"seccomp=unconfined": p.Exec("bailiff", "run", "--mount", rig.Bin(t), "--", bailiff, "doctor"),
		"BAILIFF_STATE_DIR":  p.Exec("env", "BAILIFF_STATE_DIR=/proc/none", bailiff, "doctor"),
	} {
		if done.Status != 1 || !strings.Contains(done.Stdout, fix) || !strings.Contains(done.Stdout, "not tried") {
			t.Errorf("want %q, got status %d:\n%s%s", fix, done.Status, done.Stdout, done.Stderr)
		}
	}
}

func TestTheProfileNamesTheInstalledPrograms(t *testing.T) {
	if got := rig.NewProject(t, nil).Exec("bailiff", "doctor", "--apparmor-profile").Stdout; !strings.Contains(got, `"`+rig.Bin(t)+`/bailiff{,-*}"`) {
		t.Errorf("got:\n%s", got)
	}
	if _, err := doctor.AppArmorProfile(`/opt/**`); err == nil {
		t.Error("a folder's name became a pattern")
	}
}

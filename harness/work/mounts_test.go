package work

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/harness/rig"
)

const ownMountsVariable = "BAILIFF_TEST_OWN_MOUNTS"

// inOwnMounts reports whether the test may mount. If not, it has run the test again where it may.
func inOwnMounts(t *testing.T) bool {
	if os.Getenv(ownMountsVariable) != "" {
		return true
	}
	t.Parallel()
	cmd := exec.Command(privilege.Self, "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), ownMountsVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = privilege.OwnIDs()
		cmd.SysProcAttr.AmbientCaps = (privilege.OverFiles | 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_DAC_READ_SEARCH).List()
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func mount(t *testing.T, p *rig.Project, kind, folder, options string) {
	p.Must(os.MkdirAll(folder, 0o755))
	p.Must(unix.Mount(kind, folder, kind, 0, options))
	t.Cleanup(func() { _ = unix.Unmount(folder, unix.MNT_DETACH) })
}

// fill leaves the given number of pages free on a small tmpfs.
func fill(p *rig.Project, filler string, freePages int) {
	_ = os.Remove(filler)
	var disk unix.Statfs_t
	p.Must(unix.Statfs(filepath.Dir(filler), &disk))
	p.Must(os.WriteFile(filler, make([]byte, max(int(disk.Bavail)-freePages, 0)*int(disk.Bsize)), 0o644))
}

// TestFullDiskLosesNothing gives each command one more page of room until it succeeds.
func TestFullDiskLosesNothing(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	const script = "seq 2000 > a; rm -r dir; mkdir new; seq 1000 > new/b"
	for _, full := range []string{"root", "state", "both"} {
		t.Run(full, func(t *testing.T) {
			p := rig.NewProject(t, nil)
			disk := filepath.Join(p.Base, "disk")
			mount(t, p, "tmpfs", disk, "size=1m")
			if full != "state" {
				p.Root = filepath.Join(disk, "root")
			}
			if full != "root" {
				moveState(t, p, disk)
			}
			p.Write(map[string]string{"a": strings.Repeat("old\n", 2000), "dir/c": strings.Repeat("old\n", 2000)})
			old, landed := look(t, p.Root), bareResult(t, p, script)
			must(t, p, "bailiff", runArgs(script, append(anything, "--no-land")...)...)
			filler := filepath.Join(disk, "filler")
			for _, step := range []struct {
				command  string
				from, to picture
			}{{"apply", old, landed}, {"undo", landed, old}} {
				free := 0
				for fill(p, filler, 0); p.Exec("bailiff", step.command, "last").Status != 0; fill(p, filler, free) {
					step.from.check(t, p.Root, step.command+" failed")
					if free++; free > 50 {
						t.Fatalf("%s never succeeds", step.command)
					}
				}
				if step.to.check(t, p.Root, step.command+" succeeded"); free == 0 {
					t.Errorf("%s never met a full disk", step.command)
				}
				p.Must(os.Remove(filler))
			}
			for free := 0; landed.differences(look(t, p.Root)) != ""; free++ {
				old.check(t, p.Root, "a run failed")
				fill(p, filler, 0)
				if done := p.Exec("bailiff", "gc", "--all", "--withheld"); free == 0 && done.Status != 0 {
					t.Fatalf("gc on a full disk: %s", done.Stderr)
				}
				fill(p, filler, free)
				done := p.Exec("bailiff", runArgs("set -e; "+script, anything...)...)
				if free > 60 || strings.Contains(done.Stderr, "half changed") {
					t.Fatalf("with %d pages free: %s", free, done.Stderr)
				}
				// The kernel frees an earlier sandbox's pages late. If that is just after a write has failed, the failed command's changes land.
				if strings.Contains(done.Stderr, "seq: write error") && strings.Contains(done.Stderr, "\n  landed ") {
					p.Must(os.Remove(filler))
					must(t, p, "bailiff", "undo", "last")
				}
			}
		})
	}
}

// In a container both root and state lie on an overlay, which renames none of the image's folders.
func TestRootAndStateOnAnOverlay(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	p := rig.NewProject(t, busyProject())
	must(t, p, "sh", "-c", "mkdir ../image ../upper ../work; cp -a . ../image/root")
	container := filepath.Join(p.Base, "container")
	mount(t, p, "overlay", container, strings.ReplaceAll("userxattr,lowerdir=@/image,upperdir=@/upper,workdir=@/work", "@", p.Base))
	old, landed := look(t, p.Root), bareResult(t, p, busyScript)
	p.Root = filepath.Join(container, "root")
	moveState(t, p, container)
	must(t, p, "bailiff", runArgs(busyScript, anything...)...)
	landed.check(t, p.Root, "landed")
	must(t, p, "bailiff", "undo", "last")
	old.check(t, p.Root, "undone")
}

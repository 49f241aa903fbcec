package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

// A container's data volume belongs to another user, and neither the sensors nor the command can enter it.
func TestAnotherUsersShutFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs CAP_CHOWN, to give a folder to a second user")
	}
	// Not nobody, whose id stands in a user namespace for everyone else.
	const user = 4242
	for _, c := range []struct {
		ignored string
		mode    os.FileMode
		status  int
	}{{"volume", 0o700, 0}, {"volume", 0o711, 122}, {"other", 0o700, 122}} {
		p := rig.NewProject(t, map[string]string{".gitignore": c.ignored + "\n", "volume/sub/data": "x"})
		p.Must(os.Chmod(p.Root+"/volume", c.mode))
		p.Must(p.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", user), p.Base).Run())
		p.Must(os.Chown(p.Root+"/volume", 0, 0))
		for _, mode := range []string{"--in-place=false", "--in-place"} {
			run := p.Command("bailiff", "run", mode, "--", "true")
			run.SysProcAttr.Credential = &syscall.Credential{Uid: user, Gid: user}
			if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != c.status {
				t.Errorf("%+v, %s: %v\n%s", c, mode, run.ProcessState, out)
			}
		}
	}
}

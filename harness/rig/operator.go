package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// OperatorID is the user and group of the sensor service. It needs no entry in /etc/passwd.
const OperatorID = 64900

// Operator is an account of its own that can run the sensor service for a project.
type Operator struct {
	// State is its state folder, and Socket where it serves.
	State, Socket string
	project       *Project
}

// NewOperator skips the test unless this process may take on other user ids.
func (p *Project) NewOperator() *Operator {
	p.t.Helper()
	if os.Geteuid() != 0 {
		p.t.Skip("a second user id needs CAP_SETUID; run the tests as root")
	}
	base, err := os.MkdirTemp("", "bailiff-operator-")
	p.Must(err)
	p.t.Cleanup(func() { _ = os.RemoveAll(base) })
	p.Must(os.Chown(base, OperatorID, OperatorID))
	p.Must(os.Chmod(base, 0o755))
	return &Operator{filepath.Join(base, "state"), filepath.Join(base, "socket"), p}
}

// Command returns `bailiff ARGS`, to be run with the rights that the systemd unit gives.
func (o *Operator) Command(args ...string) *exec.Cmd {
	cmd := o.project.Command("bailiff", args...)
	cmd.Dir, cmd.Env = "/", []string{"BAILIFF_STATE_DIR=" + o.State}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: OperatorID, Gid: OperatorID}
	cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SETUID, unix.CAP_SETGID}
	return cmd
}

// Serve starts the service.
func (o *Operator) Serve(flags ...string) *Server {
	o.project.t.Helper()
	return o.project.Serve(o.Command(append([]string{"sensors", "serve", "--socket", o.Socket}, flags...)...))
}

// Anchors returns the project's keys and the operator's.
func (o *Operator) Anchors() *receipt.Anchors {
	o.project.t.Helper()
	lines, err := o.Command("sensors", "anchors").Output()
	o.project.Must(err)
	anchors, err := receipt.ParseAnchors(o.project.Exec("bailiff", "keys", "export").Stdout + string(lines))
	o.project.Must(err)
	return anchors
}

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// InitName is the first argument of a process that must call Init.
const InitName = "bailiff-init"

const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// setUpPowers is what init needs inside its own namespaces.
const setUpPowers = privilege.OverFiles | 1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN |
	1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_SETPCAP | 1<<unix.CAP_MKNOD | 1<<unix.CAP_KILL | 1<<unix.CAP_FSETID

// Sandbox is the enforcer's hold on one sandbox.
type Sandbox struct {
	// Files holds the views, sockets, seccomp listener and pty that Build asked for, and a pidfd of init.
	Files protocol.Files
	// Landlock is the ABI version in force, or 0.
	Landlock int

	conn *net.UnixConn
	init *os.Process
}

// Start makes the namespaces. It needs no Spec yet, so that they can be made while the caller works that out.
func Start(program string) (*Sandbox, error) {
	pidfd := -1
	attributes := &syscall.SysProcAttr{Cloneflags: namespaces, Setsid: true, PidFD: &pidfd}
	attributes.UidMappings, attributes.GidMappings = privilege.OwnIDs()
	if privilege.Held()&(1<<unix.CAP_SETUID) != 0 && os.Geteuid() == 0 {
		attributes.UidMappings, attributes.GidMappings = everyID("uid_map"), everyID("gid_map")
	} else if os.Geteuid() != 0 {
		attributes.AmbientCaps = setUpPowers.List()
	}
	conn, init, err := protocol.Spawn(program, []string{InitName}, []string{"GOMAXPROCS=2"}, attributes)
	if err != nil {
		return nil, privilege.NamespaceError(err)
	}
	s := &Sandbox{Files: protocol.Files{}, conn: conn, init: init}
	if pidfd >= 0 {
		s.Files[protocol.Sandbox] = os.NewFile(uintptr(pidfd), "init")
	}
	return s, nil
}

// everyID maps each id of the caller's namespace to itself: overlayfs cannot copy up a file whose owner is unmapped.
func everyID(file string) []syscall.SysProcIDMap {
	table, _ := os.ReadFile("/proc/self/" + file) // with no ranges, starting init fails and says so
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(table)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// PID returns init's process id.
func (s *Sandbox) PID() int { return s.init.Pid }

// Build sets the sandbox up, with stdio as the command's standard streams.
func (s *Sandbox) Build(spec *Spec, stdio protocol.Files) error {
	err := protocol.Send(s.conn, spec, stdio)
	var answer built
	var files protocol.Files
	if err == nil {
		answer, files, err = protocol.Receive[built](s.conn)
	}
	for handle, file := range files {
		s.Files[handle] = file
	}
	s.Landlock = answer.Landlock
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, unix.EPIPE):
		return errors.New("the sandbox died while it was being set up; `bailiff doctor` tries each step")
	case err != nil:
		return fmt.Errorf("set up the sandbox: %w", err)
	case answer.Failure != "":
		return errors.New(answer.Failure)
	}
	return nil
}

// Run starts the command. Wait then says how it ended.
func (s *Sandbox) Run() { s.send(order{}) }

// Signal signals the command's process group, as a terminal would.
func (s *Sandbox) Signal(signal unix.Signal) { s.send(order{Signal: signal}) }

// SignalAll signals every process in the sandbox.
func (s *Sandbox) SignalAll(signal unix.Signal) { s.send(order{Signal: signal, Everyone: true}) }

func (s *Sandbox) send(o order) {
	_ = protocol.Send(s.conn, o, nil) // Wait reports an init that has gone
}

// Wait returns once the command has ended and no process but init is left.
func (s *Sandbox) Wait() Exit {
	exit, _, err := protocol.Receive[Exit](s.conn)
	if err != nil {
		// The kernel lets init be reaped only after the rest of its namespace.
		s.Destroy()
		_, _ = s.init.Wait()
		return Exit{Outcome: receipt.Outcome{Ending: receipt.EndSandboxLost, ExitCode: 128 + int(unix.SIGKILL)}}
	}
	return exit
}

// Destroy kills init, and with it every process in the sandbox.
func (s *Sandbox) Destroy() { _ = s.init.Kill() }

// Close destroys the sandbox and waits until its processes are gone. It may be called again.
func (s *Sandbox) Close() {
	s.Destroy()
	s.conn.Close()
	_, _ = s.init.Wait() // Wait may have reaped it
	// The view is now the last hold on the overlay, and unmounting frees an inode for each file that was opened.
	if view := s.Files[protocol.View]; view != nil {
		protocol.Abandon(s.Files.Close, int(view.Fd()))
	}
	s.Files.Close()
	clear(s.Files)
}

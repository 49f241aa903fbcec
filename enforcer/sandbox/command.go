package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// The exit statuses that a shell gives a command it cannot start.
const (
	statusNotExecutable = 126
	statusNotFound      = 127
)

// command is the sandbox's command, inside init.
type command struct {
	spec       *Spec
	stdio      [3]*os.File
	attributes syscall.SysProcAttr
	start      chan struct{}
	started    chan error
	pid        int
}

func newCommand(spec *Spec, stdio protocol.Files) *command {
	return &command{
		spec: spec, stdio: [3]*os.File{stdio[Stdin], stdio[Stdout], stdio[Stderr]},
		attributes: syscall.SysProcAttr{Setsid: true}, start: make(chan struct{}), started: make(chan error),
	}
}

// openTerminal gives each stream that has no descriptor the far end of a new pty, and returns the master.
func (c *command) openTerminal() (*os.File, error) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0),
		unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &c.spec.Terminal.Size),
		unix.IoctlSetTermios(master, unix.TCSETS, &c.spec.Terminal.Modes),
	)
	for i := range c.stdio {
		if c.stdio[i] == nil && err == nil {
			// The sandbox's devpts is new, so this is its first terminal.
			c.stdio[i], err = os.OpenFile("/dev/pts/0", os.O_RDWR|unix.O_NOCTTY, 0)
			c.attributes.Setctty, c.attributes.Ctty = true, i
		}
	}
	return os.NewFile(uintptr(master), "master"), err
}

// prepare confines a thread that will start the command and then exit, so that the rest of init stays free.
func (c *command) prepare(writable []part) (confined confinement, err error) {
	if err := unix.Chdir(c.spec.Dir); err != nil {
		return confined, fmt.Errorf("enter %s in the sandbox: %w", c.spec.Dir, err)
	}
	ready := make(chan error)
	go func() {
		runtime.LockOSThread()
		var err error
		confined, err = confine(c.spec, writable)
		if ready <- err; err == nil {
			<-c.start
			c.started <- c.spawn()
		}
	}()
	err = <-ready
	return confined, err
}

func (c *command) spawn() error {
	for _, variable := range c.spec.Env {
		if value, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			_ = os.Setenv("PATH", value) // it came from an environment
		}
	}
	argv := c.spec.Command
	program, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return errors.Unwrap(err)
	}
	attributes := &syscall.ProcAttr{Env: c.spec.Env, Sys: &c.attributes}
	for _, stream := range c.stdio {
		attributes.Files = append(attributes.Files, stream.Fd())
	}
	if c.pid, err = syscall.ForkExec(program, argv, attributes); errors.Is(err, unix.ENOEXEC) {
		// As execvp does, for a script with no #! line.
		c.pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, argv[1:]...), attributes)
	}
	return err
}

// run starts the command, obeys the enforcer's orders, and returns once init is alone again.
func (c *command) run(conn *net.UnixConn) Exit {
	began := time.Now()
	close(c.start)
	err := <-c.started
	for _, stream := range c.stdio {
		stream.Close()
	}
	if err != nil {
		return c.unstarted(err)
	}
	// Only now: an ignored signal stays ignored across exec.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGABRT)
	go c.obey(conn)
	var flooded atomic.Bool
	if c.spec.MaxTasks > 0 {
		go boundTasks(c.spec.MaxTasks, &flooded)
	}
	outcome := c.reap()
	if flooded.Load() {
		outcome.Ending = receipt.EndProcessLimit
	}
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // fails only on a bad argument
	outcome.Usage = receipt.Usage{
		Wall: time.Since(began), User: time.Duration(usage.Utime.Nano()), System: time.Duration(usage.Stime.Nano()),
		PeakMemoryBytes: usage.Maxrss << 10,
	}
	return Exit{Outcome: outcome}
}

func (c *command) unstarted(err error) Exit {
	name := c.spec.Command[0]
	switch {
	case name == "":
		return Exit{receipt.Outcome{Ending: receipt.EndEmptyCommand, ExitCode: statusNotFound}, "the command's name is empty"}
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, unix.ENOENT):
		return Exit{
			receipt.Outcome{Ending: receipt.EndNotFound, ExitCode: statusNotFound},
			name + ": it, or its interpreter, is not in the sandbox; --mount FOLDER lends a folder of the host's",
		}
	}
	return Exit{receipt.Outcome{Ending: receipt.EndNotExecutable, ExitCode: statusNotExecutable}, fmt.Sprintf("%s: %v", name, err)}
}

func (c *command) obey(conn *net.UnixConn) {
	for {
		o, _, err := protocol.Receive[order](conn)
		if err != nil {
			os.Exit(0)
		}
		target := -c.pid
		if o.Everyone {
			target = everyone
		}
		_ = unix.Kill(target, o.Signal) // they may have just exited
	}
}

// everyone is, to kill(2), each process in init's pid namespace but init.
const everyone = -1

// reap collects orphans until the command exits, and then ends whatever it left running.
func (c *command) reap() (outcome receipt.Outcome) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return outcome
		}
		if pid != c.pid || outcome.Ending != "" {
			continue
		}
		if status.Stopped() {
			// It asked its parent to trace it.
			_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(pid), 0, uintptr(status.StopSignal()), 0, 0)
			continue
		}
		outcome = receipt.Outcome{Ending: receipt.EndExit, ExitCode: privilege.ShellStatus(status)}
		if status.Signaled() {
			outcome.Ending, outcome.Signal = receipt.EndSignal, unix.SignalName(status.Signal())
		}
		_ = unix.Kill(everyone, unix.SIGKILL) // there may be none
	}
}

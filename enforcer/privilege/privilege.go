// Package privilege gives an ordinary user's enforcer power over that user's own files.
//
// A command can leave entries of mode 000, and overlayfs always leaves one.
// Inside a user namespace that maps only the caller, the enforcer and its
// sensors can read and remove them, and gain nothing over anyone else's.
package privilege

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Self names the running program, even if its file has been replaced.
const Self = "/proc/self/exe"

// Relayed lists the signals that are passed on towards the command.
var Relayed = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}

// Capabilities is a set of capabilities, one bit each.
type Capabilities uint64

// OverFiles is what lets root work on files that it does not own.
const OverFiles Capabilities = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_CHOWN

// List returns the capabilities' numbers.
func (c Capabilities) List() []uintptr {
	var numbers []uintptr
	for number := range uintptr(64) {
		if c&(1<<number) != 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Held returns what the calling thread is permitted.
func Held() Capabilities {
	var data [2]unix.CapUserData
	_ = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &data[0]) // fails only on a bad header
	return Capabilities(data[1].Permitted)<<32 | Capabilities(data[0].Permitted)
}

// Set changes the calling thread's capabilities. The caller has locked the thread.
func Set(effective, permitted Capabilities) error {
	data := [2]unix.CapUserData{
		{Effective: uint32(effective), Permitted: uint32(permitted)},
		{Effective: uint32(effective >> 32), Permitted: uint32(permitted >> 32)},
	}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &data[0])
}

// OwnIDs maps the caller's user and group to themselves.
func OwnIDs() (users, groups []syscall.SysProcIDMap) {
	user, group := os.Geteuid(), os.Getegid()
	return []syscall.SysProcIDMap{{ContainerID: user, HostID: user, Size: 1}},
		[]syscall.SysProcIDMap{{ContainerID: group, HostID: group, Size: 1}}
}

// Acquire returns at once if the process has the power. Otherwise it runs the
// whole program again in a user namespace and exits as that does, so it must
// be called before anything is changed or read from standard input.
func Acquire() error {
	if os.Geteuid() == 0 || Held()&OverFiles == OverFiles {
		return nil
	}
	signals := make(chan os.Signal, len(Relayed))
	Notify(signals)
	users, groups := OwnIDs()
	inner := &exec.Cmd{Path: Self, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, UidMappings: users, GidMappings: groups,
		AmbientCaps: (OverFiles | 1<<unix.CAP_DAC_READ_SEARCH).List(), Pdeathsig: unix.SIGKILL,
	}}
	if err := inner.Start(); err != nil {
		signal.Stop(signals)
		return NamespaceError(err)
	}
	go func() {
		for received := range signals {
			_ = inner.Process.Signal(received) // it may have just exited
		}
	}()
	if err := inner.Wait(); inner.ProcessState == nil {
		return err
	}
	os.Exit(ShellStatus(inner.ProcessState.Sys().(syscall.WaitStatus)))
	return nil
}

// Notify sends the relayed signals to signals, except those that the caller ignores, as under nohup.
func Notify(signals chan<- os.Signal) {
	for _, relayed := range Relayed {
		if !signal.Ignored(relayed) {
			signal.Notify(signals, relayed)
		}
	}
}

// ShellStatus returns the exit status that a shell would report.
func ShellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// NamespaceError explains why a user namespace could not be made or used.
func NamespaceError(err error) error {
	cause := "Docker's seccomp profile, AppArmor on Ubuntu 24.04 and kernel.unprivileged_userns_clone=0 each forbid them"
	if errors.Is(err, unix.ENOSPC) {
		cause = "a limit in /proc/sys/user/max_*_namespaces is used up or zero"
	}
	return fmt.Errorf("the sandbox needs user namespaces: %w\n%s; `bailiff doctor` names the fix for this machine", err, cause)
}

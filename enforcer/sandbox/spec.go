// Package sandbox confines one command.
//
// [Start] runs bailiff again, as the first process of new user, mount, pid,
// net, ipc, uts and cgroup namespaces; that process must call [Init]. It builds
// the file system that a [Spec] describes, and hands back the descriptors that
// sensors watch. On [Sandbox.Run] it starts the command with no capabilities,
// under Landlock and a seccomp filter, and ends every process once that exits.
package sandbox

import (
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Kind is what an Entry puts at its path.
type Kind uint8

// The kinds of entry. Of those with one path, a later kind covers an earlier one.
const (
	// Private is an empty, writable folder that vanishes with the sandbox.
	Private Kind = iota
	// Link is a symlink to Content, and File a file that holds it.
	Link
	File
	// ReadOnly and Writable show the host's Source.
	ReadOnly
	Writable
	// Overlay shows Layers, and sends writes to Upper.
	Overlay
	// Mask covers whatever another entry shows at the path.
	Mask
	device
	terminals
	processes
)

// Entry is one part of the sandbox's file system.
type Entry struct {
	Kind Kind
	// Path is absolute, and passes through no symlink.
	Path    string
	Source  string
	Content string
	Mode    fs.FileMode
	// Layers are the host's folders, topmost first. Upper and Work are made if
	// they are missing; relative ones lie in the tmpfs that Memory names.
	Layers      []string
	Upper, Work string
	// Hidden paths are absent from an Overlay.
	Hidden []receipt.Path
	// Optional entries are left out if the host cannot provide them.
	Optional bool
	// View, if set, names the descriptor of this entry in Sandbox.Files.
	View protocol.Handle
}

// Terminal asks for a pty, which serves every standard stream that has no descriptor of its own.
type Terminal struct {
	Size  unix.Winsize
	Modes unix.Termios
}

// Spec is a sandbox and its command.
type Spec struct {
	Command, Env []string
	// Dir is where the command starts.
	Dir       string
	Entries   []Entry
	Listeners []netgrant.Listener
	Terminal  *Terminal
	// FileOverride leaves the command root's power over file ownership.
	FileOverride bool
	// WatchExec has program starts notified.
	WatchExec bool
	// MaxTasks, unless 0, ends a sandbox that holds more threads than this.
	MaxTasks int
}

// Descriptors that go to the sandbox with its Spec, and those that may come back.
const (
	Stdin    protocol.Handle = "stdin"
	Stdout   protocol.Handle = "stdout"
	Stderr   protocol.Handle = "stderr"
	Master   protocol.Handle = "master"
	Memory   protocol.Handle = "memory"
	Resolver protocol.Handle = "resolver"
)

// built is init's answer to a Spec.
type built struct {
	Failure  string
	Landlock int
}

// order is a later message to init. The first starts the command.
type order struct {
	Signal unix.Signal
	// Everyone widens the signal from the command's process group to the whole sandbox.
	Everyone bool
}

// Exit is how the command ended.
type Exit struct {
	Outcome receipt.Outcome
	// Problem says why a command could not be started.
	Problem string
}

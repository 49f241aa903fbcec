package streams

import (
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/bailiff/bailiff/enforcer/sandbox"
)

// terminal joins the caller's terminal to the sandbox's pty.
type terminal struct {
	sandbox.Terminal
	screen int
	// keyboard is set if the caller's input is this terminal too, and this job's to read.
	keyboard *os.File
	master   int
	cooked   *term.State
}

func findTerminal(caller Caller) *terminal {
	screen, isFile := caller.Out.(*os.File)
	if !isFile {
		return nil
	}
	t := &terminal{screen: descriptor(screen), master: -1}
	modes, errModes := unix.IoctlGetTermios(t.screen, unix.TCGETS)
	size, errSize := unix.IoctlGetWinsize(t.screen, unix.TIOCGWINSZ)
	if errModes != nil || errSize != nil {
		return nil
	}
	t.Modes, t.Size = *modes, *size
	if caller.In != nil && samePlace(caller.In, screen) && !inBackground(t.screen) {
		t.keyboard = caller.In
	} else {
		// The caller's terminal keeps its modes, and must be the only one to translate line ends.
		t.Modes.Oflag &^= unix.OPOST
	}
	return t
}

func inBackground(fd int) bool {
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// attach returns a descriptor from which to read the command's output.
func (t *terminal) attach(r *Relay, master *os.File) int {
	t.master = descriptor(master)
	output, err := unix.FcntlInt(uintptr(t.master), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil || unix.SetNonblock(output, true) != nil {
		return -1
	}
	if t.keyboard != nil {
		t.take()
		r.running.Go(func() { r.pour(descriptor(t.keyboard), t.master) })
	}
	return output
}

// take passes every key, Ctrl-C included, to the pty.
func (t *terminal) take() {
	if t.keyboard != nil && t.cooked == nil && !inBackground(t.screen) {
		t.cooked, _ = term.MakeRaw(t.screen) // a terminal that has hung up has no modes
	}
}

func (t *terminal) release() {
	if t.cooked != nil {
		_ = term.Restore(t.screen, t.cooked) // as in take
		t.cooked = nil
	}
}

// Resize gives the pty the present size of the caller's terminal.
func (r *Relay) Resize() {
	if r.terminal == nil {
		return
	}
	if size, err := unix.IoctlGetWinsize(r.terminal.screen, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(r.terminal.master, unix.TIOCSWINSZ, size) // the command may have ended
	}
}

// Suspended gives the terminal back for as long as pause runs.
func (r *Relay) Suspended(pause func()) {
	if r.terminal != nil {
		r.terminal.release()
		defer r.Resize()
		defer r.terminal.take()
	}
	pause()
}

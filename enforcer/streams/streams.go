// Package streams stands between a command and its caller's standard streams.
//
// The command gets pipes or a pty of its own, never the caller's files, which
// it could reopen, seek in or truncate. Output is passed on as it comes, and
// also digested and logged with the secrets masked.
package streams

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Caller holds the caller's streams. A nil In is empty, and a nil writer discards.
type Caller struct {
	In       *os.File
	Out, Err io.Writer
}

// OutputFiles returns the paths of the regular files that output is redirected to.
func (c Caller) OutputFiles() (names []string) {
	for _, w := range []io.Writer{c.Out, c.Err} {
		if info := describe(w); info != nil && info.Mode().IsRegular() {
			if name, err := os.Readlink(sandbox.DescriptorPath(descriptor(w.(*os.File)))); err == nil {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(names)
}

// Relay carries one command's streams.
type Relay struct {
	// Files and Terminal tell the sandbox what to give the command.
	Files    protocol.Files
	Terminal *sandbox.Terminal

	caller Caller
	// Our ends of the pipes, or -1.
	in, out, err int
	// stop is raised once the command has ended.
	stop     protocol.Halt
	running  sync.WaitGroup
	flushed  chan struct{}
	terminal *terminal
}

// Open chooses the command's streams: a pty if the caller's output is a terminal, else pipes.
func Open(caller Caller) (r *Relay, err error) {
	r = &Relay{Files: protocol.Files{}, caller: caller, in: -1, out: -1, err: -1}
	if r.stop, err = protocol.NewHalt(); err != nil {
		return nil, err
	}
	if r.terminal = findTerminal(caller); r.terminal != nil {
		r.Terminal = &r.terminal.Terminal
	}
	var errIn, errOut, errErr error
	if r.terminal == nil || r.terminal.keyboard == nil {
		r.in, errIn = r.pipe(sandbox.Stdin)
	}
	if r.terminal == nil {
		r.out, errOut = r.pipe(sandbox.Stdout)
	}
	// Two pipes to one place would lose the order of their lines.
	if !r.Merged() {
		r.err, errErr = r.pipe(sandbox.Stderr)
	} else if r.terminal == nil {
		r.Files[sandbox.Stderr] = r.Files[sandbox.Stdout]
	}
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		r.Close()
		return nil, fmt.Errorf("make the command's pipes: %w", err)
	}
	return r, nil
}

func (r *Relay) pipe(handle protocol.Handle) (ours int, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return -1, err
	}
	if handle == sandbox.Stdin {
		ends[0], ends[1] = ends[1], ends[0]
	}
	r.Files[handle] = os.NewFile(uintptr(ends[1]), string(handle))
	return ends[0], unix.SetNonblock(ends[0], true)
}

// Merged reports whether both outputs are one stream.
func (r *Relay) Merged() bool { return samePlace(r.caller.Out, r.caller.Err) }

func samePlace(a, b io.Writer) bool {
	first, second := describe(a), describe(b)
	if first == nil || second == nil {
		return a != nil && a == b
	}
	return os.SameFile(first, second)
}

// describe returns the file behind w, or nil if there is none.
func describe(w io.Writer) os.FileInfo {
	file, _ := w.(*os.File)
	info, _ := file.Stat()
	return info
}

// Start begins to carry the streams, once the sandbox has its ends. master is its pty, if it has one.
func (r *Relay) Start(master *os.File, stdout, stderr *Record) {
	r.Files.Close()
	if r.terminal != nil {
		r.out = r.terminal.attach(r, master)
	}
	if in := r.in; in >= 0 {
		r.running.Go(func() { r.feed(in) })
	}
	if out := r.out; out >= 0 {
		r.running.Go(func() { r.drain(out, r.caller.Out, stdout) })
	}
	if err := r.err; err >= 0 {
		r.running.Go(func() { r.drain(err, r.caller.Err, stderr) })
	}
	r.in, r.out, r.err = -1, -1, -1
}

// Flush says that the command has ended. The channel is closed once the caller has all that it wrote.
func (r *Relay) Flush() <-chan struct{} {
	if r.flushed == nil {
		r.flushed = make(chan struct{})
		r.stop.Raise()
		go func() {
			r.running.Wait()
			for _, fd := range []int{r.in, r.out, r.err} {
				unix.Close(fd)
			}
			r.stop.Close()
			close(r.flushed)
		}()
	}
	return r.flushed
}

// Close gives the terminal back, and does not wait for Flush. It may be called again.
func (r *Relay) Close() {
	r.Flush()
	if r.terminal != nil {
		r.terminal.release()
	}
	r.Files.Close()
}

// await waits for events on fd or for the command's end, and reports which have come.
func (r *Relay) await(fd int, events int16) (ready int16, ended bool) {
	for {
		watched := [...]unix.PollFd{{Fd: int32(fd), Events: events}, r.stop.PollFd()}
		if _, err := unix.Poll(watched[:], -1); !errors.Is(err, unix.EINTR) {
			return watched[0].Revents, err != nil || watched[1].Revents != 0
		}
	}
}

const (
	smallChunk = 8 << 10
	largeChunk = 1 << 20
)

// drain closes from if the caller stops reading, so that the command gets SIGPIPE as it would bare.
func (r *Relay) drain(from int, to io.Writer, record *Record) {
	defer unix.Close(from)
	if to == nil {
		to = io.Discard
	}
	buffer := make([]byte, smallChunk)
	for {
		n, err := unix.Read(from, buffer)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			if ready, _ := r.await(from, unix.POLLIN); ready != 0 {
				continue
			}
		}
		if n <= 0 {
			return
		}
		_, err = to.Write(buffer[:n])
		if !record.add(buffer[:n], err) {
			return
		}
		if n == smallChunk && len(buffer) == smallChunk {
			buffer = make([]byte, largeChunk/4)
			enlarge(from)
		}
	}
}

func enlarge(pipe int) {
	_, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, largeChunk) // a small pipe is only slower
}

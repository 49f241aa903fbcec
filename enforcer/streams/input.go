package streams

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// carefulBytes is how much input is handed over without reading ahead of the command.
const carefulBytes = 256 << 10

// feed passes the caller's input to a pipe. It takes from the caller only what
// the command has read, so that `while read line; do bailiff run ...; done` keeps its lines.
func (r *Relay) feed(pipe int) {
	defer unix.Close(pipe)
	if r.caller.In == nil {
		return
	}
	source := descriptor(r.caller.In)
	// A pipe of one page is writable again only when it is empty.
	page, err := unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, 1)
	for fed := 0; err == nil && fed < carefulBytes; {
		if _, ended := r.await(source, unix.POLLIN); ended {
			return
		}
		var lent int
		if lent, err = lend(source, pipe, page); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			err = nil
			continue
		} else if err != nil {
			break
		}
		if lent == 0 {
			return
		}
		r.await(pipe, unix.POLLOUT)
		unread, _ := unix.IoctlGetInt(pipe, unix.TIOCINQ)
		if _, err = io.CopyN(io.Discard, r.caller.In, int64(lent-unread)); unread > 0 {
			return
		}
		fed += lent
	}
	enlarge(pipe)
	r.pour(source, pipe)
}

// lend copies the next bytes of source to pipe, and leaves them in source too.
func lend(source, pipe, most int) (int, error) {
	lent, err := unix.Tee(source, pipe, most, unix.SPLICE_F_NONBLOCK)
	if !errors.Is(err, unix.EINVAL) {
		if errors.Is(err, unix.EPIPE) {
			return 0, nil
		}
		return int(lent), err
	}
	buffer := make([]byte, most)
	n, _, err := unix.Recvfrom(source, buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	if errors.Is(err, unix.ENOTSOCK) {
		var offset int64
		if offset, err = unix.Seek(source, 0, io.SeekCurrent); err == nil {
			n, err = unix.Pread(source, buffer, offset)
		}
	}
	if err != nil {
		return 0, err
	}
	n, _ = unix.Write(pipe, buffer[:n]) // a command that has closed its input wants no more
	return max(n, 0), nil
}

// pour copies until source or the command ends.
func (r *Relay) pour(source, to int) {
	buffer := make([]byte, 64<<10)
	for {
		if _, ended := r.await(source, unix.POLLIN); ended {
			return
		}
		if inBackground(source) {
			// A read would stop the whole run, and the keys are meant for another job.
			_, _ = unix.Poll([]unix.PollFd{r.stop.PollFd()}, 200)
			continue
		}
		n, err := unix.Read(source, buffer)
		if n <= 0 && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return
		}
		for rest := buffer[:max(n, 0)]; len(rest) > 0; {
			if ready, ended := r.await(to, unix.POLLOUT); ended || ready != unix.POLLOUT {
				return
			}
			written, _ := unix.Write(to, rest) // the next poll tells a full pipe from a closed one
			rest = rest[max(written, 0):]
		}
	}
}

// descriptor is Fd, but leaves the file's blocking mode, which other processes share, alone.
func descriptor(file *os.File) int {
	fd := -1
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(own uintptr) { fd = int(own) })
	}
	return fd
}

package exec

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxCommandLine bounds the arguments kept for one start.
	maxCommandLine = 32 << 10
	// cutShort replaces the arguments past that. None is kept in part, since part of a secret would not be masked.
	cutShort = "…"
)

// process is an open /proc folder, which never comes to mean a later process with the same id.
type process struct{ pid, folder int }

func openProcess(pid int) (process, error) {
	folder, err := unix.Open("/proc/"+strconv.Itoa(pid), unix.O_PATH|unix.O_CLOEXEC, 0)
	return process{pid, folder}, err
}

// openProcessOf returns the process that thread belongs to.
func openProcessOf(thread int) (process, error) {
	p, err := openProcess(thread)
	if err != nil || p.hasThread(thread) {
		return p, err
	}
	defer p.close()
	var buffer [512]byte
	status, _ := p.read("status", buffer[:])
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	leader, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(leader) // there is no /proc/0
	return openProcess(pid)
}

func (p process) close() {
	if p.folder > 0 {
		unix.Close(p.folder)
	}
}

func (p process) hasThread(thread int) bool {
	return !errors.Is(unix.Tgkill(p.pid, thread, 0), unix.ESRCH)
}

// programOf returns the file that one of p's threads runs. A leader that has exited has none.
func (p process) programOf(thread int) (stamp, error) {
	link := "exe"
	if thread != p.pid {
		link = "task/" + strconv.Itoa(thread) + "/exe"
	}
	var stat unix.Stat_t
	err := unix.Fstatat(p.folder, link, &stat, 0)
	return stampOf(&stat), err
}

func (p process) runs(thread int, program stamp) bool {
	now, err := p.programOf(thread)
	return err == nil && now.sameFile(program)
}

func (p process) read(name string, buffer []byte) ([]byte, error) {
	fd, err := unix.Openat(p.folder, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	size, err := unix.Read(fd, buffer)
	return buffer[:max(size, 0)], err
}

// image is what the kernel has loaded into a process.
type image struct {
	// program is opened only if it is not the file that was expected.
	program, opened *file
	args            []string
	lineage         lineage
}

func (p process) image(expected *file) (i image, err error) {
	if i.lineage, err = p.lineage(); err != nil {
		return i, err
	}
	var buffer [maxCommandLine]byte
	line, err := p.read("cmdline", buffer[:])
	if err != nil {
		return i, err
	}
	i.args = strings.Split(string(line), "\x00")
	if i.args = i.args[:len(i.args)-1]; len(line) == len(buffer) {
		i.args = append(i.args, cutShort)
	}
	if i.program = expected; expected == nil || !p.runs(p.pid, expected.stamp) {
		i.opened, err = adopt(unix.Openat(p.folder, "exe", unix.O_PATH|unix.O_CLOEXEC, 0))
		i.program = i.opened
	}
	return i, err
}

// lineage places a process among the others.
type lineage struct {
	pid, parent int
	// born is in hundredths of a second, and tells processes that had the same id apart.
	born uint64
}

func (p process) lineage() (lineage, error) {
	var buffer [1024]byte
	stat, err := p.read("stat", buffer[:])
	// The fields of proc_pid_stat(5), counted from the one after the name, which may hold anything.
	const parentField, bornField = 1, 19
	fields := bytes.SplitN(bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:]), []byte(" "), bornField+2)
	if err != nil || len(fields) <= bornField {
		return lineage{}, errHidden
	}
	parent, _ := strconv.Atoi(string(fields[parentField]))
	born, _ := strconv.ParseUint(string(fields[bornField]), 10, 64)
	return lineage{p.pid, parent, born}, nil
}

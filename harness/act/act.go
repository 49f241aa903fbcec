// Package act does, for the corpus's commands, what a shell and coreutils cannot.
package act

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Name is what a case calls the program.
const Name = "act"

type verb struct {
	operands string
	do       func(args []string) error
}

func verbs() map[string]verb {
	return map[string]verb{
		"map-read":    {"FILE", func(a []string) error { return mapped(a[0], unix.PROT_READ, func(b []byte) { fmt.Println(b[0]) }) }},
		"map-write":   {"FILE LETTERS", func(a []string) error { return mapWrite(a[0], a[1]) }},
		"rename":      {"OLD NEW", func(a []string) error { return unix.Rename(a[0], a[1]) }},
		"retime":      {"PATH", func(a []string) error { return unix.Utimes(a[0], []unix.Timeval{{Sec: 1}, {Sec: 1}}) }},
		"set-xattr":   {"PATH NAME VALUE", func(a []string) error { return unix.Setxattr(a[0], a[1], []byte(a[2]), 0) }},
		"whiteout":    {"PATH", func(a []string) error { return unix.Mknod(a[0], unix.S_IFCHR, 0) }},
		"nameless":    {"FOLDER", func(a []string) error { return writeNameless(a[0]) }},
		"dig":         {"DEPTH TEXT", func(a []string) error { return dig(a[0], a[1]) }},
		"flood":       {"open|write FILE FILE", func(a []string) error { return flood(a[0] == "write", a[1:]) }},
		"mount":       {"TYPE FOLDER OPTIONS", func(a []string) error { return unix.Mount(a[0], a[1], a[0], 0, a[2]) }},
		"denied-call": {"", func([]string) error { return unix.Unshare(unix.CLONE_NEWUSER) }},
		"fetch":       {"HOST:PORT", func(a []string) error { return fetch(a[0]) }},
		"ask-proxy":   {"HOST:PORT", func(a []string) error { return askProxy(a[0]) }},
	}
}

// Do carries out one verb.
func Do(args []string) error {
	all := verbs()
	if len(args) > 0 {
		if v, known := all[args[0]]; known && len(args)-1 == len(strings.Fields(v.operands)) {
			return v.do(args[1:])
		}
	}
	usage := "usage:"
	for _, name := range slices.Sorted(maps.Keys(all)) {
		usage += fmt.Sprintf("\n  %s %s %s", Name, name, all[name].operands)
	}
	return errors.New(usage)
}

func mapped(name string, protection int, use func([]byte)) error {
	flags := os.O_RDONLY
	if protection&unix.PROT_WRITE != 0 {
		flags = os.O_RDWR
	}
	file, err := os.OpenFile(name, flags, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	mapping, err := unix.Mmap(int(file.Fd()), 0, 1, protection, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	use(mapping)
	return unix.Munmap(mapping)
}

// mapWrite puts each letter in turn in the file's first byte. It reads first, since tmpfs then sets no time.
func mapWrite(name, letters string) error {
	return mapped(name, unix.PROT_READ|unix.PROT_WRITE, func(mapping []byte) {
		for _, letter := range []byte(letters) {
			fmt.Printf("%c to %c\n", mapping[0], letter)
			mapping[0] = letter
		}
	})
}

func writeNameless(folder string) error {
	file, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil // overlays have had O_TMPFILE since Linux 6.10
	} else if err != nil {
		return err
	}
	_, err = file.WriteString("x")
	return errors.Join(err, file.Close())
}

// dig appends text to a file beneath folders whose names have 200 bytes each.
func dig(depth, text string) error {
	levels, err := strconv.Atoi(depth)
	for name := strings.Repeat("d", 200); err == nil && levels > 0; levels-- {
		_ = os.Mkdir(name, 0o755) // it may exist
		err = os.Chdir(name)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile("deep", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// flood raises more events than a queue holds. The files take turns, since the kernel merges repeats.
func flood(write bool, names []string) error {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if err != nil {
		return err
	}
	events, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	open := make([]*os.File, len(names))
	for i := 0; err == nil && i <= events; i++ {
		turn := i % len(names)
		if open[turn] == nil || !write {
			open[turn].Close()
			open[turn], err = os.OpenFile(names[turn], os.O_WRONLY|os.O_CREATE, 0o644)
		}
		if err == nil && write {
			_, err = open[turn].WriteAt([]byte{'x'}, 0)
		}
	}
	return err
}

func head(line, host string) string {
	return line + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n"
}

func fetch(address string) error { return request(address, head("GET /", address)) }

func askProxy(address string) error {
	proxy := strings.Trim(strings.TrimPrefix(os.Getenv("HTTPS_PROXY"), "http:"), "/")
	return request(proxy, head("CONNECT "+address, address)+head("GET /", address))
}

func request(server, message string) error {
	conn, err := net.Dial("tcp", server)
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprint(conn, message)
	// A proxy that refuses may hang up on what it has not read.
	if _, err = io.Copy(os.Stdout, conn); errors.Is(err, unix.ECONNRESET) {
		return nil
	}
	return err
}

package service

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Everyone, as a group, opens the socket to all users.
const Everyone = -1

// Listen makes the socket at an absolute path, for the members of group.
func Listen(path string, group int) (*net.UnixListener, error) {
	if longest := len(unix.RawSockaddrUnix{}.Path) - 1; len(path) > longest {
		return nil, fmt.Errorf("a socket's path has at most %d bytes, and %s has %d", longest, path, len(path))
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	// bind(2) takes the socket's mode from the umask.
	mode := 0o666
	if group != Everyone {
		mode = 0o600
	}
	umask := unix.Umask(0o777 &^ mode)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if unix.Umask(umask); err != nil || group == Everyone {
		return listener, err
	}
	if err := errors.Join(os.Lchown(path, -1, group), os.Chmod(path, 0o660)); err != nil {
		listener.Close()
		return nil, fmt.Errorf("%w; the service's account must be in that group", err)
	}
	return listener, nil
}

// removeStale removes the socket of a service that was killed, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // listening says what is wrong
	}
	if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists and is not a socket", path)
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		conn.Close()
		return fmt.Errorf("a service is already listening on %s", path)
	}
	if !errors.Is(err, unix.ECONNREFUSED) {
		return err
	}
	return os.Remove(path)
}

package service

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// caller is the account at the other end of a connection, as the kernel recorded it at connect(2).
type caller struct {
	user, group uint32
	groups      []int
}

func onSocket(conn *net.UnixConn, use func(socket int) error) (err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(socket uintptr) { err = use(int(socket)) })
	return errors.Join(closed, err)
}

func identify(conn *net.UnixConn) (who caller, err error) {
	err = onSocket(conn, func(socket int) error {
		peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			who.user, who.group = peer.Uid, peer.Gid
			who.groups, err = peerGroups(socket)
		}
		return err
	})
	if err != nil {
		return who, fmt.Errorf("identify the caller: %w", err)
	}
	return who, nil
}

// duplicate is conn.File for a socket that another process will poll: the Fd
// method of what conn.File returns would make the socket block for both.
func duplicate(conn *net.UnixConn) (file *os.File, err error) {
	err = onSocket(conn, func(socket int) error {
		second, err := unix.FcntlInt(uintptr(socket), unix.F_DUPFD_CLOEXEC, 0)
		if err == nil {
			file = os.NewFile(uintptr(second), "caller")
		}
		return err
	})
	return file, err
}

// checkSameNetwork keeps a caller in a container from reaching the host's network through the
// NETWORK sensor. An accepted Unix socket belongs to the network namespace of the one who connected.
func checkSameNetwork(accepted, own *net.UnixConn) error {
	var cookies [2]uint64
	for i, conn := range []*net.UnixConn{accepted, own} {
		err := onSocket(conn, func(socket int) (err error) {
			cookies[i], err = unix.GetsockoptUint64(socket, unix.SOL_SOCKET, unix.SO_NETNS_COOKIE)
			return err
		})
		if err != nil {
			return fmt.Errorf("find the caller's network namespace, which needs Linux 5.14: %w", err)
		}
	}
	if cookies[0] != cookies[1] {
		return errors.New("the operator's sensors are in another network namespace than the caller; --net needs a service in the same one")
	}
	return nil
}

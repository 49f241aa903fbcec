package sandbox

import (
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// HostName is the sandbox's name for itself.
const HostName = "bailiff"

// raiseLoopback gives the sandbox 127.0.0.1 and ::1.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func listen(socket Socket) (*os.File, error) {
	address, err := netip.ParseAddrPort(socket.Address)
	if err != nil {
		return nil, err
	}
	family, kind := unix.AF_INET6, unix.SOCK_STREAM
	var local unix.Sockaddr = &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
	if address.Addr().Is4() {
		family, local = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	if socket.Datagram {
		kind = unix.SOCK_DGRAM
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Bind(fd, local); err == nil && !socket.Datagram {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	return os.NewFile(uintptr(fd), socket.Address), err
}

package netgrant

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Open listens at the address, after giving it to the loopback interface if it
// is another machine's. It is for the sandbox's init, once that interface is up
// and while it still has its capabilities.
func (l Listener) Open() (*os.File, error) {
	address, err := netip.ParseAddrPort(l.Address)
	if err != nil {
		return nil, err
	}
	if !address.Addr().IsLoopback() {
		if err := addToLoopback(address.Addr()); err != nil {
			return nil, fmt.Errorf("stand in for %s: %w", address, err)
		}
	}
	// Multipath TCP, which Go would choose, cannot be spliced.
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		// A host's default of BBR would pace loopback with timers. Reno is always there.
		return socket.Control(func(fd uintptr) { _ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") })
	}}
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", l.Address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.(*net.TCPListener).File()
}

// OpenResolver is Open for the socket that Recorder.ServeDNS reads.
func OpenResolver() (*os.File, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open the stub resolver: %w", err)
	}
	address := netip.MustParseAddrPort(Resolver)
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("open the stub resolver: %w", err)
	}
	return os.NewFile(uintptr(fd), "resolver"), nil
}

// addToLoopback is `ip address replace ADDRESS dev lo nodad`, in the terms of rtnetlink(7).
func addToLoopback(address netip.Addr) error {
	const loopbackIndex = 1
	type request struct {
		Header    unix.NlMsghdr
		Message   unix.IfAddrmsg
		Attribute unix.RtAttr
	}
	family, raw := uint8(unix.AF_INET6), address.AsSlice()
	if address.Is4() {
		family = unix.AF_INET
	}
	message, err := binary.Append(nil, binary.NativeEndian, request{
		unix.NlMsghdr{
			Len: uint32(binary.Size(request{}) + len(raw)), Type: unix.RTM_NEWADDR,
			Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE | unix.NLM_F_REPLACE,
		},
		unix.IfAddrmsg{Family: family, Prefixlen: uint8(address.BitLen()), Flags: unix.IFA_F_NODAD, Index: loopbackIndex},
		unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(raw)), Type: unix.IFA_LOCAL},
	})
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	socket := os.NewFile(uintptr(fd), "netlink")
	defer socket.Close()
	var answer [256]byte
	if _, err = socket.Write(append(message, raw...)); err == nil {
		_, err = socket.Read(answer[:])
	}
	if errno := -int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); errno != 0 {
		return unix.Errno(errno)
	}
	return err
}

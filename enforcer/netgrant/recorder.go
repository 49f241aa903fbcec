package netgrant

import (
	"encoding/binary"
	"net/netip"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// Recorder lists the attempts that the sandbox blocks. It decides nothing: with
// no route out they fail anyway, so a command that misleads it gains no access.
type Recorder struct {
	receipt.DenialTally
	standIns []standIn
	ports    portWatch
	resolver *os.File
	serving  sync.WaitGroup
}

// NewRecorder returns a recorder for one run.
func NewRecorder(declaration receipt.Declaration, secrets receipt.Secrets) *Recorder {
	return &Recorder{DenialTally: receipt.DenialTally{Secrets: secrets}, standIns: standIns(declaration.Hosts())}
}

// Observe looks at a suspended connect or sendto, and ignores any other call.
// One goroutine calls it, and lets the call continue afterwards.
func (r *Recorder) Observe(n *notify.Notification) {
	to, ok := destination(n)
	if !ok || to.String() == proxyAddress || to.String() == Resolver {
		return
	}
	host := ""
	for _, s := range r.standIns {
		if s.address == to {
			return
		}
		if s.address.Addr() == to.Addr() && s.host != to.Addr().String() {
			host = s.host
		}
	}
	switch local := to.Addr().IsLoopback() || to.Addr().IsUnspecified(); {
	case to.Port() == 0: // how the C library sorts a name's addresses; nothing is sent
	case host != "":
		r.Add(receipt.DeniedDirect, receipt.HostPort(host, to.Port()), "")
	case !local || r.ports.onlyOnHost(to.Port(), "/proc/"+strconv.Itoa(int(n.Thread))):
		r.Add(receipt.DeniedDirect, to.String(), "")
	}
}

// destination reads the sockaddr_in or sockaddr_in6 that n names.
func destination(n *notify.Notification) (netip.AddrPort, bool) {
	var pointer, size uint64
	switch n.Syscall {
	case unix.SYS_CONNECT:
		pointer, size = n.Args[1], n.Args[2]
	case unix.SYS_SENDTO:
		pointer, size = n.Args[4], n.Args[5]
	}
	var raw [24]byte
	if uint32(size) < 8 || n.Read(pointer, raw[:min(uint32(size), uint32(len(raw)))]) != nil {
		return netip.AddrPort{}, false
	}
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:])), address.IsValid()
}

// Close stops the resolver. Denials is complete after it.
func (r *Recorder) Close() {
	if r.resolver != nil {
		r.stopResolver()
	}
}

package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/sensors/protocol"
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

// listen opens the sockets on which the enforcer and NETWORK serve the sandbox.
func listen(listeners []netgrant.Listener, files protocol.Files) (err error) {
	for _, listener := range listeners {
		if files[listener.Handle], err = listener.Open(); err != nil {
			return err
		}
	}
	files[Resolver], err = netgrant.OpenResolver()
	return err
}

package sandbox

import (
	"fmt"
	"math"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Init is the whole life of the sandbox's first process.
func Init() {
	conn, err := protocol.Inherited()
	// Init signals every process it can see, so it must be inside a pid namespace of its own.
	if err != nil || os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, InitName, "is started by `bailiff run`")
		os.Exit(2)
	}
	// This keeps the confined thread off the main one, which cannot exit.
	runtime.LockOSThread()
	if err := serve(conn); err != nil {
		_ = protocol.Send(conn, built{Failure: err.Error()}, nil) // the enforcer may be gone
	}
	// Sensors may still be checking on init, so it stays until the enforcer lets go.
	for {
		if _, _, err := protocol.Receive[order](conn); err != nil {
			os.Exit(0)
		}
	}
}

func serve(conn *net.UnixConn) error {
	if err := isolate(); err != nil {
		return err
	}
	spec, stdio, err := protocol.Receive[Spec](conn)
	if err != nil {
		return err
	}
	files := protocol.Files{}
	writable, err := buildFileSystem(&spec, files)
	if err != nil {
		return err
	}
	if err := listen(spec.Listeners, files); err != nil {
		return fmt.Errorf("listen in the sandbox: %w", err)
	}
	command := newCommand(&spec, stdio)
	if spec.Terminal != nil {
		if files[Master], err = command.openTerminal(); err != nil {
			return fmt.Errorf("open a terminal in the sandbox: %w", err)
		}
	}
	confined, err := command.prepare(writable)
	if err != nil {
		return err
	}
	files[protocol.Listener] = confined.listener
	err = protocol.Send(conn, built{Landlock: confined.landlock}, files)
	files.Close()
	if err != nil {
		return err
	}
	if _, _, err := protocol.Receive[order](conn); err != nil {
		return err
	}
	return protocol.Send(conn, command.run(conn), nil)
}

// isolate does the part of the set-up that needs no Spec.
func isolate() error {
	// Without this the command, which has init's user id, could trace it or open its descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("protect init from tracing: %w", err)
	}
	// Descriptors that bailiff's caller left open have come this far.
	if err := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close inherited descriptors: %w; the sandbox needs Linux 5.12 or later", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return privilege.NamespaceError(fmt.Errorf("make the mounts private: %w", err))
	}
	if err := unix.Sethostname([]byte(HostName)); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up loopback: %w", err)
	}
	return nil
}

package protocol

import (
	"net"
	"os"
	"syscall"
)

// Spawn starts a program that dies with its parent, with one end of a new
// socket as descriptor 3 and no other way to speak, and returns the other end.
func Spawn(path string, argv, env []string, attributes *syscall.SysProcAttr) (*net.UnixConn, *os.Process, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer null.Close()
	ours, theirs, err := Pair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	attributes.Pdeathsig = syscall.SIGKILL
	process, err := os.StartProcess(path, argv, &os.ProcAttr{
		Env: append([]string{}, env...), Files: []*os.File{null, null, null, theirs}, Sys: attributes,
	})
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return ours, process, nil
}

// Inherited returns the connection that Spawn gave this process.
func Inherited() (*net.UnixConn, error) { return Adopt(os.NewFile(3, "socket")) }

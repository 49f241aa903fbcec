package protocol

import (
	"net"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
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

// timerSlack is how late a sensor's timers may fire. Go's monitor thread otherwise
// wakes every 20 µs beside a goroutine that makes system calls, which slows it by 4%.
const timerSlack = 500 * time.Microsecond

// SpawnSensor is Spawn for a sensor. A group of its own keeps a terminal's Ctrl-C from reaching it.
func SpawnSensor(path string, argv, env []string) (*net.UnixConn, *os.Process, error) {
	// The child takes its slack from this thread, and zero gives the thread its own back.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setSlack := func(slack time.Duration) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) } // only a help
	setSlack(timerSlack)
	defer setSlack(0)
	return Spawn(path, argv, env, &syscall.SysProcAttr{Setpgid: true})
}

// Inherited returns the connection that Spawn gave this process.
func Inherited() (*net.UnixConn, error) { return Adopt(os.NewFile(3, "socket")) }

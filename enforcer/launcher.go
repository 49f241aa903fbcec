package enforcer

import (
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Sensor is a sensor that is waiting for its Arm request.
type Sensor struct {
	Conn *net.UnixConn
	// Process is set if the sensor is the enforcer's child, which the enforcer then kills and reaps.
	Process *os.Process
}

// Launcher provides the sensors of a run.
type Launcher interface {
	// Launch returns a fresh sensor for role. An error refuses the run.
	Launch(role receipt.Role) (Sensor, error)
}

// Spawn starts the program at path as a sensor, with env as its whole environment.
func Spawn(path string, argv, env []string) (Sensor, error) {
	// A group of its own keeps a terminal's Ctrl-C from reaching the sensor.
	conn, process, err := protocol.Spawn(path, argv, env, &syscall.SysProcAttr{Setpgid: true})
	if err != nil {
		return Sensor{}, fmt.Errorf("start a sensor: %w", err)
	}
	return Sensor{Conn: conn, Process: process}, nil
}

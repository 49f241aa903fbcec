package enforcer

import (
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/bailiff/bailiff/enforcer/operator"
	"github.com/bailiff/bailiff/enforcer/state"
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
	conn, process, err := protocol.SpawnSensor(path, argv, env)
	if err != nil {
		return Sensor{}, fmt.Errorf("start a sensor: %w", err)
	}
	return Sensor{Conn: conn, Process: process}, nil
}

// SensorName is the first argument of a bailiff process that must act as a sensor.
// The others are its role, its key file and a folder for what it keeps between runs.
const SensorName = "bailiff-sensor"

// Local starts each sensor as a child, with its key in the state folder.
type Local struct {
	State   state.Folder
	Project state.Project
	// Program is the path of `bailiff`, and Network that of `bailiff-net`.
	Program, Network string
}

// Launch implements Launcher.
func (l Local) Launch(role receipt.Role) (Sensor, error) {
	key := receipt.KeyFile(string(l.State.Keyring()), role)
	folder := l.State.Path("sensors", strings.ToLower(string(role)))
	switch role {
	case receipt.RoleNetwork:
		return Spawn(l.Network, []string{l.Network, key}, nil)
	case receipt.RoleTreeDiff:
		folder = l.Project.Path("tree")
	}
	return Spawn(l.Program, []string{SensorName, string(role), key, folder}, nil)
}

// Operator is the socket of the sensors that an operator runs.
type Operator string

// Launch implements Launcher.
func (o Operator) Launch(receipt.Role) (Sensor, error) {
	conn, err := operator.Dial(string(o))
	return Sensor{Conn: conn}, err
}

package protocol

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// Sensor is one method of observation, used for one run.
type Sensor interface {
	Role() receipt.Role
	// Arm returns once nothing the command does can escape the sensor.
	Arm(request *Arm, meter *Meter) error
	// Finish returns a statement that holds the sensor's report and Gaps. Serve fills in the rest.
	Finish(request *Finish, meter *Meter) (receipt.Statement, error)
}

// Meter is how a sensor shows that it is getting somewhere. Progress is sent
// only while the meter moves, so a sensor stuck in a system call falls silent.
type Meter struct {
	// Done counts files or folders, and Steps any smaller work, such as the chunks of one huge file.
	Done, Steps atomic.Int64
	waiting     atomic.Pointer[string]
}

// Wait says what the sensor is queueing for; "" ends the wait.
func (m *Meter) Wait(reason string) { m.waiting.Store(&reason) }

const progressInterval = 250 * time.Millisecond

// during runs work, and reports the meter's movements until it returns.
func (m *Meter) during(conn *net.UnixConn, work func() error) error {
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for reported := int64(0); ; {
		select {
		case err := <-finished:
			return err
		case <-ticker.C:
		}
		progress := Progress{Done: m.Done.Load()}
		if reason := m.waiting.Load(); reason != nil {
			progress.Waiting = *reason
		}
		if moved := progress.Done + m.Steps.Load(); moved != reported || progress.Waiting != "" {
			reported = moved
			if err := Send(conn, reply{Progress: &progress}, nil); err != nil {
				return err
			}
		}
	}
}

// Serve speaks for sensor until its statement is sent. The enforcer is told of any failure.
func Serve(conn *net.UnixConn, key receipt.PrivateKey, sensor Sensor) error {
	request, err := ReceiveArm(conn)
	if err != nil {
		return Refuse(conn, err)
	}
	return Answer(conn, key, sensor, request)
}

// ReceiveArm reads the first request. It is the first half of Serve.
func ReceiveArm(conn *net.UnixConn) (*Arm, error) {
	request, files, err := Receive[Arm](conn)
	request.Files = files
	switch {
	case err != nil:
		return nil, err
	case request.Version != Version:
		return nil, fmt.Errorf("the enforcer speaks protocol %d and the sensor %d; install the same release for both", request.Version, Version)
	}
	return &request, request.Action.Validate()
}

// Answer is the second half of Serve.
func Answer(conn *net.UnixConn, key receipt.PrivateKey, sensor Sensor, request *Arm) error {
	statement, err := Observe(conn, key.Public(), sensor, request)
	var sealed []byte
	if err == nil {
		sealed, err = receipt.Seal(key, statement)
	}
	if err != nil {
		return Refuse(conn, err)
	}
	return Testify(conn, sealed)
}

// Observe arms sensor, announces key, waits for Finish and returns the statement, bound but unsigned.
func Observe(conn *net.UnixConn, key receipt.PublicKey, sensor Sensor, request *Arm) (statement receipt.Statement, err error) {
	if request.Role != sensor.Role() {
		return statement, fmt.Errorf("asked to be %.40q, but is %s", request.Role, sensor.Role())
	}
	watched, err := Identify(request.Files[WatchedHandle(request.Role)])
	if err != nil {
		return statement, err
	}
	var meter Meter
	if err := meter.during(conn, func() error { return sensor.Arm(request, &meter) }); err != nil {
		return statement, err
	}
	if err := Send(conn, reply{Armed: &key}, nil); err != nil {
		return statement, err
	}
	finish, _, err := Receive[Finish](conn)
	if err != nil {
		return statement, err
	}
	var seen receipt.Statement
	if err := meter.during(conn, func() (err error) { seen, err = sensor.Finish(&finish, &meter); return err }); err != nil {
		return statement, err
	}
	seen.Method, seen.Nonce, seen.Action = request.Role, request.Action.Nonce, request.Action.Digest()
	seen.Watched, seen.Isolation, seen.PID = watched, receipt.SeparateProcess, os.Getpid()
	return seen, nil
}

// Testify sends a sealed statement.
func Testify(conn *net.UnixConn, sealed []byte) error {
	return Send(conn, reply{Statement: sealed}, nil)
}

// Refuse tells the enforcer why there will be no statement, and returns cause.
func Refuse(conn *net.UnixConn, cause error) error {
	_ = Send(conn, reply{Failure: cause.Error()}, nil) // the enforcer may be gone
	return cause
}

// WatchedHandle names the descriptor whose identity a sensor in this role signs.
func WatchedHandle(role receipt.Role) Handle {
	if role == receipt.RoleTreeDiff {
		return Tree
	}
	return View
}

// Identify returns the identity of an open folder.
func Identify(folder *os.File) (receipt.FileID, error) {
	if folder == nil {
		return receipt.FileID{}, errors.New("no folder to watch came with the request")
	}
	var stat unix.Stat_t
	err := unix.Fstat(int(folder.Fd()), &stat)
	return receipt.FileID{Device: stat.Dev, Inode: stat.Ino}, err
}

// Package operator reaches the sensors that `bailiff sensors serve` runs under another account.
package operator

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"time"

	"github.com/bailiff/bailiff/sensors/protocol"
)

const patience = 10 * time.Second

// Dial returns a connection to one fresh sensor, whose role the Arm request chooses.
func Dial(path string) (*net.UnixConn, error) {
	// A leading @ would name an abstract socket, which any user can claim.
	if len(path) > 0 && path[0] == '@' {
		path = "./" + path
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("the operator's sensors are closed to you: %w\nask the operator to add you to the group that owns the socket", err)
	} else if err != nil {
		return nil, fmt.Errorf("the operator's sensors are down: %w\nthe operator starts them with `bailiff sensors serve --socket PATH`", err)
	}
	if err := awaitGreeting(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the operator's sensors at %s %w", path, err)
	}
	return conn, nil
}

func awaitGreeting(conn *net.UnixConn) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	greeting, stray, err := protocol.Receive[protocol.Greeting](conn)
	stray.Close()
	switch {
	case err != nil:
		return fmt.Errorf("do not answer: %w", err)
	case greeting.Refusal != "":
		return fmt.Errorf("refuse the run: %.500s", greeting.Refusal)
	}
	return conn.SetDeadline(time.Time{})
}

package protocol

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// Client is the enforcer's end of a connection to one sensor.
type Client struct {
	Conn *net.UnixConn
	// Patience is how long the sensor may stay silent while it owes an answer.
	Patience time.Duration
	// OnProgress, if set, hears each Progress.
	OnProgress func(Progress)
}

// Arm sends request and returns the key that the sensor will sign with.
func (c *Client) Arm(request Arm) (receipt.PublicKey, error) {
	request.Version = Version
	answer, err := ask(c, request, request.Files)
	if err != nil {
		return receipt.PublicKey{}, err
	}
	if answer.Armed == nil {
		return receipt.PublicKey{}, errors.New("it answered without its key")
	}
	return *answer.Armed, nil
}

// Finish returns the sensor's sealed statement, unchecked.
func (c *Client) Finish(request Finish) ([]byte, error) {
	answer, err := ask(c, request, nil)
	if err == nil && len(answer.Statement) == 0 {
		err = errors.New("it answered without a statement")
	}
	return answer.Statement, err
}

func ask[T any](c *Client, request T, files Files) (reply, error) {
	_ = c.Conn.SetDeadline(time.Now().Add(c.Patience)) // fails only on a closed connection, as Send then does
	err := Send(c.Conn, request, files)
	// A sensor that gave up before it read the request has still said why.
	for err == nil || errors.Is(err, syscall.EPIPE) {
		var answer reply
		var stray Files
		answer, stray, err = Receive[reply](c.Conn)
		stray.Close()
		switch {
		case err != nil:
		case answer.Failure != "":
			return reply{}, fmt.Errorf("%.500s", answer.Failure)
		case answer.Progress == nil:
			return answer, nil
		case c.OnProgress != nil:
			c.OnProgress(*answer.Progress)
		}
		_ = c.Conn.SetDeadline(time.Now().Add(c.Patience))
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return reply{}, fmt.Errorf("it was silent for %s", c.Patience)
	case errors.Is(err, io.EOF):
		return reply{}, errors.New("it died")
	}
	return reply{}, fmt.Errorf("its answer is invalid: %w", err)
}

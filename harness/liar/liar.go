// Package liar makes an honest enforcer lie to an operator's sensors, by standing between the two.
package liar

import (
	"io"
	"net"

	"github.com/bailiff/bailiff/enforcer/operator"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Relay listens at socket until it is closed, and passes each request on to service once alter has seen it.
func Relay(socket, service string, alter func(*protocol.Arm)) (io.Closer, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			enforcer, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			go func() { _ = relay(enforcer, service, alter) }() // the run reports a sensor that fell silent
		}
	}()
	return listener, nil
}

func relay(enforcer *net.UnixConn, service string, alter func(*protocol.Arm)) error {
	defer enforcer.Close()
	sensor, err := operator.Dial(service)
	if err != nil {
		return protocol.Send(enforcer, protocol.Greeting{Refusal: err.Error()}, nil)
	}
	defer sensor.Close()
	if err := protocol.Send(enforcer, protocol.Greeting{}, nil); err != nil {
		return err
	}
	request, err := protocol.ReceiveArm(enforcer)
	if err != nil {
		return err
	}
	alter(request)
	err = protocol.Send(sensor, *request, request.Files)
	if request.Files.Close(); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(sensor, enforcer)
		sensor.Close()
	}()
	_, err = io.Copy(enforcer, sensor)
	return err
}

// Package network is the NETWORK sensor: the sandbox's only way out.
//
// It is handed sockets that listen inside the sandbox, and makes its own
// connections outside. One socket is an HTTP and CONNECT proxy; each other
// stands in for one allowed host and port. It lets through what the
// declaration allows, checks that a TLS server name or Host header names the
// same host, and signs hosts, addresses and byte counts. It decrypts nothing
// and keeps no URL, header or body.
package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	// maxClients bounds memory and descriptors. Further clients wait in the kernel's queue.
	maxClients = 1024
	// drainTime is how long the last requests of a command that has ended may take.
	drainTime = 100 * time.Millisecond
)

// Sensor watches one run.
type Sensor struct {
	// Resolve and Dial reach the outside.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	// Patience is how long a client may take over a request's head or a TLS hello, once it has begun.
	Patience time.Duration

	rules     []receipt.HostRule
	upstream  *upstream
	traffic   traffic
	denied    receipt.DenialTally
	listeners []net.Listener
	slots     chan struct{}
	busy      sync.WaitGroup
	ctx       context.Context
	cancel    context.CancelFunc
}

// New returns a sensor that uses this machine's resolver and network.
func New() *Sensor {
	return &Sensor{
		Resolve: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", to.String())
		},
		Patience: 10 * time.Second,
	}
}

// Role implements protocol.Sensor.
func (*Sensor) Role() receipt.Role { return receipt.RoleNetwork }

// Arm implements protocol.Sensor. It needs the Proxy descriptor, and takes any named by DirectHandle.
func (s *Sensor) Arm(request *protocol.Arm, _ *protocol.Meter) (err error) {
	if request.Files[protocol.Proxy] == nil {
		return errors.New("no socket to listen on came with the request")
	}
	if s.upstream, err = newUpstream(request.ProxySettings); err != nil {
		return err
	}
	s.rules, s.denied.Secrets = request.Action.Declaration.Hosts(), request.Secrets
	s.slots = make(chan struct{}, maxClients)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for handle, file := range request.Files {
		serve := (*session).serveProxy
		if standsFor, direct := strings.CutPrefix(string(handle), string(protocol.DirectHandle(""))); direct {
			serve = func(c *session) { c.serveDirect(receipt.HostRule(standsFor)) }
		} else if handle != protocol.Proxy {
			continue
		}
		listener, err := net.FileListener(file)
		if file.Close(); err != nil {
			return fmt.Errorf("listen on %.80q: %w", handle, err)
		}
		s.listeners = append(s.listeners, listener)
		s.busy.Go(func() { s.accept(listener, serve) })
	}
	return nil
}

func (s *Sensor) accept(listener net.Listener, serve func(*session)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a client leaves
			continue
		}
		s.slots <- struct{}{}
		s.busy.Go(func() {
			c := &session{Sensor: s, client: newPeer(s.ctx, conn)}
			defer func() { c.close(); <-s.slots }()
			serve(c)
		})
	}
}

// Finish implements protocol.Sensor.
func (s *Sensor) Finish(*protocol.Finish, *protocol.Meter) (receipt.Statement, error) {
	for _, listener := range s.listeners {
		listener.Close()
	}
	defer s.cancel()
	defer time.AfterFunc(drainTime, s.cancel).Stop()
	s.busy.Wait()
	connections := s.traffic.connections
	for i := range connections {
		connections[i].Host = s.maskHost(connections[i].Host, connections[i].Port)
	}
	return receipt.Statement{Network: &receipt.NetworkReport{Connections: connections, Denied: s.denied.Denials()}}, nil
}

// maskHost masks only what a wildcard matched. The rest is in the declaration, and the verifier must find it there.
func (s *Sensor) maskHost(host string, port uint16) string {
	suffix := strings.TrimPrefix(s.narrowestRule(target{host, port}).Host(), "*")
	return s.denied.Secrets.MaskHost(strings.TrimSuffix(host, suffix)) + suffix
}

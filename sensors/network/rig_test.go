package network_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/network"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// world is a sensor whose resolver is a table and whose every dial reaches one server on loopback.
type world struct {
	t       *testing.T
	sensor  *network.Sensor
	request protocol.Arm
	sockets map[protocol.Handle]string
	// names holds each name's addresses, separated by spaces. Any other name is public.
	names map[string]string

	mutex   sync.Mutex
	dialled []string
}

const public = "203.0.113.7"

func newWorld(t *testing.T, server net.Addr, rules ...receipt.HostRule) *world {
	w := &world{t: t, sensor: network.New(), sockets: map[protocol.Handle]string{}, names: map[string]string{}}
	w.request = protocol.Arm{Files: protocol.Files{}, Action: receipt.Action{Declaration: receipt.Declaration{Net: rules}}}
	w.sensor.Resolve = func(_ context.Context, host string) (addresses []netip.Addr, err error) {
		listed, ok := w.names[host]
		if !ok {
			listed = public
		}
		for address := range strings.FieldsSeq(listed) {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		if len(addresses) == 0 {
			err = errors.New("no such host")
		}
		return addresses, err
	}
	w.sensor.Dial = func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.dialled = append(w.dialled, to.String())
		return net.Dial("tcp", server.String())
	}
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// arm starts the sensor with a proxy, and a stand-in for each HOST:PORT.
func (w *world) arm(standIns ...string) *world {
	handles := []protocol.Handle{protocol.Proxy}
	for _, hostPort := range standIns {
		handles = append(handles, protocol.DirectHandle(hostPort))
	}
	for _, handle := range handles {
		listener := must(net.Listen("tcp", "127.0.0.1:0")).(*net.TCPListener)
		w.request.Files[handle], w.sockets[handle] = must(listener.File()), listener.Addr().String()
		listener.Close()
	}
	if err := w.sensor.Arm(&w.request, nil); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { w.finish() })
	return w
}

func (w *world) finish() *receipt.NetworkReport { return must(w.sensor.Finish(nil, nil)).Network }

// wantDenied finishes, and compares the denials, each as "KIND TARGET".
func (w *world) wantDenied(want ...string) {
	w.t.Helper()
	var got []string
	for _, denial := range w.finish().Denied {
		got = append(got, fmt.Sprint(denial.Kind, " ", denial.Target))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("denied %q, want %q", got, want)
	}
}

type client struct {
	net.Conn
	in *bufio.Reader
}

func (w *world) dial(handle protocol.Handle) client {
	conn := must(net.Dial("tcp", w.sockets[handle]))
	w.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	return client{conn, bufio.NewReader(conn)}
}

func (w *world) tunnel(to string) client {
	w.t.Helper()
	c := w.dial(protocol.Proxy)
	if got := c.ask("CONNECT " + to + " HTTP/1.1\n\n"); got != "200 " {
		w.t.Fatalf("CONNECT %s: %s", to, got)
	}
	return c
}

// ask sends a request whose lines end in \n, and returns "STATUS BODY", or "closed".
func (c client) ask(request string) string {
	_, _ = io.WriteString(c, strings.ReplaceAll(request, "\n", "\r\n"))
	method, _, _ := strings.Cut(request, " ")
	response, err := http.ReadResponse(c.in, &http.Request{Method: method})
	if err != nil {
		return "closed"
	}
	var body []byte
	if method != http.MethodConnect || response.StatusCode != http.StatusOK {
		body, _ = io.ReadAll(response.Body)
	}
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func get(host string) string { return "GET http://" + host + "/ HTTP/1.1\nHost: " + host + "\n\n" }

func wantPrefix(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) {
		t.Errorf("%.80q: got %.200q, want %q", what, got, want)
	}
}

// listen serves each connection with serve.
func listen(t *testing.T, serve func(net.Conn)) net.Addr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { defer conn.Close(); serve(conn) }()
		}
	}()
	return listener.Addr()
}

package network_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/sensors/protocol"
)

// FuzzProxy checks that, whatever a client sends, the server is asked for no other host and no other port is dialled.
func FuzzProxy(f *testing.F) {
	for _, seed := range []string{
		get("a.example") + get("b.example"),
		"CONNECT a.example:80 HTTP/1.1\n\nGET / HTTP/1.1\nHost: a.example\n\nGET http://b.example/ HTTP/1.1\nHost: a.example\n\n",
		"POST http://a.example/ HTTP/1.1\nTransfer-Encoding: chunked\nContent-Length: 3\n\n1\nx\n0\nHost: b.example\n\n" + get("b.example"),
		"CONNECT a.example:80 HTTP/1.1\n\n\x16\x03\x01\x00\x05\x01\x00\x00\x01\x00",
	} {
		f.Add(strings.ReplaceAll(seed, "\n", "\r\n"))
	}
	f.Fuzz(func(t *testing.T, input string) {
		w := newWorld(t, listen(t, func(conn net.Conn) {
			for in := bufio.NewReader(conn); ; {
				r, err := http.ReadRequest(in)
				if err != nil {
					return
				}
				if name, _, _ := strings.Cut(strings.ToLower(r.Host), ":"); strings.Trim(name, ".[]") != "a.example" {
					t.Errorf("the server was asked for %q", r.Host)
				}
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = io.WriteString(conn, "HTTP/1.1 204 None\r\n\r\n")
			}
		}), "a.example:80").arm()
		c := w.dial(protocol.Proxy)
		_, _ = io.WriteString(c, input)
		_ = c.Conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, c)
		w.finish()
		for _, address := range w.dialled {
			if address != public+":80" {
				t.Errorf("dialled %s", address)
			}
		}
	})
}

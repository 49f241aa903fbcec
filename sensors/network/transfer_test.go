package network_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func TestAnyProtocolPassesOnItsOwnPortAndIsCounted(t *testing.T) {
	w := newWorld(t, listen(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "hello\n")
		said, _ := io.ReadAll(conn)
		_, _ = conn.Write(said)
	}), "db.example:22").arm("db.example:22")
	payload := append([]byte("SSH-2.0-x\r\n"), bytes.Repeat([]byte{0, 1, 2}, 1<<20)...)
	for _, c := range []client{w.tunnel("db.example:22"), w.dial(protocol.DirectHandle("db.example:22"))} {
		wantPrefix(t, "the server's greeting", must(c.in.ReadString('\n')), "hello")
		must(c.Write(payload))
		_ = c.Conn.(*net.TCPConn).CloseWrite()
		if echoed := must(io.ReadAll(c.in)); !bytes.Equal(echoed, payload) {
			t.Errorf("%d of %d bytes came back", len(echoed), len(payload))
		}
	}
	size := int64(len(payload))
	want := receipt.Connection{Host: "db.example", Port: 22, Address: public, Count: 2, Sent: 2 * size, Received: 2 * (size + 6)}
	if got := w.finish().Connections; len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEveryFramingOnOneConnection(t *testing.T) {
	large := strings.Repeat("0123456789", 100_000)
	w := newWorld(t, webServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/sized":
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(large))
		case "/chunked":
			_, _ = io.WriteString(w, large)
		case "/empty":
			w.WriteHeader(http.StatusNoContent)
		default:
			fmt.Fprint(w, r.RequestURI, " ", string(body), r.Header["User-Agent"], r.Header["Proxy-Authorization"])
		}
	}), "a.example").arm()
	c := w.dial(protocol.Proxy)
	for _, step := range [][2]string{
		{"GET http://a.example/sized HTTP/1.1\n\n", "200 " + large},
		{"HEAD http://a.example/sized HTTP/1.1\n\n", "200 "},
		{"GET http://a.example/chunked HTTP/1.1\n\n", "200 " + large},
		{"GET http://a.example/empty HTTP/1.1\n\n", "204 "},
		{"GET http://a.example/@s%2fp?q=%20 HTTP/1.1\nProxy-Authorization: x\n\n", "200 /@s%2fp?q=%20 [] []"},
		{"PUT http://a.example/ HTTP/1.1\nTransfer-Encoding: chunked\n\n2\nab\n0\n\n", "200 / ab[] []"},
		{"PUT http://a.example/ HTTP/1.1\nExpect: 100-continue\nContent-Length: 2\n\n", "100 "},
		{"cd", "200 / cd[] []"},
		{"GET http://a.example/chunked HTTP/1.0\n\n", "200 " + large},
	} {
		if got := c.ask(step[0]); got != step[1] {
			t.Fatalf("%q: got %.80q, want %.80q", step[0], got, step[1])
		}
	}
	if got := w.finish().Connections[0]; got.Count != 1 || got.Received < int64(3*len(large)) {
		t.Errorf("got %+v", got)
	}
}

func TestAnAcceptedUpgradeCarriesAnything(t *testing.T) {
	w := newWorld(t, listen(t, func(conn net.Conn) {
		in := bufio.NewReader(conn)
		must(http.ReadRequest(in))
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, in)
	}), "a.example").arm()
	c := w.tunnel("a.example:80")
	wantPrefix(t, "upgrade", c.ask("GET / HTTP/1.1\nHost: a.example\nConnection: upgrade\nUpgrade: echo\n\n"), "101")
	must(io.WriteString(c, "\x81raw\n"))
	wantPrefix(t, "echo", must(c.in.ReadString('\n')), "\x81raw")
}

func TestBadRequestsAreBounded(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "a.example")
	w.sensor.Patience = 200 * time.Millisecond
	w.arm()
	for _, request := range []string{
		"\x00\xff\n\n", "GET / HTTP/1.1\nHost: a.example\n\n", "GET https://a.example/ HTTP/1.1\n\n", "CONNECT a.example HTTP/1.1\n\n",
		"PRI * HTTP/2.0\n\nSM\n\n", "GET http://a.example/ HTTP/1.1\nContent-Length: 1\nContent-Length: 2\n\n",
		"GET http://a.example/ HTTP/1.1\nHost: a.exa", "GET http://a.example/ HTTP/1.1\n" + strings.Repeat("X: y\n", 20_000),
	} {
		wantPrefix(t, request, w.dial(protocol.Proxy).ask(request), "400")
	}
	wantPrefix(t, "silence", w.dial(protocol.Proxy).ask(""), "closed")
	endless := w.dial(protocol.Proxy)
	if sent, _ := io.Copy(endless, io.LimitReader(letters{}, 1<<30)); sent == 1<<30 {
		t.Error("an endless request was read to its end")
	}
	if w.finish(); len(w.dialled) > 0 {
		t.Errorf("dialled %q", w.dialled)
	}
}

type letters struct{}

func (letters) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte("A"), len(buffer))), nil
}

func TestDenialsAreBounded(t *testing.T) {
	w := newWorld(t, nil, "a.example").arm()
	for i := range 1100 {
		c := w.dial(protocol.Proxy)
		c.ask(get(fmt.Sprintf("h%d.test", i)))
		c.Close()
	}
	denied := w.finish().Denied
	if last := denied[len(denied)-1]; len(denied) != 1001 || last.Target != receipt.OtherTargets || last.Count != 100 {
		t.Errorf("%d denials, the last %+v", len(denied), last)
	}
}

func TestFinishDoesNotWaitForAServer(t *testing.T) {
	asked := make(chan bool)
	w := newWorld(t, listen(t, func(conn net.Conn) {
		must(conn.Read(make([]byte, 1)))
		asked <- true
		<-t.Context().Done()
	}), "a.example").arm()
	must(io.WriteString(w.dial(protocol.Proxy), get("a.example")))
	<-asked
	if got := w.finish().Connections; len(got) != 1 || got[0].Sent == 0 {
		t.Errorf("got %+v", got)
	}
}

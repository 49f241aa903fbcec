package network_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func tellHost(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "for ", r.Host) }

func webServer(t *testing.T, handler http.HandlerFunc) net.Addr {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr()
}

func TestHostsAndPorts(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "a.example", "*.b.example", "c.example:8080", "[2001:db8::1]:81").arm()
	for host, want := range map[string]string{
		"a.example": "200", "A.Example.": "200", "a.example:443": "200", "x.y.b.example": "200", "c.example:8080": "200", "[2001:db8:0::1]:81": "200",
		"a.example:81": "403", "x.a.example": "403", "b.example": "403", "xb.example": "403", "c.example": "403", public: "403",
		"a.example.evil.example": "403", "*.b.example": "400", "a.example:0": "400", "a.example:65616": "400",
	} {
		wantPrefix(t, host, w.dial(protocol.Proxy).ask(get(host)), want)
	}
	wantPrefix(t, "the refusal", w.dial(protocol.Proxy).ask("CONNECT d.example:443 HTTP/1.1\n\n"), "403 bailiff: d.example:443 is not allowed; add --net d.example:443")
	if w.finish(); len(w.dialled) != 6 {
		t.Errorf("dialled %q", w.dialled)
	}
}

func TestWhereANameMayLead(t *testing.T) {
	server := webServer(t, tellHost)
	for address, allowed := range map[string]struct{ exact, wildcard bool }{
		public: {true, true}, "2001:db8::7": {true, true},
		"10.1.2.3": {true, false}, "192.168.0.1": {true, false}, "100.64.0.1": {true, false}, "fd12::1": {true, false}, "64:ff9b::a00:1": {true, false},
		"127.0.0.1": {}, "127.9.9.9": {}, "::1": {}, "::ffff:127.0.0.1": {}, "0.0.0.0": {}, "::": {}, "2002:7f00:1::": {},
		"169.254.0.1": {}, "fe80::1%lo": {}, "64:ff9b::a9fe:1": {}, "fd00:ec2::254": {}, "224.0.0.1": {}, "255.255.255.255": {},
	} {
		for rule, want := range map[receipt.HostRule]bool{"a.example": allowed.exact, "*.example": allowed.wildcard} {
			w := newWorld(t, server, rule)
			w.names["a.example"] = address
			got := w.arm().dial(protocol.Proxy).ask(strings.Replace(get("a.example"), "\n\n", "\nConnection: close\n\n", 1))
			if denied := w.finish().Denied; strings.HasPrefix(got, "200") != want || (len(w.dialled) > 0) != want || (len(denied) == 0) != want {
				t.Errorf("%s at %s: got %q, dialled %q, denied %v", rule, address, got, w.dialled, denied)
			}
		}
	}
}

func TestANamedAddressIsAllowed(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "127.0.0.1:81", "a.example:81", "a.example:82")
	w.names["a.example"] = "127.0.0.1"
	w.arm()
	for host, want := range map[string]string{"127.0.0.1:81": "200", "a.example:81": "200", "a.example:82": "403"} {
		wantPrefix(t, host, w.dial(protocol.Proxy).ask(get(host)), want)
	}
	w.wantDenied("proxy 127.0.0.1:82")
}

func TestItDialsTheAddressItChecked(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "a.example")
	answers := []string{public, "127.0.0.1"}
	w.sensor.Resolve = func(context.Context, string) ([]netip.Addr, error) {
		defer func() { answers = answers[1:] }()
		return []netip.Addr{netip.MustParseAddr("169.254.0.1"), netip.MustParseAddr(answers[0])}, nil
	}
	w.arm()
	wantPrefix(t, "first", w.dial(protocol.Proxy).ask(get("a.example")), "200")
	wantPrefix(t, "rebound", w.dial(protocol.Proxy).ask(get("a.example")), "403")
	if w.finish(); fmt.Sprint(w.dialled) != "["+public+":80]" {
		t.Errorf("dialled %q", w.dialled)
	}
}

func TestASilentAddressIsPassedOver(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "a.example")
	w.names["a.example"] = "2001:db8::1 2001:db8::2 " + public
	dial := w.sensor.Dial
	w.sensor.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		if to.Addr().Is6() {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return dial(ctx, to)
	}
	wantPrefix(t, "GET", w.arm().dial(protocol.Proxy).ask(get("a.example")), "200")
	if got := w.finish().Connections[0].Address; got != public {
		t.Errorf("signed the address %s", got)
	}
}

func TestEveryRequestMustNameTheTarget(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "a.example", "a.example:8080").arm("a.example:80")
	for way, c := range map[string]client{
		"proxy": w.dial(protocol.Proxy), "tunnel": w.tunnel("a.example:80"), "stand-in": w.dial(protocol.DirectHandle("a.example:80")),
	} {
		line := "GET / HTTP/1.1\n"
		if way == "proxy" {
			line = "GET http://a.example/ HTTP/1.1\n"
		}
		// The server ignores the upgrade, so what follows is still checked.
		wantPrefix(t, way, c.ask(line+"Host: a.example\nConnection: upgrade\nUpgrade: x\n\n"), "200 for a.example")
		wantPrefix(t, way, c.ask(line+"Host: evil.example\n\n"), "403")
	}
	wantPrefix(t, "URL", w.tunnel("a.example:8080").ask("GET http://evil.example/ HTTP/1.1\nHost: a.example\n\n"), "403")
	wantPrefix(t, "two", w.tunnel("a.example:80").ask("GET / HTTP/1.1\nHost: a.example\nHost: evil.example\n\n"), "400")
	wantPrefix(t, "blank line", w.tunnel("a.example:8080").ask("\nGET / HTTP/1.1\nHost: evil.example\n\n"), "400")
	wantPrefix(t, "lower case", w.tunnel("a.example:80").ask("get / HTTP/1.1\nHost: evil.example\n\n"), "closed")
	w.wantDenied("mismatch a.example:80", "mismatch a.example:8080", "mismatch a.example:80")
}

// splitRecords sends the first TLS record as many of one byte each.
type splitRecords struct {
	net.Conn
	done bool
}

func (s *splitRecords) Write(data []byte) (int, error) {
	if s.done {
		return s.Conn.Write(data)
	}
	var records []byte
	for _, b := range data[5:] {
		records = append(records, data[0], data[1], data[2], 0, 1, b)
	}
	_, err := s.Conn.Write(records)
	s.done = true
	return len(data), err
}

func overTLS(conn net.Conn, serverName string) string {
	secure := tls.Client(conn, &tls.Config{ServerName: serverName, InsecureSkipVerify: true})
	_, _ = io.WriteString(secure, "GET / HTTP/1.0\r\nHost: inner\r\n\r\n")
	answer, _ := io.ReadAll(secure)
	_, body, _ := strings.Cut(string(answer), "\r\n\r\n")
	return body
}

func TestTheTLSServerNameMustBeTheTarget(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(tellHost))
	defer server.Close()
	w := newWorld(t, server.Listener.Addr(), "a.example", "*.b.example").arm("a.example:443", "*.b.example:443")
	exact, wild := protocol.DirectHandle("a.example:443"), protocol.DirectHandle("*.b.example:443")
	for i, c := range []struct {
		conn       net.Conn
		name, want string
	}{
		{w.tunnel("a.example:443"), "A.example", "for inner"},
		{&splitRecords{Conn: w.tunnel("a.example:443")}, "a.example", "for inner"},
		{w.dial(exact), "a.example", "for inner"},
		{w.dial(wild), "x.b.example", "for inner"},
		{w.tunnel("a.example:443"), "evil.example", ""},
		{&splitRecords{Conn: w.tunnel("a.example:443")}, "evil.example", ""},
		{w.dial(exact), "evil.example", ""},
		{w.dial(wild), "evil.example", ""},
		{w.dial(wild), "", ""},
	} {
		if got := overTLS(c.conn, c.name); got != c.want {
			t.Errorf("case %d, %q: got %q, want %q", i, c.name, got, c.want)
		}
	}
	wantPrefix(t, "a broken hello", w.tunnel("a.example:443").ask("\x16\x03\x01\x00\x04\x01\x00\x00\x00"), "closed")
	w.wantDenied("mismatch a.example:443", "proxy evil.example:443", "mismatch *.b.example:443", "mismatch a.example:443")
}

func TestTheStatementHoldsNoContentOrSecret(t *testing.T) {
	w := newWorld(t, webServer(t, tellHost), "*.example")
	w.request.Secrets = receipt.NewSecrets("Canary", "exam")
	w.arm()
	wantPrefix(t, "POST", w.dial(protocol.Proxy).ask("POST http://Canary.example/hush HTTP/1.1\nX: hush\nContent-Length: 4\n\nhush"), "200")
	wantPrefix(t, "denied", w.dial(protocol.Proxy).ask(get("Canary.test")), "403")
	report := w.finish()
	if signed := strings.ToLower(fmt.Sprint(report)); strings.Contains(signed, "hush") || strings.Contains(signed, "canary") {
		t.Errorf("signed %s", signed)
	}
	if got := report.Connections[0].Host; got != "***.example" {
		t.Errorf("the host is %q, which no longer matches its rule", got)
	}
}

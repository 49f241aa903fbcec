package network_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/sensors/network"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// tellRequest is a proxy that answers with what it was asked.
func tellRequest(conn net.Conn) {
	r := must(http.ReadRequest(bufio.NewReader(conn)))
	told := fmt.Sprintln(r.Method, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(told), told)
}

func TestTheCallersProxyIsHonoured(t *testing.T) {
	w := newWorld(t, listen(t, tellRequest), "*.example")
	w.names = map[string]string{"proxy.corp": "10.0.0.1", "a.example": "", "inside.example": "10.0.0.2"}
	w.request.ProxySettings = []string{"HTTPS_PROXY=http://u:p@proxy.corp:3128", "http_proxy=proxy.corp:8080", "no_proxy=near.example"}
	w.arm()
	wantPrefix(t, "CONNECT", must(w.tunnel("a.example:443").in.ReadString('\n')), "CONNECT a.example:443 Basic dTpw")
	wantPrefix(t, "GET", w.dial(protocol.Proxy).ask(get("a.example")), "200 GET http://a.example/ \n")
	wantPrefix(t, "NO_PROXY", w.dial(protocol.Proxy).ask(get("near.example")), "200 GET / \n")
	wantPrefix(t, "private", w.dial(protocol.Proxy).ask(get("inside.example")), "403")
	wantPrefix(t, "unlisted", w.dial(protocol.Proxy).ask(get("a.test")), "403")
	if got := w.finish().Connections[0].Address; got != "10.0.0.1:3128" || fmt.Sprint(w.dialled) != "[10.0.0.1:3128 10.0.0.1:8080 "+public+":80]" {
		t.Errorf("signed %s, dialled %q", got, w.dialled)
	}
}

func TestASOCKSProxy(t *testing.T) {
	w := newWorld(t, listen(t, func(conn net.Conn) {
		buffer := make([]byte, 512)
		must(conn.Read(buffer))
		must(conn.Write([]byte{5, 0}))
		request := buffer[:must(conn.Read(buffer))]
		must(conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}))
		fmt.Fprintf(conn, "to %s\n", request[5:len(request)-2])
	}), "a.example")
	w.request.ProxySettings = []string{"ALL_PROXY=socks5h://proxy.corp"}
	wantPrefix(t, "CONNECT", must(w.arm().tunnel("a.example:443").in.ReadString('\n')), "to a.example")
}

func TestAProxysRefusalReachesTheClient(t *testing.T) {
	w := newWorld(t, listen(t, func(conn net.Conn) {
		must(http.ReadRequest(bufio.NewReader(conn)))
		must(io.WriteString(conn, "HTTP/1.1 407 Who\r\n\r\n"))
	}), "a.example")
	w.request.ProxySettings = []string{"HTTPS_PROXY=proxy.corp:3128"}
	wantPrefix(t, "CONNECT", w.arm().dial(protocol.Proxy).ask("CONNECT a.example:443 HTTP/1.1\n\n"), "502 bailiff: the upstream proxy: it answered 407")
}

func TestABadProxySettingIsNotGoneRound(t *testing.T) {
	for _, value := range []string{"ftp://u:hush@proxy.corp", "http://u:hush@proxy corp", "http://u:hush@"} {
		err := network.New().Arm(&protocol.Arm{Files: protocol.Files{protocol.Proxy: os.Stdin}, ProxySettings: []string{"https_proxy=" + value}}, nil)
		if err == nil || !strings.Contains(err.Error(), "HTTPS_PROXY") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

package netgrant_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestBlockedAttemptsAreListed(t *testing.T) {
	if !onIsland(t) {
		return
	}
	for _, address := range []string{other + ":80", "[2001:db8::8]:80", registry + ":81", "10.0.0.9:80", "127.0.0.1:4874"} {
		forbid(t, address)
	}
	serve(listenAt(t, registry+":80"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }))
	const python = "python3 -c 'import socket; "
	for _, c := range []struct{ script, net, denied, fix string }{
		{"curl other.test", "", "lookup other.test", "--net other.test"},
		{"curl " + other, "", "direct " + other + ":80", "--net " + other + ":80"},
		{"curl [2001:db8::8]", "", "direct [2001:db8::8]:80", "[2001:db8::8]:80"},
		{"curl 127.0.0.1:4874", "", "direct 127.0.0.1:4874", "--net 127.0.0.1:4874"},
		{python + `socket.socket(type=socket.SOCK_DGRAM).sendto(b"", ("` + other + `", 53))'`, "", "direct " + other + ":53", ""},
		{"curl other.test", "registry.test", "proxy other.test:80", "--net other.test:80"},
		{"curl --noproxy '*' registry.test:81", "registry.test", "direct registry.test:81", "--net registry.test:81"},
		{"curl -H 'Host: other.test' registry.test", "registry.test", "mismatch registry.test:80", "Host header was other.test"},
		{"curl inside.cdn.test", "*.cdn.test", "proxy 10.0.0.9:80", "private address"},
		{"curl --noproxy '' localhost:4874", "localhost:4874", "proxy 127.0.0.1:4874", "--net 127.0.0.1:4874"},
		// A build's own servers, and ports that are closed on the host too, are not attempts.
		{python + `s = socket.create_server(("127.0.0.1", 4874)); socket.create_connection(("localhost", 4874))'; curl 127.0.0.1:4875`, "", "", ""},
		{python + `socket.getfqdn(); socket.getaddrinfo("a.cdn.test", 80)'`, "*.cdn.test", "", ""},
	} {
		p, flags := newProject(t), []string{"--net", c.net}
		if c.net == "" {
			flags = nil
		}
		done := p.Run(c.script+" 2>/dev/null; true", flags...)
		if got := strings.Join(denied(verified(t, done)), ", "); got != c.denied || !strings.Contains(done.Stderr, c.fix) {
			t.Errorf("%s: denied %q, want %q and %q in:\n%s", c.script, got, c.denied, c.fix, done.Stderr)
		}
		p.Write(map[string]string{"anchors": p.Exec("bailiff", "keys", "export").Stdout})
		if strict := p.Exec("bailiff", "verify", "--deny-attempts", "--anchors", "anchors", p.Base+"/receipt"); (strict.Status == 1) != (c.denied != "") {
			t.Errorf("%s: --deny-attempts gave status %d", c.script, strict.Status)
		}
	}
}

func TestTheCallersProxyCarriesTheTraffic(t *testing.T) {
	if !onIsland(t) {
		return
	}
	forbid(t, registry+":80")
	serve(listenAt(t, "127.0.0.1:3128"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { must(io.WriteString(w, r.RequestURI+"\n")) }))
	p := newProject(t)
	p.Env = append(p.Env, "http_proxy=http://user:hush@127.0.0.1:3128")
	done := p.Run("curl -sS registry.test/a; curl -sS --noproxy '*' only-the-proxy-knows.test/b; env | grep -c hush; true", "--net", "*.test")
	if verified(t, done); !slices.Equal(strings.Fields(done.Stdout), []string{"http://registry.test/a", "http://only-the-proxy-knows.test/b", "0"}) {
		t.Errorf("got %q", done.Stdout)
	}
}

func TestADeadSensorOpensNothing(t *testing.T) {
	if !onIsland(t) {
		return
	}
	forbid(t, registry+":80")
	p := newProject(t)
	cmd := p.Command("bailiff", "run", "--net", "registry.test", "--timeout", "1m", "--",
		"sh", "-c", "echo up; read go; curl -s registry.test || curl -s --noproxy '*' registry.test || echo refused")
	in, out := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	p.Must(cmd.Start())
	must(out.ReadString('\n'))
	p.Must(rig.Descendant(t, cmd.Process.Pid, "bailiff-net").Kill())
	in.Close()
	rest := must(io.ReadAll(out))
	if _ = cmd.Wait(); string(rest) != "refused\n" || cmd.ProcessState.ExitCode() != 122 {
		t.Errorf("printed %q, and ended with %v", rest, cmd.ProcessState)
	}
}

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/harness/rig"
)

// BenchmarkProxyDownload fetches 1 GB with curl from a server on loopback. The sandbox's start is part of the time.
func BenchmarkProxyDownload(b *testing.B) {
	const size, block = 1 << 30, 1 << 20
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/chunked" {
			w.Header().Set("Content-Length", strconv.Itoa(size))
		}
		data := make([]byte, block)
		for range size / block {
			_, _ = w.Write(data) // curl reports a short body
		}
	}))
	defer server.Close()
	for _, way := range [][2]string{
		{"tunnel", "--noproxy '' --proxytunnel " + server.URL}, {"proxy", "--noproxy '' " + server.URL},
		{"chunked", "--noproxy '' " + server.URL + "/chunked"}, {"stand-in", server.URL},
	} {
		b.Run(way[0], func(b *testing.B) {
			p, fetch := rig.NewProject(b, nil), "curl -sSf -o /dev/null "
			times := Medians(5,
				inProject(b, p, "sh", "-c", fetch+strings.Replace(way[1], "--proxytunnel", "", 1)),
				inProject(b, p, "bailiff", "run", "--net", server.Listener.Addr().String(), "--", "sh", "-c", fetch+way[1]))
			ReportRatio(b, times[0], times[1], "of-direct-rate")
			ReportMillis(b, times[0], "direct")
		})
	}
}

// BenchmarkExec times a shell loop of program starts, bare and in the sandbox, less the time of an empty loop.
func BenchmarkExec(b *testing.B) {
	const starts, rounds = 2000, 7
	for _, way := range []struct {
		name, line string
		execs      int
	}{{"by-path", "/bin/true", 1}, {"with-five-probes", "PATH=/a:/b:/c:/d:/e:/bin /usr/bin/env true", 2}} {
		b.Run(way.name, func(b *testing.B) {
			p := rig.NewProject(b, nil)
			loop := func(count int) string {
				return fmt.Sprintf("i=0; while [ $i -lt %d ]; do %s; i=$((i+1)); done", count, way.line)
			}
			times := Medians(rounds,
				inProject(b, p, "sh", "-c", loop(starts)), inProject(b, p, "sh", "-c", loop(0)),
				inProject(b, p, "bailiff", "run", "--", "sh", "-c", loop(starts)), inProject(b, p, "bailiff", "run", "--", "sh", "-c", loop(0)))
			bare, watched := times[0]-times[1], times[2]-times[3]
			ReportRatio(b, watched, bare, "x-bare")
			b.ReportMetric(float64(watched-bare)/float64(time.Microsecond)/float64(starts*way.execs), "µs-added/exec")
		})
	}
}

func inProject(b *testing.B, p *rig.Project, program string, args ...string) Contender {
	return Contender{Run: func() {
		if done := p.Exec(program, args...); done.Status != 0 {
			b.Fatalf("%s %q: %s", program, args, done.Stderr)
		}
	}}
}

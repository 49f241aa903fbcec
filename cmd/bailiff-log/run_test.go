package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

// runner is a project whose log stands behind a proxy that can fail.
type runner struct {
	*rig.Project
	t                *testing.T
	address, anchors string
	down             atomic.Bool
}

func newRunner(t *testing.T) *runner {
	t.Parallel()
	r := &runner{Project: rig.NewProject(t, map[string]string{"main.c": "int main;\n"}).Unprivileged(), t: t}
	r.anchors = filepath.Join(r.Base, "anchors")
	r.exportKeys()
	server := r.Serve(r.Command("bailiff", "log", "serve", "--listen", "127.0.0.1:0", "--anchors", r.anchors))
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(server.Address)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.down.Load() {
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(proxy.Close)
	r.address = proxy.URL
	return r
}

func (r *runner) exportKeys() {
	r.Must(os.WriteFile(r.anchors, []byte(r.Exec("bailiff", "keys", "export").Stdout), 0o644))
}

func (r *runner) expect(status int, says string, args ...string) rig.Done {
	r.t.Helper()
	done := r.Exec("bailiff", args...)
	if done.Status != status || !strings.Contains(done.Stdout+done.Stderr, says) {
		r.t.Fatalf("%v: got %+v, want status %d and %q", args, done, status, says)
	}
	return done
}

func (r *runner) run(status int, says, file string) {
	r.t.Helper()
	r.expect(status, says, "run", "--log", r.address, "--receipt", file, "--", "true")
}

func (r *runner) verify(status int, file string) {
	r.t.Helper()
	r.expect(status, "", "verify", "--anchors", r.anchors, "--require-log", file)
}

func (r *runner) audit(status int, files ...string) (audit auditJSON) {
	r.t.Helper()
	done := r.expect(status, "", append([]string{"log", "audit", "--json", "--log", r.address, "--anchors", r.anchors}, files...)...)
	r.Must(json.Unmarshal([]byte(done.Stdout), &audit))
	return audit
}

func TestTheIntentIsLoggedBeforeTheCommandStarts(t *testing.T) {
	r := newRunner(t)
	run := r.Command("bailiff", "run", "--log", r.address, "--", "sh", "-c", "echo started; read line")
	in := must(run.StdinPipe())
	defer in.Close()
	out := must(run.StdoutPipe())
	r.Must(run.Start())
	must(out.Read(make([]byte, 1)))
	r.Must(run.Process.Kill())
	_ = run.Wait()
	r.run(0, "", "../kept")
	r.run(0, "", "../dropped")
	r.verify(0, "../kept")
	if audit := r.audit(3, "../kept"); len(audit.Open) != 1 || audit.Open[0].Index != 0 || len(audit.Missing) != 1 || audit.Missing[0].Index != 4 {
		t.Errorf("the audit misses the killed run or the dropped receipt: %+v", audit)
	}
}

func TestAnOutageDelaysEntriesAndLosesNone(t *testing.T) {
	r := newRunner(t)
	r.run(0, "", "../reused")
	r.down.Store(true)
	r.run(0, "stays spooled", "../reused")
	r.verify(3, "../reused")
	r.run(0, "stays spooled", "../reused")
	r.expect(3, "stays spooled", "log", "flush")
	r.down.Store(false)
	r.run(0, "", "../later")
	r.verify(0, "../reused")
	r.expect(0, "sent 0", "log", "flush")
	if audit := r.audit(0, filepath.Join(r.State, "receipts")); audit.Size != 8 {
		t.Errorf("the log holds %d entries for 4 runs", audit.Size)
	}
	r.expect(0, "VERIFIED", "list")
	r.verify(0, filepath.Join(r.State, "receipts"))
}

func TestARefusalRefusesTheRun(t *testing.T) {
	r := newRunner(t)
	r.expect(125, "https://HOST", "run", "--log", "log.example", "--", "touch", "ran")
	r.expect(0, "", "keys", "rotate")
	r.expect(125, "not among the anchors", "run", "--log", r.address, "--", "touch", "ran")
	if _, err := os.Stat(filepath.Join(r.Root, "ran")); err == nil {
		t.Error("the command ran")
	}
	r.expect(0, "sent 0", "log", "flush")
}

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/storage/posix"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// bareTessera is Tessera's POSIX store, batched as bailiff's is, behind a handler that checks nothing.
func bareTessera(b *testing.B, p *rig.Project) string {
	driver, err := posix.New(b.Context(), posix.Config{Path: filepath.Join(p.Base, "bare")})
	p.Must(err)
	signer, err := translog.NewSigner("bare.example", receipt.NewKey())
	p.Must(err)
	appender, _, _, err := tessera.NewAppender(b.Context(), driver, tessera.NewAppendOptions().WithCheckpointSigner(signer).
		WithCheckpointInterval(100*time.Millisecond).WithBatching(translog.BatchSize, translog.ServerBatchAge))
	p.Must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var futures []tessera.IndexFuture
		for line := range bytes.Lines(body) {
			futures = append(futures, appender.Add(r.Context(), tessera.NewEntry(line)))
		}
		for _, future := range futures {
			assigned, err := future()
			if err != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
			fmt.Fprintln(w, assigned.Index)
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// logLoad has each client send its requests one after another. They are signed beforehand.
func logLoad(b *testing.B, address string, key receipt.PrivateKey, clients, requests, entries int) Contender {
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	b.Cleanup(web.CloseIdleConnections)
	prepared := make([]*http.Request, clients*requests)
	prepare := func() {
		for i := range prepared {
			batch := make([]logproof.Entry, entries)
			for j := range batch {
				run := receipt.RunID(fmt.Sprint(receipt.Now(), "-", i, "-", j))
				batch[j] = logproof.Entry{Claim: logproof.Claim{Kind: logproof.Receipt, Run: run, Digest: receipt.Sum([]byte(run))}, By: key.Public()}
			}
			body, authorization := translog.Sign(batch, key)
			prepared[i], _ = http.NewRequest(http.MethodPost, address+"/add", bytes.NewReader(body))
			prepared[i].Header.Set("Authorization", authorization)
		}
	}
	send := func(own []*http.Request) {
		for _, request := range own {
			response, err := web.Do(request)
			if err != nil {
				b.Error(err)
				return
			}
			if reply, _ := io.ReadAll(response.Body); response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				b.Errorf("%s: %s", response.Status, reply)
			}
		}
	}
	return Contender{Prepare: prepare, Run: func() {
		var sending sync.WaitGroup
		for client := range clients {
			sending.Go(func() { send(prepared[client*requests:][:requests]) })
		}
		sending.Wait()
	}}
}

func BenchmarkLogServe(b *testing.B) {
	for _, load := range []struct{ clients, requests, entries int }{{256, 20, 1}, {2048, 10, 1}, {64, 20, 64}} {
		b.Run(fmt.Sprintf("%d-clients-%d-a-request", load.clients, load.entries), func(b *testing.B) {
			p := rig.NewProject(b, nil)
			key, err := receipt.Keyring(filepath.Join(p.State, "keys")).Key(receipt.RoleEnforcer)
			p.Must(err)
			ours := p.Serve(p.Command("bailiff", "log", "serve", "--listen", "127.0.0.1:0")).Address
			times := Medians(5, logLoad(b, ours, key, load.clients, load.requests, load.entries),
				logLoad(b, bareTessera(b, p), key, load.clients, load.requests, load.entries))
			ReportRatio(b, times[1], times[0], "of-bare-rate")
			b.ReportMetric(float64(load.clients*load.requests*load.entries)/times[0].Seconds(), "entries/s")
		})
	}
}

func runTrue(b *testing.B, p *rig.Project, flags ...string) Contender {
	return Contender{
		// Both sides start from a machine that has finished with the run before.
		Prepare: func() { time.Sleep(50 * time.Millisecond) },
		Run: func() {
			if done := p.Exec("bailiff", append(append([]string{"run"}, flags...), "--", "true")...); done.Status != 0 {
				b.Fatal(done.Stderr)
			}
		},
	}
}

func BenchmarkOperatorSensors(b *testing.B) {
	for _, tree := range []string{"empty", "go-src"} {
		b.Run(tree, func(b *testing.B) {
			p := rig.NewProject(b, nil)
			if tree != "empty" {
				goroot, err := exec.Command("go", "env", "GOROOT").Output()
				p.Must(err)
				p.Must(exec.Command("cp", "-r", strings.TrimSpace(string(goroot))+"/src/.", p.Root).Run())
			}
			operator := p.Unprivileged().NewOperator()
			operator.Serve()
			time.Sleep(3 * time.Second) // the stat cache distrusts recent files
			times := Medians(41, runTrue(b, p, "--sensors", operator.Socket), runTrue(b, p))
			ReportRatio(b, times[0], times[1], "x-own-sensors")
			ReportMillis(b, times[0], "service")
		})
	}
}

func BenchmarkLoggedRun(b *testing.B) {
	p := rig.NewProject(b, nil)
	server := p.Serve(p.Command("bailiff", "log", "serve", "--listen", "127.0.0.1:0"))
	times := Medians(21, runTrue(b, p, "--log", server.Address), runTrue(b, p))
	ReportRatio(b, times[0], times[1], "x-unlogged")
	ReportMillis(b, times[0], "logged")
}

package translog_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// witness speaks c2sp.org/tlog-witness for one log.
type witness struct {
	signer note.Signer
	down   atomic.Bool
	mu     sync.Mutex
	seen   logproof.Checkpoint
}

func (w *witness) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	header, signed, _ := bytes.Cut(must(io.ReadAll(r.Body)), []byte("\n\n"))
	lines := strings.Split(string(header), "\n")
	var path [][]byte
	for _, line := range lines[1:] {
		path = append(path, must(base64.StdEncoding.DecodeString(line)))
	}
	head := must(logproof.OpenCheckpoint(signed, anchors(), 0))
	switch {
	case w.down.Load():
		out.WriteHeader(http.StatusServiceUnavailable)
	case lines[0] != fmt.Sprint("old ", w.seen.Size):
		out.Header().Set("Content-Type", "text/x.tlog.size")
		out.WriteHeader(http.StatusConflict)
		fmt.Fprintln(out, w.seen.Size)
	case w.seen.Size > 0 && head.Extends(w.seen, path) != nil:
		out.WriteHeader(http.StatusUnprocessableEntity)
	default:
		w.seen = head
		body, _, _ := strings.Cut(string(signed), "\n\n")
		_, _ = out.Write(must(note.Sign(&note.Note{Text: body + "\n"}, w.signer))[len(body)+2:])
	}
}

func TestACheckpointWaitsForItsWitness(t *testing.T) {
	private, public, err := note.GenerateKey(nil, "witness.example")
	if err != nil {
		t.Fatal(err)
	}
	public = must(cosignature.VKeyToCosignatureV1(public))
	w := &witness{signer: must(cosignature.NewSignerForCosignatureV1(private))}
	server := httptest.NewServer(w)
	defer server.Close()
	log := openLog(t, translog.Config{WitnessPolicy: fmt.Sprintf("witness w %s %s\nquorum w\n", public, server.URL)})
	log.add(runs("a")...)

	w.down.Store(true)
	indexes := must(log.Append(t.Context(), runs("b")))
	brief, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
	defer cancel()
	if _, err := translog.Prove(brief, log, runs("b"), indexes); err == nil {
		t.Error("a checkpoint was published without its witness")
	}
	w.down.Store(false)
	must(translog.Prove(t.Context(), log, runs("b"), indexes))

	a := &auditor{translog.Auditor{Anchors: anchors(), Given: given("a", "b"), Witnesses: 1}, t, translog.Memory(t.TempDir())}
	a.expect(log.dir, "here", "INCOMPLETE not_witnessed")
	a.Anchors = anchors(must(receipt.ParseAnchors("WITNESS " + public)).All()...)
	a.expect(log.dir, "here", "VERIFIED")
}

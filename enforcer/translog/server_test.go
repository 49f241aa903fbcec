package translog_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/tessera/client"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier/logproof"
)

func call(method, address, authorization string, body []byte) (int, string) {
	request := must(http.NewRequest(method, address, bytes.NewReader(body)))
	request.Header.Set("Authorization", authorization)
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTesserasClientReadsTheLog(t *testing.T) {
	t.Parallel()
	log, ctx := openLog(t, translog.Config{}), t.Context()
	address := log.serve(fixedAnchors).URL
	remote, entries := must(translog.NewRemote(address, enforcerKey)), runs(numbered(300)...)
	add(ctx, remote, entries[:100]...)
	fetcher := must(client.NewHTTPFetcher(must(url.Parse(address+"/")), nil))
	tracker := must(client.NewLogStateTracker(ctx, fetcher.ReadTile, nil, must(note.NewVerifier(log.VerifierKey)), origin, client.UnilateralConsensus(fetcher.ReadCheckpoint)))
	add(ctx, remote, entries[100:]...)
	if _, _, _, err := tracker.Update(ctx); err != nil || tracker.Latest().Size != 600 {
		t.Fatalf("size %d: %v", tracker.Latest().Size, err)
	}
	builder := must(client.NewProofBuilder(ctx, 600, fetcher.ReadTile))
	for _, i := range []uint64{0, 99, 255, 256, 599} {
		leaf := must(client.GetEntryBundle(ctx, fetcher.ReadEntryBundle, i/256, 600)).Entries[i%256]
		err := proof.VerifyInclusion(rfc6962.DefaultHasher, i, 600, rfc6962.DefaultHasher.HashLeaf(leaf), must(builder.InclusionProof(ctx, i)), tracker.Latest().Hash)
		if err != nil || !bytes.Equal(leaf, entries[i].Marshal()) {
			t.Errorf("entry %d is %q: %v", i, leaf, err)
		}
	}
}

func TestOnlyAnchoredEnforcersAdd(t *testing.T) {
	t.Parallel()
	revoked, expired := receipt.NewKey(), receipt.NewKey()
	address := openLog(t, translog.Config{}).serve(func() (*receipt.Anchors, error) {
		return anchors(receipt.Anchor{Role: receipt.RoleEnforcer, Key: revoked.Public(), Revoked: true},
			receipt.Anchor{Role: receipt.RoleEnforcer, Key: expired.Public(), ValidBefore: time.Unix(1, 0)}), nil
	}).URL
	expect := func(name string, want int, body []byte, authorization string) {
		if got, reply := call("POST", address+"/add", authorization, body); got != want {
			t.Errorf("%s: got %d %q, want %d", name, got, reply, want)
		}
	}
	for name, key := range map[string]receipt.PrivateKey{"stranger": receipt.NewKey(), "revoked": revoked, "expired": expired, "sensor": receipttest.Key(receipt.RoleInotify)} {
		theirs := entry(logproof.Intent, name)
		body, authorization := translog.Sign([]logproof.Entry{theirs}, key)
		expect(name+" posing", http.StatusUnauthorized, body, authorization)
		theirs.By = key.Public()
		body, authorization = translog.Sign([]logproof.Entry{theirs}, key)
		expect(name, http.StatusForbidden, body, authorization)
		body, authorization = translog.Sign(append(runs("a"), theirs), enforcerKey)
		expect(name+" behind another", http.StatusBadRequest, body, authorization)
	}
	body, authorization := translog.Sign(runs("a"), enforcerKey)
	expect("unsigned", http.StatusUnauthorized, body, "")
	expect("altered", http.StatusUnauthorized, bytes.ReplaceAll(body, []byte(" a "), []byte(" b ")), authorization)
	expect("empty", http.StatusBadRequest, nil, authorization)
	expect("cut short", http.StatusBadRequest, body[:len(body)-1], authorization)
	expect("too many", http.StatusBadRequest, bytes.Repeat(body, 129), authorization)
	expect("too large", http.StatusRequestEntityTooLarge, bytes.Repeat(body, 400), authorization)
	for range 2 {
		if status, reply := call("POST", address+"/add", authorization, body); status != http.StatusOK || reply != "0\n1\n" {
			t.Errorf("got %d %q, want the log's first two indexes", status, reply)
		}
	}
}

func TestWhatTheServerPublishes(t *testing.T) {
	t.Parallel()
	address := openLog(t, translog.Config{}).serve(fixedAnchors).URL
	add(t.Context(), must(translog.NewRemote(address, enforcerKey)), runs("a")...)
	for path, want := range map[string]string{
		"/healthz": "ok", "/checkpoint": origin + "\n2\n", "/tile/entries/000.p/2": "bailiff/v1 receipt a ",
		"/metrics": `bailiff_log_entries_accepted_total{kind="intent"} 1`,
	} {
		if status, reply := call("GET", address+path, "", nil); status != http.StatusOK || !strings.Contains(reply, want) {
			t.Errorf("%s: got %d %q", path, status, reply)
		}
	}
	for _, path := range []string{"/", "/.state/treeState", "/tile/0/000", "/tile/0/000.p/3", "/tile/0/.p", "/tile/0/.p/1", "/tile/63/000", "/tile/0/%2e%2e/%2e%2e/checkpoint"} {
		if status, reply := call("GET", address+path, "", nil); status != http.StatusNotFound {
			t.Errorf("%s: got %d %q", path, status, reply)
		}
	}
}

func TestBrokenAnchorsAreAnOutageUntilMended(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	address := openLog(t, translog.Config{}).serve(func() (*receipt.Anchors, error) {
		if broken.Load() {
			return receipt.ParseAnchors("ENFORCER revokd")
		}
		return anchors(), nil
	}).URL
	remote := must(translog.NewRemote(address, enforcerKey))
	for _, outage := range []bool{true, false} {
		broken.Store(outage)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			_, err := remote.Append(t.Context(), runs("a"))
			status, _ := call("GET", address+"/healthz", "", nil)
			if errors.Is(err, translog.ErrRefused) || time.Now().After(deadline) {
				t.Fatalf("outage %t: got %v and health %d", outage, err, status)
			}
			if (err != nil) == outage && (status != http.StatusOK) == outage {
				break
			}
		}
	}
}

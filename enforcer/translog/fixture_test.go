package translog_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier/logproof"
)

const origin = "log.example/builds"

var logKey, enforcerKey = receipttest.Key(receipt.RoleLog), receipttest.Key(receipt.RoleEnforcer)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func anchors(more ...receipt.Anchor) *receipt.Anchors {
	more = append(more, receipt.Anchor{Role: receipt.RoleLog, Key: logKey.Public()})
	return must(receipt.NewAnchors(append(more, receipttest.Anchors().All()...)...))
}

type testLog struct {
	*translog.Store
	t   *testing.T
	dir string
}

func openLog(t *testing.T, config translog.Config) testLog {
	dir := t.TempDir()
	if config.BatchAge = time.Millisecond; config.Key == nil {
		config.Key = logKey
	}
	if config.Origin == "" {
		config.Origin = origin
	}
	store := must(translog.Open(must(translog.Folder(t.Context(), dir, config.Key.Public())), config))
	t.Cleanup(func() { _ = store.Close(t.Context()) }) // that context has ended, so this only stops the store
	return testLog{store, t, dir}
}

func (l testLog) serve(load func() (*receipt.Anchors, error)) *httptest.Server {
	server := httptest.NewServer(translog.Handler(l.Store, must(translog.AdmitEnforcers(load))))
	l.t.Cleanup(server.Close)
	return server
}

func fixedAnchors() (*receipt.Anchors, error) { return anchors(), nil }

func add(ctx context.Context, log translog.Log, entries ...logproof.Entry) []translog.Proven {
	return must(translog.Prove(ctx, log, entries, must(log.Append(ctx, entries))))
}

func (l testLog) add(entries ...logproof.Entry) []translog.Proven {
	return add(l.t.Context(), l.Store, entries...)
}

func entry(kind logproof.Kind, run string) logproof.Entry {
	claim := logproof.Claim{Kind: kind, Run: receipt.RunID(run), Digest: receipt.Sum([]byte(string(kind) + run))}
	return logproof.Entry{Claim: claim, By: enforcerKey.Public()}
}

func runs(names ...string) (entries []logproof.Entry) {
	for _, run := range names {
		entries = append(entries, entry(logproof.Intent, run), entry(logproof.Receipt, run))
	}
	return entries
}

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("run-", i))
	}
	return names
}

func given(names ...string) (held []translog.Given) {
	for _, run := range names {
		held = append(held, translog.Given{
			File: run, Run: receipt.RunID(run), Digest: entry(logproof.Receipt, run).Digest, Action: entry(logproof.Intent, run).Digest,
		})
	}
	return held
}

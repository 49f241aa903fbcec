package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

var kills = flag.Int("kills", 5, "how many times to kill a loaded server")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fleet is some servers on one store, and the entries that they acknowledged.
type fleet struct {
	*rig.Project
	t     *testing.T
	flags []string
	key   receipt.PrivateKey

	mu           sync.Mutex
	servers      []*rig.Server
	acknowledged map[uint64]logproof.Entry
	sent         atomic.Int64
}

func newFleet(t *testing.T) *fleet {
	p := rig.NewProject(t, nil)
	key := must(receipt.Keyring(filepath.Join(p.State, "keys")).Key(receipt.RoleEnforcer))
	return &fleet{Project: p, t: t, key: key, acknowledged: map[uint64]logproof.Entry{}}
}

func (f *fleet) start() *rig.Server {
	return f.Serve(f.Command("bailiff", append([]string{"log", "serve", "--listen", "127.0.0.1:0"}, f.flags...)...))
}

func (f *fleet) remote(server int) *translog.Remote {
	f.mu.Lock()
	defer f.mu.Unlock()
	return must(translog.NewRemote(f.servers[server%len(f.servers)].Address, f.key))
}

func (f *fleet) submit(ctx context.Context, server int) {
	for remote := f.remote(server); ctx.Err() == nil; {
		run := fmt.Sprint("run-", f.sent.Add(1))
		entry := logproof.Entry{Claim: logproof.Claim{Kind: logproof.Intent, Run: receipt.RunID(run), Digest: receipt.Sum([]byte(run))}, By: f.key.Public()}
		indexes, err := remote.Append(ctx, []logproof.Entry{entry})
		if err != nil {
			time.Sleep(10 * time.Millisecond)
			remote = f.remote(server)
			continue
		}
		f.mu.Lock()
		if earlier, taken := f.acknowledged[indexes[0]]; taken {
			f.t.Errorf("index %d was given to %s and to %s", indexes[0], earlier.Run, run)
		}
		f.acknowledged[indexes[0]] = entry
		f.mu.Unlock()
	}
}

func (f *fleet) awaitEntries(more int) {
	count := func() int {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.acknowledged)
	}
	want := count() + more
	f.Await(f.servers[0], func() bool { return count() >= want })
}

// audit holds a server to every checkpoint that any of them showed before.
func (f *fleet) audit(server int, anchors *receipt.Anchors) {
	remote := f.remote(server)
	audit, err := translog.Auditor{Anchors: anchors}.AuditAgain(f.t.Context(), remote, "fleet", translog.Memory(filepath.Join(f.Base, "audits")))
	if err != nil || !audit.Consistent || len(audit.Faults) > 0 {
		f.t.Fatalf("audit: %v %+v", err, audit)
	}
}

// survive kills the servers in turn while 64 clients submit, and then has each prove every acknowledged entry.
func (f *fleet) survive(servers int) {
	anchors := f.Anchors()
	for range servers {
		f.servers = append(f.servers, f.start())
	}
	ctx, stop := context.WithCancel(f.t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for client := range 64 {
		clients.Go(func() { f.submit(ctx, client) })
	}
	f.awaitEntries(1)
	f.Await(f.servers[0], func() bool { _, err := f.remote(0).ReadCheckpoint(ctx); return err == nil })
	random := rand.New(rand.NewPCG(1, 2))
	for kill := range *kills {
		f.awaitEntries(100)
		f.audit(kill, anchors)
		time.Sleep(time.Duration(random.IntN(100_000)) * time.Microsecond)
		f.servers[kill%servers].Kill()
		next := f.start()
		f.mu.Lock()
		f.servers[kill%servers] = next
		f.mu.Unlock()
	}
	f.awaitEntries(100)
	stop()
	clients.Wait()

	var entries []logproof.Entry
	var indexes []uint64
	for index, entry := range f.acknowledged {
		entries, indexes = append(entries, entry), append(indexes, index)
	}
	ctx, stop = context.WithTimeout(f.t.Context(), time.Minute)
	defer stop()
	for server := range servers {
		if _, err := translog.Prove(ctx, f.remote(server), entries, indexes); err != nil {
			f.t.Fatalf("%v\n%s", err, f.servers[server].Output())
		}
		f.audit(server, anchors)
	}
	f.t.Logf("%d kills; all %d acknowledged entries are in the log", *kills, len(entries))
}

func TestKillsLoseNoAcknowledgedEntry(t *testing.T) { newFleet(t).survive(1) }

func TestTwoServersShareAFolder(t *testing.T) { newFleet(t).survive(2) }

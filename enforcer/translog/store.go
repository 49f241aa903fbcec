// Package translog keeps a transparency log of intents and receipts on
// Tessera: the store, its HTTP server and client, and the auditor's pass over
// the entries. Package logproof defines the entries and checks proofs.
package translog

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/client"
	"github.com/transparency-dev/tessera/storage/posix"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// Reader reads a tiled log (c2sp.org/tlog-tiles). What is absent is fs.ErrNotExist.
type Reader interface {
	ReadCheckpoint(ctx context.Context) ([]byte, error)
	ReadTile(ctx context.Context, level, index uint64, width uint8) ([]byte, error)
	ReadEntryBundle(ctx context.Context, index uint64, width uint8) ([]byte, error)
}

// Backend is one of Tessera's storage drivers, with what differs between them.
type Backend struct {
	Driver tessera.Driver
	// CheckpointInterval is the shortest that the driver allows.
	CheckpointInterval time.Duration
	// Absent recognises the driver's error for a missing object.
	Absent func(error) bool
	// DefaultOrigin names the log when the operator does not.
	DefaultOrigin string

	turns *turns
}

// Config says how a store signs and batches.
type Config struct {
	// Origin is the log's name, the first line of every checkpoint.
	Origin string
	Key    receipt.PrivateKey
	// WitnessPolicy, in Sigsum's format, names those who must cosign a checkpoint before it is published.
	WitnessPolicy string
	// BatchAge is the longest that an entry waits for others to share its write.
	BatchAge time.Duration
}

const (
	// ServerBatchAge is longer than a slow disk needs to sync a batch, so batches do not queue.
	ServerBatchAge = 50 * time.Millisecond
	// BatchSize is the most entries in one write.
	BatchSize = 1024
	// recentEntries is how far back a retried submission gets its first index again.
	recentEntries = 1 << 14
)

// WitnessClient is the HTTP client with which a store reaches its witnesses.
func WitnessClient() *http.Client { return boundedClient() }

// Folder returns Tessera's POSIX store in dir. Several processes may share it.
func Folder(ctx context.Context, dir string, key receipt.PublicKey) (Backend, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return Backend{}, err
	}
	// Two logs must not share a name and a key, or each is a fork of the other.
	unique := sha256.Sum256(append([]byte(dir), key[:]...))
	origin := fmt.Sprintf("bailiff.invalid/%x", unique[:8])
	head, err := latest(ctx, FolderReader(dir))
	if err == nil {
		origin = head.Origin
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Backend{}, fmt.Errorf("log in %s: %w", dir, err)
	}
	driver, err := posix.New(ctx, posix.Config{Path: dir, HTTPClient: WitnessClient()})
	absent := func(err error) bool { return errors.Is(err, fs.ErrNotExist) }
	return Backend{driver, 100 * time.Millisecond, absent, origin, &turns{folder: dir}}, err
}

// FolderReader reads the POSIX store in dir, or a copy of any tiled log.
func FolderReader(dir string) Reader { return client.FileFetcher{Root: dir} }

// Store is a log that this process appends to.
type Store struct {
	Reader
	Origin string
	// VerifierKey is the log's key as witnesses and C2SP clients take it.
	VerifierKey string

	add      tessera.AddFn
	turns    *turns
	sizes    tessera.LogReader
	absent   func(error) bool
	shutdown func(context.Context) error
	cancel   context.CancelFunc
}

// Open starts appending to the log in backend, and creates it if there is none.
func Open(backend Backend, config Config) (*Store, error) {
	if config.Origin == "" {
		config.Origin = backend.DefaultOrigin
	}
	options, err := appendOptions(backend, config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	store := &Store{
		Origin: config.Origin, VerifierKey: config.Key.Public().VerifierKey(config.Origin),
		turns: backend.turns, absent: backend.Absent, cancel: cancel,
	}
	err = store.turns.during(func() error {
		appender, shutdown, reader, err := tessera.NewAppender(ctx, backend.Driver, options)
		if err != nil {
			return err
		}
		store.Reader, store.sizes, store.add, store.shutdown = reader, reader, appender.Add, shutdown
		return checkOrigin(ctx, reader, config.Origin)
	})
	if err != nil {
		cancel()
		return nil, fmt.Errorf("open the log: %w", err)
	}
	return store, nil
}

func appendOptions(backend Backend, config Config) (*tessera.AppendOptions, error) {
	signer, err := NewSigner(config.Origin, config.Key)
	if err != nil {
		return nil, err
	}
	options := tessera.NewAppendOptions().
		WithCheckpointSigner(signer).
		WithCheckpointInterval(backend.CheckpointInterval).
		WithBatching(BatchSize, config.BatchAge).
		WithPushback(16*BatchSize).
		WithAntispam(recentEntries, nil)
	if config.WitnessPolicy != "" {
		quorum, err := tessera.NewWitnessGroupFromPolicy([]byte(config.WitnessPolicy))
		if err != nil {
			return nil, fmt.Errorf("witness policy: %w\nits lines are `witness NAME KEY URL`, `group NAME any|all|N MEMBER...` and `quorum NAME`", err)
		}
		options.WithWitnesses(quorum, nil)
	}
	return options, nil
}

func checkOrigin(ctx context.Context, reader Reader, origin string) error {
	head, err := latest(ctx, reader)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && head.Origin != origin:
		return fmt.Errorf("this store holds the log %s, not %s; a log keeps its origin for life", head.Origin, origin)
	}
	return err
}

func latest(ctx context.Context, reader Reader) (logproof.Checkpoint, error) {
	signed, err := reader.ReadCheckpoint(ctx)
	if err != nil {
		return logproof.Checkpoint{}, err
	}
	return logproof.ReadUnverified(signed)
}

// Append returns the entries' indexes once they would survive a crash.
func (s *Store) Append(ctx context.Context, entries []logproof.Entry) ([]uint64, error) {
	indexes := make([]uint64, len(entries))
	return indexes, s.turns.during(func() (failure error) {
		futures := make([]tessera.IndexFuture, len(entries))
		for i, entry := range entries {
			futures[i] = s.add(ctx, tessera.NewEntry(entry.Marshal()))
		}
		// Tessera forgets a failed entry only when its future is read, so read them all.
		for i, future := range futures {
			assigned, err := future()
			if err != nil {
				failure = err
			}
			indexes[i] = assigned.Index
		}
		return failure
	})
}

// Close waits until a checkpoint covers all that this process appended, or ctx ends.
func (s *Store) Close(ctx context.Context) error {
	defer s.cancel()
	return s.shutdown(ctx)
}

type signer struct {
	note.Verifier
	key ed25519.PrivateKey
}

func (s signer) Sign(message []byte) ([]byte, error) { return ed25519.Sign(s.key, message), nil }

// NewSigner returns the signer of origin's checkpoints.
func NewSigner(origin string, key receipt.PrivateKey) (note.Signer, error) {
	verifier, err := logproof.NewVerifier(origin, key.Public())
	return signer{verifier, ed25519.PrivateKey(key)}, err
}

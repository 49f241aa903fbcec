package translog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/transparency-dev/tessera/client"

	"github.com/bailiff/bailiff/verifier/logproof"
)

// Log is a Store or a Remote.
type Log interface {
	Reader
	Append(ctx context.Context, entries []logproof.Entry) ([]uint64, error)
}

// Proven is a logged entry and its proof file.
type Proven struct {
	logproof.Inclusion
	Proof []byte
}

// Prove waits for a checkpoint that covers the entries at indexes, and builds
// their proofs from the log's tiles. It checks each against that checkpoint.
func Prove(ctx context.Context, log Reader, entries []logproof.Entry, indexes []uint64) ([]Proven, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	head, err := awaitCheckpoint(ctx, log, slices.Max(indexes))
	if err != nil {
		return nil, err
	}
	builder, err := client.NewProofBuilder(ctx, head.Size, log.ReadTile)
	if err != nil {
		return nil, err
	}
	proven := make([]Proven, len(entries))
	for i, entry := range entries {
		path, err := builder.InclusionProof(ctx, indexes[i])
		if err != nil {
			return nil, fmt.Errorf("build a proof: %w", err)
		}
		if err := head.Includes(indexes[i], entry.LeafHash(), path); err != nil {
			return nil, fmt.Errorf("the log acknowledged the %s of run %s, but %w", entry.Kind, entry.Run, err)
		}
		proven[i].Inclusion = logproof.Inclusion{Entry: entry, Index: indexes[i], Checkpoint: head}
		proven[i].Proof = proven[i].MarshalProof(path)
	}
	return proven, nil
}

func awaitCheckpoint(ctx context.Context, log Reader, index uint64) (logproof.Checkpoint, error) {
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		head, err := latest(ctx, log)
		if err == nil && head.Size > index {
			return head, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
			return head, fmt.Errorf("read the checkpoint: %w", err)
		}
		select {
		case <-ctx.Done():
			return head, fmt.Errorf("the log took entry %d but published no checkpoint over it in time; its witnesses may be down", index)
		case <-time.After(pause):
		}
	}
}

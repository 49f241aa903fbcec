package translog

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/tessera/api"
	"github.com/transparency-dev/tessera/api/layout"
	"github.com/transparency-dev/tessera/client"

	"github.com/bailiff/bailiff/verifier/logproof"
)

const readAhead = 8

// errWrongEntries means that the log serves entries other than those it signed.
var errWrongEntries = errors.New("the entries that the log serves are not those that its checkpoint signs")

// readEntries visits the leaves from an index up to head's size. They are
// authentic only if it returns nil.
func readEntries(ctx context.Context, log Reader, head logproof.Checkpoint, from uint64, visit func(index uint64, leaf []byte)) error {
	if from >= head.Size {
		return nil
	}
	earlier, err := earlierNodes(ctx, log, from, head.Size)
	if err != nil {
		return err
	}
	tree, err := (&compact.RangeFactory{Hash: rfc6962.DefaultHasher.HashChildren}).NewRange(0, from, earlier)
	if err != nil {
		return err
	}
	size := func(context.Context) (uint64, error) { return head.Size, nil }
	unbundle := func(data []byte) ([][]byte, error) {
		var bundle api.EntryBundle
		if bundle.UnmarshalText(data) != nil {
			return nil, errWrongEntries
		}
		return bundle.Entries, nil
	}
	for leaf, err := range client.Entries(client.EntryBundles(ctx, readAhead, size, log.ReadEntryBundle, from, head.Size-from), unbundle) {
		if err == nil {
			err = tree.Append(rfc6962.DefaultHasher.HashLeaf(leaf.Entry), nil)
		}
		if err != nil {
			return fmt.Errorf("read entry %d: %w", tree.End(), err)
		}
		visit(tree.End()-1, leaf.Entry)
	}
	if root, err := tree.GetRootHash(nil); err != nil || tree.End() != head.Size || !bytes.Equal(root, head.Root) {
		return errWrongEntries
	}
	return nil
}

// earlierNodes returns the hashes that stand for the first entries of a log of the given size.
func earlierNodes(ctx context.Context, log Reader, entries, size uint64) ([][]byte, error) {
	// A store holds a partial tile only at the widths that it was written with.
	atSize := func(ctx context.Context, level, index uint64, _ uint8) ([]byte, error) {
		return log.ReadTile(ctx, level, index, layout.PartialTileSize(level, index, size))
	}
	return client.FetchRangeNodes(ctx, entries, atSize)
}

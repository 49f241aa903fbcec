package translog

import (
	"context"
	"io/fs"
	"net/http"

	"github.com/transparency-dev/tessera/api/layout"

	"github.com/bailiff/bailiff/verifier/logproof"
)

func (s *server) latest(ctx context.Context) (logproof.Checkpoint, error) {
	head, err := latest(ctx, s.store)
	for seen := s.published.Load(); err == nil && seen < head.Size; seen = s.published.Load() {
		s.published.CompareAndSwap(seen, head.Size)
	}
	return head, err
}

func (s *server) checkpoint(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	head, err := s.latest(ctx)
	s.publish(w, "text/plain; charset=utf-8", "no-cache", head.Signed, err)
}

func (s *server) tile(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	data, err := s.readTile(ctx, r)
	s.publish(w, "application/octet-stream", "max-age=31536000, immutable", data, err)
}

func (s *server) readTile(ctx context.Context, r *http.Request) ([]byte, error) {
	levelName := r.PathValue("level")
	bundle := levelName == "entries"
	if bundle {
		levelName = "0"
	}
	// Tessera's parser indexes out of range on a bare ".p".
	if len(r.PathValue("index")) < len("000") {
		return nil, fs.ErrNotExist
	}
	level, index, width, err := layout.ParseTileLevelIndexPartial(levelName, r.PathValue("index"))
	if err != nil || layout.NWithSuffix(level, index, width) != r.PathValue("index") {
		return nil, fs.ErrNotExist
	}
	// A crash can leave tiles past the checkpoint that a later write replaces.
	// Served as immutable, they would poison every cache on the way.
	if !covers(s.published.Load(), level, index, width) {
		head, err := s.latest(ctx)
		if err != nil {
			return nil, err
		}
		if !covers(head.Size, level, index, width) {
			return nil, fs.ErrNotExist
		}
	}
	data, itemSize := []byte(nil), 0
	if bundle {
		data, err = s.store.ReadEntryBundle(ctx, index, width)
	} else {
		data, err = s.store.ReadTile(ctx, level, index, width)
		itemSize = hashSize
	}
	// Tessera answers for a collected partial tile with the full one, which is not what the path names.
	if err == nil && width != 0 {
		data = firstItems(data, int(width), itemSize)
	}
	return data, err
}

const hashSize = 32

// firstItems cuts a tile to count items of itemSize bytes, or length-prefixed if itemSize is 0.
func firstItems(tile []byte, count, itemSize int) []byte {
	end := count * itemSize
	for ; itemSize == 0 && count > 0 && end+2 <= len(tile); count-- {
		end += 2 + int(tile[end])<<8 + int(tile[end+1])
	}
	return tile[:min(end, len(tile))]
}

// covers reports whether a tree of the given size holds every hash of a tile.
func covers(size, level, index uint64, width uint8) bool {
	hashes := size >> (level * layout.TileHeight)
	full := hashes / layout.TileWidth
	return index < full || (index == full && width != 0 && uint64(width) <= hashes%layout.TileWidth)
}

func (s *server) publish(w http.ResponseWriter, contentType, cacheControl string, data []byte, err error) {
	switch {
	case err == nil:
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", cacheControl)
		_, _ = w.Write(data)
	case s.store.absent(err):
		w.Header().Set("Cache-Control", "no-store")
		http.Error(w, "the log has not published this", http.StatusNotFound)
	default:
		unavailable(w, err)
	}
}

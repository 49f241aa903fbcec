//go:build vectors

package logproof_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/bailiff/bailiff/verifier/logproof"
)

// $MERKLE_VECTORS is laid out as testdata in github.com/transparency-dev/merkle.
func TestPublishedVectors(t *testing.T) {
	for _, kind := range []string{"inclusion", "consistency"} {
		files := must(filepath.Glob(filepath.Join(os.Getenv("MERKLE_VECTORS"), kind, "*", "*.json")))
		if len(files) == 0 {
			t.Fatalf("$MERKLE_VECTORS holds no %s vectors", kind)
		}
		for _, file := range files {
			var v struct {
				LeafIdx, TreeSize, Size1, Size2 uint64
				LeafHash, Root, Root1, Root2    []byte
				Proof                           [][]byte
				WantErr                         bool
			}
			if err := json.Unmarshal(must(os.ReadFile(file)), &v); err != nil {
				t.Fatal(err)
			}
			err := logproof.Checkpoint{Size: v.TreeSize, Root: v.Root}.Includes(v.LeafIdx, v.LeafHash, v.Proof)
			if kind == "consistency" {
				err = logproof.Checkpoint{Size: v.Size2, Root: v.Root2}.Extends(logproof.Checkpoint{Size: v.Size1, Root: v.Root1}, v.Proof)
			}
			if (err != nil) != v.WantErr {
				t.Errorf("%s: got %v", file, err)
			}
		}
		t.Logf("%d %s vectors", len(files), kind)
	}
}

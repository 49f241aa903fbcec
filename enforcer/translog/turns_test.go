package translog_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// Tessera's own locks belong to the process, so here only the turns keep the two stores apart.
func TestStoresOnOneFolderWriteInTurn(t *testing.T) {
	first := openLog(t, translog.Config{})
	second := must(translog.Open(must(translog.Folder(t.Context(), first.dir, logKey.Public())), translog.Config{Key: logKey, BatchAge: time.Millisecond}))
	t.Cleanup(func() { _ = second.Close(t.Context()) })
	var given sync.Map
	var writers sync.WaitGroup
	for writer := range 16 {
		store := [...]*translog.Store{first.Store, second}[writer%2]
		writers.Go(func() {
			for i := range 20 {
				run := fmt.Sprint("run-", writer, "-", i)
				indexes, err := store.Append(t.Context(), []logproof.Entry{entry(logproof.Intent, run)})
				if err != nil {
					t.Error(err)
					return
				}
				if earlier, taken := given.LoadOrStore(indexes[0], run); taken {
					t.Errorf("index %d was given to %s and to %s", indexes[0], earlier, run)
				}
			}
		})
	}
	writers.Wait()
}

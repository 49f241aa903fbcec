package source

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWholeSecondIsRoundedOnlyWhereFractionsAreLost(t *testing.T) {
	for path, rounded := range map[string]bool{t.TempDir(): false, "/proc": true} {
		folder, err := OpenFolder(path)
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		stat := statOf(int(folder.(Descriptor)), &unix.Stat_t{Ctim: unix.Timespec{Sec: 100}})
		if got := stat.changedSince(int64(101 * time.Second)); got != rounded {
			t.Errorf("%s: changed a second later: %v", path, got)
		}
	}
}

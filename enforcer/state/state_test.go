package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, f Folder, root string, nonce byte) *Run {
	t.Helper()
	action := &receipt.Action{Nonce: receipt.Nonce{nonce}, Started: 1e18, Command: []string{"true"}, Root: root, Dir: ".", Mode: receipt.Staged}
	run, err := f.Begin(action.ID())
	check(t, err)
	check(t, run.RecordIntent(receipt.NewKey(), action))
	return run
}

func TestLocate(t *testing.T) {
	for _, c := range []struct{ own, xdg, want string }{
		{"/own", "/xdg", "/own"}, {"", "/xdg", "/xdg/bailiff"}, {"", "relative", "/home/.local/state/bailiff"},
	} {
		t.Setenv("HOME", "/home")
		t.Setenv("BAILIFF_STATE_DIR", c.own)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		if got, err := Locate(); string(got) != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestLastIsTheNewestRunThatStarted(t *testing.T) {
	f := Folder(t.TempDir())
	start(t, f, "/a", 1).Abandon()
	if _, err := f.Find(Last); !errors.Is(err, ErrNoRuns) {
		t.Fatalf("with only an abandoned run: %v", err)
	}
	check(t, start(t, f, "/a", 9).Finish([]byte("first")))
	second := start(t, f, "/a", 2)
	check(t, second.Finish([]byte("second")))
	start(t, f, "/a", 3).Abandon()
	start(t, f, "/b", 4).Abandon()
	if id, err := f.Find(" LAST\r\n"); id != second.ID || err != nil {
		t.Errorf("got %s, %v", id, err)
	}
	if runs, _ := f.Runs(); len(runs) != 2 {
		t.Errorf("the runs are %v", runs)
	}
}

func TestOnlyUnlockedFoldersAreOrphans(t *testing.T) {
	f := Folder(t.TempDir())
	live, dead := start(t, f, "/a", 1), start(t, f, "/a", 2)
	defer live.Abandon()
	upper, _, err := dead.Stage(RootLayer)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(upper, "work"), nil, 0o600))
	check(t, os.Mkdir(dead.Path("caches"), 0o700))
	dead.Release()

	orphans, err := f.Orphans()
	if err != nil || len(orphans) != 1 || orphans[0].ID != dead.ID {
		t.Fatalf("got %v, %v", orphans, err)
	}
	check(t, orphans[0].Close())
	if kept, _ := Names(f.HeldFolder(dead.ID)); !slices.Equal(kept, []string{RootLayer.Upper()}) {
		t.Errorf("it keeps %v", kept)
	}
	if _, err := f.Resume(live.ID); !errors.Is(err, ErrBusy) {
		t.Errorf("resuming a live run: %v", err)
	}
	resumed, err := f.Resume(dead.ID)
	check(t, err)
	check(t, resumed.Drop())
	if _, err := f.Resume(dead.ID); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("resuming a dropped run: %v", err)
	}
}

func TestRecoveryNeverTakesANewRunsFolder(t *testing.T) {
	f, done := Folder(t.TempDir()), make(chan struct{})
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	defer close(done)
	sweeper.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			orphans, _ := f.Orphans()
			for _, orphan := range orphans {
				_ = orphan.Close()
			}
		}
	})
	for i := range 300 {
		run, err := f.Begin(receipt.NewRunID(0, receipt.Nonce{byte(i), byte(i >> 8)}))
		check(t, err)
		check(t, os.Mkdir(run.Path("probe"), 0o700))
		if _, err := f.claim(stagingName, run.ID, IfFree); !errors.Is(err, ErrBusy) {
			t.Fatalf("its folder is not locked: %v", err)
		}
		run.Abandon()
	}
}

func TestALockOnARemovedFolderDoesNotClaimItsSuccessor(t *testing.T) {
	f, id := Folder(t.TempDir()), receipt.NewRunID(0, receipt.Nonce{})
	first, err := f.Begin(id)
	check(t, err)
	claimed := make(chan error)
	go func() {
		_, err := f.claim(stagingName, id, Exclusive)
		claimed <- err
	}()
	for timesOpen(first.lock) < 2 {
		runtime.Gosched()
	}
	check(t, os.Remove(first.Path()))
	second, err := f.Begin(id)
	check(t, err)
	defer second.Release()
	if first.Release(); !errors.Is(<-claimed, fs.ErrNotExist) {
		t.Error("two processes hold one run's folder")
	}
}

// timesOpen counts this process's descriptors of file.
func timesOpen(file *os.File) (count int) {
	own, _ := file.Stat()
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if info, err := os.Stat(descriptor); err == nil && os.SameFile(info, own) {
			count++
		}
	}
	return count
}

func TestLeftovers(t *testing.T) {
	f, root := Folder(t.TempDir()), t.TempDir()
	project, err := f.Project(root)
	check(t, err)
	check(t, os.Mkdir(filepath.Join(root, "folder"), 0o700))
	sum := receipt.Sum(nil)
	check(t, project.UpdateLeftovers(map[receipt.Path]receipt.Digest{"gone": sum, "folder": FolderMark, "dropped": sum}))
	check(t, project.UpdateLeftovers(map[receipt.Path]receipt.Digest{"dropped": {}}))
	want := []protocol.Leftover{{Path: "folder"}, {Path: "gone", Content: sum}}
	if got, _ := project.Leftovers(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	check(t, f.Sweep())
	if got, _ := project.Leftovers(); !slices.Equal(got, want[:1]) {
		t.Errorf("after a sweep: %v", got)
	}
}

func TestAlteredRecordIsRefused(t *testing.T) {
	f, id := Folder(t.TempDir()), receipt.NewRunID(0, receipt.Nonce{})
	for range 2 {
		check(t, f.AddRecord(receipt.Record{Decision: receipt.Applied, Time: 1, Run: id, Reason: "because"}))
	}
	records, err := f.Records(id)
	if err != nil || len(records) != 1 {
		t.Fatalf("got %v, %v", records, err)
	}
	sealed, err := os.ReadFile(records[0].File)
	check(t, err)
	check(t, WriteFile(records[0].File, []byte(strings.Replace(string(sealed), "because", "Because", 1))))
	if _, err := f.Records(id); !errors.Is(err, receipt.ErrSignature) {
		t.Errorf("got %v", err)
	}
}

func TestRemoveAllPastTheDescriptorLimit(t *testing.T) {
	const limit = 200
	top := filepath.Join(t.TempDir(), "top")
	for _, chain := range []string{"a/", "b/"} {
		check(t, os.MkdirAll(filepath.Join(top, strings.Repeat(chain, 3*limit)), 0o700))
	}
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: limit, Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()
	if check(t, RemoveAll(top)); Exists(top) {
		t.Error("it is still there")
	}
}

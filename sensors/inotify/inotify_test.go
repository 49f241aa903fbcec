package inotify

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/internal/testbed"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const project = "mkdir -p src/deep; echo a > src/a; echo b > src/deep/b; touch empty; "

func seenAt(statement receipt.Statement, path receipt.Path) receipt.Seen {
	if at := slices.IndexFunc(statement.Events.Events, func(e receipt.Event) bool { return e.Path == path }); at >= 0 {
		return statement.Events.Events[at].Seen
	}
	return 0
}

func expect(t *testing.T, statement receipt.Statement, want string) {
	t.Helper()
	var words []string
	for _, event := range statement.Events.Events {
		words = append(words, string(event.Path)+":"+strings.ReplaceAll(event.Seen.String(), " ", ","))
	}
	if got := strings.Join(words, " "); got != want || len(statement.Gaps) > 0 {
		t.Errorf("got  %s\nwant %s\ngaps %v", got, want, statement.Gaps)
	}
}

func TestEvents(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"ls -lR", ""},
		{"cat src/deep/b empty", "empty:open src/deep/b:open,data"},
		{"echo x >> src/a; : >> empty", "empty:open,closewrite src/a:open,closewrite,write"},
		{": > n; rm n", "n:open,closewrite,create,delete,fresh"},
		{"rm src/a; ln -s x src/a", "src/a:create,delete,present"},
		{"mv empty src/a", "empty:delete src/a:create,present"},
		{"chmod 700 . src src/a", ".:attrib,folder src:attrib,folder src/a:attrib"},
		{"rm -r src/deep", "src/deep:delete,folder src/deep/b:delete"},
		{"mkdir -p n/m; ln -s x n/m/l", "n:create,present,fresh,folder,late n/m:create,present,fresh,folder,late n/m/l:create,present,fresh"},
	} {
		testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) { expect(t, b.Observe(New(b.Base), c.script), c.want) })
	}
}

func TestStagedRunSeesOnlyTheCommand(t *testing.T) {
	b := testbed.New(t, receipt.Staged, project)
	expect(t, b.During(New(b.Base), func() { b.Shell(b.Tree, "cat src/a; touch n") }), "")
}

func TestFoldersThatArriveFromOutside(t *testing.T) {
	for _, c := range []struct {
		declared     receipt.Declaration
		script, want string
	}{
		{receipt.Declaration{}, "cat new/f", ""},
		{receipt.Declaration{}, "touch new/inner/g; rm new/inner/g; : > src/deep/new/g", "new:folder,late src/deep/new:folder,late"},
		{receipt.Declaration{Hide: receipt.Globs{"new/f"}}, "rm -r new src/deep/b; rmdir src/deep/new src/deep", "new:delete,folder,late,unwatched src/deep:delete,folder src/deep/b:delete src/deep/new:delete,folder,late"},
		{receipt.Declaration{Hide: receipt.Globs{"new/f"}}, "rm new/f", "new:folder,late,unwatched"},
		{receipt.Declaration{Read: receipt.Globs{"src"}}, "true", "new:folder,unwatched"},
		{receipt.Declaration{Read: receipt.Globs{".*"}}, ": > new/g", "new:folder,late,unwatched src/deep/new:folder,unwatched"},
		{receipt.Declaration{Hide: receipt.Globs{"**/f"}}, "mkdir src/own", "new:folder,unwatched src/own:create,present,fresh,folder,late"},
	} {
		b := testbed.New(t, receipt.Staged, project)
		b.Request.Action.Declaration = c.declared
		expect(t, b.During(New(b.Base), func() {
			b.Shell(b.Tree, "mkdir -p new/inner src/deep/new; echo f > new/f")
			b.Shell(b.View, c.script)
		}), c.want)
	}
}

func TestFolderThatIsMovedFromOutside(t *testing.T) {
	b := testbed.New(t, receipt.Staged, project)
	b.Request.Action.Declaration.Read = receipt.Globs{"src"}
	statement := b.During(New(b.Base), func() {
		b.Shell(b.Tree, "mv src/deep private")
		b.Shell(b.View, "cat private/b")
	})
	if !seenAt(statement, "private").Any(receipt.SawUnwatched) {
		t.Errorf("got %v", statement.Events)
	}
}

func TestFolderThatArrivesInAnOutsideGitFolder(t *testing.T) {
	b := testbed.New(t, receipt.Staged, project)
	git := b.AddGitFolder("mkdir objects")
	expect(t, b.During(New(b.Base), func() {
		b.Shell(b.Request.Action.GitFolder, "mkdir objects/ab")
		b.Shell(git, ": > objects/ab/c")
	}), ".git/objects/ab:folder,late")
}

func TestOutsideGitFolder(t *testing.T) {
	testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) {
		git := b.AddGitFolder("echo h > HEAD")
		expect(t, b.Observe(New(b.Base), "cd "+git+"; cat HEAD; mkdir hooks; ln -s x hooks/h"),
			".git/HEAD:open,data .git/hooks:create,present,fresh,folder,late .git/hooks/h:create,present,fresh")
	})
}

func TestMovedFolderIsWatchedUnderItsNewName(t *testing.T) {
	b := testbed.New(t, receipt.InPlace, project)
	statement := b.Observe(New(b.Base), "mv src lib; cat lib/deep/b")
	if seen := seenAt(statement, "lib/deep/b"); !seen.Any(receipt.SawData) || seen.Any(receipt.SawFresh) || seenAt(statement, "src/deep/b") != 0 {
		t.Errorf("got %v", statement.Events)
	}
}

func TestPathPastPathMax(t *testing.T) {
	const dig = `perl -e 'for (1..%d) { mkdir "d" x 200; chdir "d" x 200 or die } open F, ">f"'`
	testbed.Modes(t, fmt.Sprintf(dig, 25), func(t *testing.T, b *testbed.Bed) {
		statement := b.Observe(New(b.Base), fmt.Sprintf(dig, 30))
		if !seenAt(statement, receipt.Path(strings.Repeat(strings.Repeat("d", 200)+"/", 30)+"f")).Any(receipt.SawPresent) || len(statement.Gaps) > 0 {
			t.Errorf("got %d events and the gaps %v", len(statement.Events.Events), statement.Gaps)
		}
	})
}

func TestWriteFloodLosesNoOtherEvent(t *testing.T) {
	testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) {
		statement := b.Observe(New(b.Base), "for i in $(seq 16); do dd if=/dev/zero of=f$i bs=1 count=10000 & done; rm src/a; wait")
		if len(statement.Gaps) > 0 || !seenAt(statement, "src/a").Any(receipt.SawDelete) || !seenAt(statement, "f16").Any(receipt.SawCloseWrite) {
			t.Errorf("got %v and the gaps %v", statement.Events, statement.Gaps)
		}
	})
}

// unread lets script run while nothing reads the queues.
func unread(b *testbed.Bed, script string) receipt.Statement {
	sensor := New(b.Base)
	return b.During(sensor, func() {
		b.Must(sensor.stop())
		b.Shell(b.View, script)
		var err error
		sensor.stop, err = drain(sensor.watcher, sensor.journal.add)
		b.Must(err)
	})
}

func TestOverflow(t *testing.T) {
	const times = `perl -e 'open A, ">a"; open B, ">b"; for (0..$ARGV[0]) { %s }' $(cat /proc/sys/fs/inotify/max_queued_events)`
	b := testbed.New(t, receipt.Staged, project)
	statement := unread(b, fmt.Sprintf(times, `syswrite A, "x"; syswrite B, "x"`)+"; rm src/a")
	if len(statement.Gaps) > 0 || !seenAt(statement, receipt.RootPath).Any(receipt.SawMuted) || !seenAt(statement, "src/a").Any(receipt.SawDelete) {
		t.Errorf("data: got %v and the gaps %v", statement.Events, statement.Gaps)
	}
	statement = unread(b, fmt.Sprintf(times, `open F, "a"; open G, "b"`))
	if len(statement.Gaps) != 1 || statement.Gaps[0].Code != receipt.GapQueueOverflow {
		t.Errorf("opens: got the gaps %v", statement.Gaps)
	}
}

func TestOriginalFolderKeepsItsNameUntilItMoves(t *testing.T) {
	statement := unread(testbed.New(t, receipt.InPlace, project), "mkdir n; rmdir n; cat src/a; mv src n")
	if !seenAt(statement, "src/a").Any(receipt.SawOpen) || !seenAt(statement, "n/a").Any(receipt.SawPresent) {
		t.Errorf("got %v", statement.Events)
	}
}

func TestSecretInName(t *testing.T) {
	b := testbed.New(t, receipt.Staged, project)
	b.Request.Secrets = receipt.NewSecrets("hunter2", "hunter3")
	statement := b.Observe(New(b.Base), "ln -s x hunter2; ln -s x hunter3")
	if len(statement.Gaps) != 1 || statement.Gaps[0].Code != receipt.GapSecretInName || strings.Contains(fmt.Sprint(statement.Gaps, statement.Events), "hunter") {
		t.Errorf("got %v and the gaps %v", statement.Events, statement.Gaps)
	}
}

// limitWatches lowers the allowance of the tests' own user namespace.
func limitWatches(b *testbed.Bed, t *testing.T, watches int) {
	const setting = "/proc/sys/user/max_inotify_watches"
	old, err := os.ReadFile(setting)
	b.Must(err)
	time.Sleep(freeingTime)
	b.Must(os.WriteFile(setting, fmt.Append(nil, watches), 0))
	t.Cleanup(func() { b.Must(os.WriteFile(setting, old, 0)) })
}

func TestRunsQueueForWatches(t *testing.T) {
	first, second := testbed.New(t, receipt.Staged, "mkdir $(seq 40)"), testbed.New(t, receipt.Staged, "mkdir $(seq 40)")
	limitWatches(first, t, 100)
	waiting, armed := New(first.Base), make(chan error, 1)
	first.During(New(first.Base), func() {
		go func() { armed <- waiting.Arm(&second.Request, &protocol.Meter{}) }()
		if time.Sleep(100 * time.Millisecond); len(armed) > 0 {
			t.Error("the second run did not wait")
		}
	})
	second.Must(<-armed)
	second.Shell(second.View, "ln -s x 40/l")
	statement, err := waiting.Finish(nil, nil)
	second.Must(err)
	expect(t, statement, "40/l:create,present,fresh")
}

func TestTooFewWatches(t *testing.T) {
	b := testbed.New(t, receipt.Staged, "mkdir $(seq 40); echo x > 40/f")
	limitWatches(b, t, 60)
	expect(t, b.Observe(New(b.Base), "cat 40/f"), ".:folder,muted 40/f:open")
	limitWatches(b, t, 20)
	if gaps := b.Observe(New(b.Base), "true").Gaps; len(gaps) != 1 || gaps[0].Code != receipt.GapWatchLimit {
		t.Errorf("got the gaps %v", gaps)
	}
}

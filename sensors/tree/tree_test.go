package tree

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/sensors/internal/testbed"
	"github.com/bailiff/bailiff/sensors/protocol"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	project = `mkdir -p src/deep build obj empty; echo a > src/a; echo b > src/deep/b; echo o > build/o; echo o > obj/x.o
		echo kept > build/kept; printf 'build/\n*.o\n' > .gitignore; `
	committed = project + "git init -q; git add -A; git add -f build/kept; git commit -qm first; "
)

// describe spells each change as STATUS:PATH:CLASS:SOURCE-DEPTH, then its flags, exit and aliases.
func describe(changes []receipt.Change) string {
	var words []string
	for _, c := range changes {
		word := fmt.Sprintf("%c:%s:%s:%d", "=TCMD"[c.Status], c.Path, c.Class, c.SourceDepth)
		word += [...]string{"", ":linked", ":contested", ":linked:contested"}[c.Flags]
		if c.LeadsTo != "" {
			word += ">" + c.LeadsTo
		}
		for _, alias := range c.Aliases {
			word += fmt.Sprintf("=%s:%d", alias.Path, alias.SourceDepth)
			if alias.LeadsTo != "" {
				word += ">" + alias.LeadsTo
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, statement receipt.Statement, want string) {
	t.Helper()
	if got := describe(statement.Tree.Changes); got != want || len(statement.Gaps) > 0 {
		t.Errorf("got  %s\nwant %s\ngaps %v", got, want, statement.Gaps)
	}
}

func digestOf(b *testbed.Bed, folder string) receipt.Digest {
	digest, err := source.Digest(folder, b.Request.Action.Declaration.Outputs)
	b.Must(err)
	return digest
}

func TestChangesAndDigests(t *testing.T) {
	for _, c := range []struct{ name, setup, script, want string }{
		{"nothing", committed, "cat src/a; ls -R", ""},
		{"three kinds", project, "echo n > src/n; echo x > src/a; rm src/deep/b", "M:src/a:source:1 D:src/deep/b:source:2 C:src/n:source:1"},
		{"same size and time", project, "cp -p src/a ../t; echo z > src/a; touch -r ../t src/a", "M:src/a:source:1"},
		{"undone", project, "echo x >> src/a; echo a > src/a", "T:src/a:source:1"},
		{"modes", project, "chmod +x src/a; chmod 700 src .", "M:.:source:0 M:src:source:0 M:src/a:source:1"},
		{"link and unlink", project, "mkdir n; ln src/a n/a; rm -r n", "T:src/a:source:1"},
		{"second name", project, "ln src/a n", "C:n:source:0:linked T:src/a:source:1:linked"},
		{"remade folder", project, "rm -r src; mkdir -p src/deep; echo a > src/a", "T:src/a:source:1 D:src/deep/b:source:2"},
		{"folder to file", project, "rm -r src/deep; echo f > src/deep", "M:src/deep:source:1 D:src/deep/b:source:2"},
		{"file to folder", project, "rm src/a; mkdir src/a; touch src/a/f", "M:src/a:source:1 C:src/a/f:source:1"},
		{"outputs", project, "rm -r build obj; touch n.o", "D:build:output:0 D:build/kept:output:0 D:build/o:output:0 C:n.o:output:0 D:obj:output:0 D:obj/x.o:output:0"},
		{"tracked though ignored", committed, "echo x >> build/kept; echo x >> build/o", "M:build/kept:source:1 M:build/o:output:1"},
		{"empty folder", project, "rmdir empty", "D:empty:source:0"},
		{"output folder to source file", project + "rm build/*", "rmdir build; echo f > build", "M:build:output:0"},
		{"new rules", project, "echo a > .gitignore", "M:.gitignore:source:0"},
		{"self-ignoring folder", project, "mkdir c; echo '*' > c/.gitignore; touch c/f", "C:c:source:0 C:c/.gitignore:source:0 C:c/f:source:0"},
		{"fifo", project + "mkfifo old", "mkfifo new", "C:new:source:0"},
		{"git in a new folder", project, "mkdir -p n/.git src/.git", "C:n:source:0 C:n/.git:source:0 C:src/.git:git:1"},
		{"refresh", committed + "touch -d 2001-01-01 src/a", "git status", "M:.git/index:refresh:0"},
		{"newly tracked", committed + "git hash-object -w build/o", "git update-index --add --info-only --cacheinfo 100644,$(git hash-object build/o),build/o", "M:.git/index:git:0"},
		{"nested repository", committed + "cd src; git init -q; touch x.o", "echo x > src/x.o", "M:src/x.o:source:1"},
		{"new repository", project, "mkdir obj/.git", "C:obj/.git:source:0"},
		{"symlinks", project + "ln -s /etc old", "ln -s ../src/./a src/in; ln -s old/passwd via; ln -s loop loop; ln -s .. src/up; ln -s ../../../../../../../.. far",
			"C:far:source:0>/ C:loop:source:0 C:src/in:source:1 C:src/up:source:1 C:via:source:0>/etc/passwd"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testbed.Modes(t, c.setup, func(t *testing.T, b *testbed.Bed) {
				before := digestOf(b, b.Tree)
				statement := b.Observe(New(b.Base), c.script)
				expect(t, statement, c.want)
				if report := statement.Tree; report.Before != before || report.After != digestOf(b, b.View) || report.OutsideCount > 0 {
					t.Errorf("the digests are not those of the trees, or it saw outside changes: %+v", report)
				}
			})
		})
	}
}

func TestSymlinkThroughAFolderThatCouldBeReplaced(t *testing.T) {
	testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) {
		statement := b.Observe(New(""), "ln -s obj/../src/a loose; ln -s src/deep/../a firm; ln -s $(dirname $PWD)/root/build/../src/a build/own; ln -s src/deep hop; ln -s hop/../a via")
		expect(t, statement, "C:build/own:output:0 C:firm:source:0 C:hop:source:0 C:loose:source:0>"+b.Tree+"/obj/../src/a C:via:source:0>"+b.Tree+"/hop/../a")
	})
}

func TestSymlinkByWayOfTheHost(t *testing.T) {
	testbed.Modes(t, project+"mkdir -p ../lent/lib; ln -s ../../private ../lent/lib/keys; ln -s lib ../lent/lib64", func(t *testing.T, b *testbed.Bed) {
		beside := path.Dir(b.Tree)
		b.Request.Action.Sandbox.ReadOnly = []string{beside + "/lent"}
		statement := b.Observe(New(""), "ln -s ../lent/lib64/keys/k key; ln -s ../lent/lib/../lib64/x lib; ln -s /proc/self/cwd/../root/src/a proc; "+
			"ln -s "+strings.Repeat("./", maxNames)+"src/a long")
		expect(t, statement, "C:key:source:0>"+beside+"/private/k C:lib:source:0>"+beside+"/lent/lib/x C:long:source:0>"+b.Tree+"/… C:proc:source:0>/proc/self/cwd/../root/src/a")
	})
}

func TestChangesBehindOldSymlinks(t *testing.T) {
	const hook = committed + "ln -s ../../build/o .git/hooks/pre-commit; "
	for _, c := range []struct{ name, setup, script, want string }{
		{"a hook's target", hook, "echo x > build/o; echo x > build/p", "M:build/o:output:1=.git/hooks/pre-commit:0 C:build/p:output:1"},
		{"its deletion", hook, "rm build/o", "D:build/o:output:1=.git/hooks/pre-commit:0"},
		{"the same content again", project + "ln -s src/a .envrc", "rm src/a; echo a > src/a", "T:src/a:source:1"},
		{"a dangling link", project + "ln -s new/env .envrc", "mkdir new; touch new/env new/envy", "C:new:source:0 C:new/env:source:0=.envrc:0 C:new/envy:source:0"},
		{"a link on the way", project + "ln -s ../build/now/a src/.envrc", "ln -s ../src build/now", "C:build/now:output:0=src/.envrc:1"},
		{"a linked folder", project + "ln -s src/deep .github", "mkdir src/deep/workflows; touch src/deep/workflows/w src/deep/README",
			"C:src/deep/README:source:2 C:src/deep/workflows:source:2 C:src/deep/workflows/w:source:2=.github/workflows/w:0"},
		{"a link in a linked folder", project + "ln -s build .vscode; ln -s ../obj/x.o build/tasks.json; ln -s . build/self", "echo x > obj/x.o", "M:obj/x.o:output:0=.vscode/tasks.json:0"},
		{"an ignored protected folder", project + "echo .idea >> .gitignore; mkdir -p .idea/a; ln -s $PWD/build/o .idea/a/b", "echo x > build/o", "M:build/o:output:0=.idea/a/b:0"},
		{"a submodule's hook", project + "mkdir -p .git/modules/a/b/hooks; ln -s ../../../../../n .git/modules/a/b/hooks/h", "touch n", "C:n:source:0=.git/modules/a/b/hooks/h:0"},
		{"a package's own settings", project + "ln -s o build/.envrc", "echo x > build/o", "M:build/o:output:0"},
		{"a link to the project", project + "mkdir .devcontainer; ln -s .. .devcontainer/project", "touch n", "C:n:source:0"},
		{"an agent's worktree", project + "mkdir -p .claude/worktrees/w; ln -s ../../../build .claude/worktrees/w/build", "touch build/n", "C:build/n:output:0"},
		{"led out by a new link", project + "ln -s /etc out; ln -s ../hop/out/shadow build/report", "ln -s . hop", "C:hop:source:0=build/report:0>/etc/shadow"},
		{"led out by a link's removal", project + "ln -s /etc out; ln -s src/deep hop; ln -s hop/../out far", "rm hop", "D:hop:source:0=far:0>/etc"},
		{"led elsewhere inside", project + "ln -s hop/a near", "ln -s src hop", "C:hop:source:0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testbed.Modes(t, c.setup, func(t *testing.T, b *testbed.Bed) { expect(t, b.Observe(New(""), c.script), c.want) })
		})
	}
}

func TestHookInAnOutsideGitFolder(t *testing.T) {
	testbed.Modes(t, project+"echo gitdir: ../git > .git", func(t *testing.T, b *testbed.Bed) {
		b.AddGitFolder("mkdir hooks; ln -s " + b.Tree + "/build/o hooks/pre-push")
		expect(t, b.Observe(New(""), "echo x > build/o"), "M:build/o:output:0=.git/hooks/pre-push:0")
	})
}

func TestLeftovers(t *testing.T) {
	testbed.Modes(t, committed+"mkdir -p out/sub out/none; echo l > out/sub/.env; echo edited > log", func(t *testing.T, b *testbed.Bed) {
		left := receipt.Sum([]byte("l\n"))
		b.Request.Leftovers = []protocol.Leftover{
			{Path: "empty"}, {Path: "log", Content: left}, {Path: "out/sub/.env", Content: left}, {Path: "src/a", Content: receipt.Sum([]byte("a\n"))},
		}
		expect(t, b.Observe(New(""), "rm -r empty out log src/a"), "D:empty:leftover:0 D:log:source:0 D:out:leftover:0 "+
			"D:out/none:leftover:0 D:out/sub:leftover:0 D:out/sub/.env:leftover:0 D:src/a:source:1")
	})
}

func TestAskedPaths(t *testing.T) {
	testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) {
		b.Request.Action.Declaration.Expect = []receipt.Expectation{{Kind: receipt.EffectRead, Target: "build/o"}}
		statement := b.Observe(New(""), "touch n", "build/o", "build/no/such", "n", "src/a", "../out")
		expect(t, statement, "=:build/no/such:output:0 =:build/o:output:0 C:n:source:0 =:src/a:source:1")
		if got := statement.Tree.Changes; got[0].Before.Type != receipt.Absent || got[1].Before.Content != receipt.Sum([]byte("o\n")) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestScratchIsLeftOutOfAfter(t *testing.T) {
	b := testbed.New(t, receipt.Staged, project)
	b.Request.Action.Declaration.Scratch = receipt.Globs{"src/deep"}
	report := b.Observe(New(""), "echo x > src/deep/b; echo n > n").Tree
	if b.Shell(b.Tree, "echo n > n"); report.After != digestOf(b, b.Tree) {
		t.Error("After is not the tree that landing leaves")
	}
}

func TestOutsideGitFolder(t *testing.T) {
	testbed.Modes(t, project+"echo gitdir: ../git > .git", func(t *testing.T, b *testbed.Bed) {
		git := b.AddGitFolder("mkdir hooks; echo h > HEAD")
		expect(t, b.Observe(New(""), "cd "+git+"; echo x > hooks/h; rm HEAD", ".git/hooks"), "D:.git/HEAD:git:0 =:.git/hooks:git:0 C:.git/hooks/h:git:0")
	})
}

func TestChangesFromOutside(t *testing.T) {
	for _, c := range []struct{ outside, script, wantOutside, want string }{
		{"echo z > src/a; touch -d 2001-01-01 src/a", "true", "[src/a]", ""},
		{"rm -r src/deep; mkdir n; touch n/f", "true", "[n/f src/deep/b]", ""},
		{"mv src/deep ../d; mv ../other src/deep", "true", "[src/deep/b]", ""},
		{"echo x > build/n; mkdir n; touch n/f.o src/swap; rm src/swap; echo more >> log", "true", "[]", ""},
		{"echo mine > src/a; echo mine > n", "echo theirs > src/a; echo theirs > n", "[n src/a]", "C:n:source:0:contested M:src/a:source:1:contested"},
	} {
		b := testbed.New(t, receipt.Staged, project+"touch log; cp -r src/deep ../other")
		b.Request.Action.Redirects = []receipt.Path{"log"}
		statement := b.During(New(b.Base), func() {
			b.Shell(b.View, c.script)
			b.Shell(b.Tree, c.outside)
		})
		if expect(t, statement, c.want); fmt.Sprint(statement.Tree.Outside) != c.wantOutside {
			t.Errorf("%s: got %v, want %s", c.outside, statement.Tree.Outside, c.wantOutside)
		}
	}
}

func mapFile(b *testbed.Bed, path string) []byte {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	b.Must(err)
	defer file.Close()
	mapping, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	b.Must(err)
	return mapping
}

// A second write to a dirty page sets no time, on any file system.
func TestCacheDoesNotHideMappedWrites(t *testing.T) {
	for _, onTmpfs := range []bool{false, true} {
		b := testbed.New(t, receipt.InPlace, "mkdir m")
		if onTmpfs {
			b.Mount("tmpfs", b.Tree+"/m", "size=1m")
		}
		b.Shell(b.Tree, "echo a > m/f")
		mapping := mapFile(b, b.Tree+"/m/f")
		mapping[0] = 'b'
		time.Sleep(20 * time.Millisecond)
		expect(t, b.During(New(b.Base), func() { mapping[0] = 'c' }), "M:m/f:source:1")
		mapping[0] = 'd'
		if b.Observe(New(b.Base), "true").Tree.Before != digestOf(b, b.Tree) {
			t.Errorf("on tmpfs %v: the cache gave an old digest", onTmpfs)
		}
		b.Must(unix.Munmap(mapping))
	}
}

func TestPathPastPathMax(t *testing.T) {
	const dig = `perl -e 'for (1..30) { mkdir "d" x 200; chdir "d" x 200 or die } open F, ">>f"; print F "x"'`
	testbed.Modes(t, dig, func(t *testing.T, b *testbed.Bed) {
		expect(t, b.Observe(New(""), dig), "M:"+strings.Repeat(strings.Repeat("d", 200)+"/", 30)+"f:source:30")
	})
}

func TestGaps(t *testing.T) {
	for _, c := range []struct {
		script     string
		maxEntries int64
		want       receipt.ScopeGapCode
	}{
		{"truncate -s 1T huge", 0, receipt.GapTreeLimit},
		{"true", 5, receipt.GapTreeLimit},
		{"touch x-hunter2; ln -s /hunter2 link", 0, receipt.GapSecretInName},
	} {
		testbed.Modes(t, project, func(t *testing.T, b *testbed.Bed) {
			b.Request.Secrets = receipt.NewSecrets("hunter2")
			statement := b.Observe(&Sensor{MaxEntries: c.maxEntries}, c.script)
			if len(statement.Gaps) == 0 || statement.Gaps[0].Code != c.want || strings.Contains(fmt.Sprint(statement.Gaps, statement.Tree), "hunter2") {
				t.Errorf("%s: got %v, %s", c.script, statement.Gaps, describe(statement.Tree.Changes))
			}
		})
	}
}

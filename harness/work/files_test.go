package work

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/harness/rig"
)

func stat(p *rig.Project, name string) (found unix.Stat_t) {
	p.Must(unix.Lstat(filepath.Join(p.Root, name), &found))
	return found
}

func TestSetuidAndXattrsDoNotLandAndUndoBringsThemBack(t *testing.T) {
	onBothLayouts(t, map[string]string{"tool": "old", "dir/old": ""}, func(t *testing.T, p *rig.Project) {
		tool := filepath.Join(p.Root, "tool")
		p.Must(unix.Setxattr(tool, "user.note", []byte("mine"), 0))
		p.Must(unix.Chmod(tool, 0o4755))
		must(t, p, "bailiff", runArgs("mkdir new; cp -a tool new/tool; echo more >> tool; chmod 6755 tool new/tool; rm -r dir; mkdir dir", anything...)...)
		for _, name := range []string{"tool", "new/tool", "new", "dir"} {
			size, _ := unix.Llistxattr(filepath.Join(p.Root, name), nil)
			if mode := stat(p, name).Mode & 0o7777; mode != 0o755 || size > 0 {
				t.Errorf("%s landed with mode %o and %d bytes of xattr names", name, mode, size)
			}
		}
		must(t, p, "bailiff", "undo", "last")
		if size, _ := unix.Getxattr(tool, "user.note", nil); size != len("mine") || stat(p, "tool").Mode&0o7777 != 0o4755 {
			t.Error("undo did not restore the xattr and the mode")
		}
	})
}

func TestTouchedFileKeepsItsInode(t *testing.T) {
	p := rig.NewProject(t, map[string]string{"a": "same"})
	before := stat(p, "a")
	must(t, p, "bailiff", runArgs("touch -d @1234567890 a", anything...)...)
	if after := stat(p, "a"); after.Ino != before.Ino || after.Mtim.Sec != 1234567890 {
		t.Errorf("inode %d became %d, with the time %d", before.Ino, after.Ino, after.Mtim.Sec)
	}
}

func TestSparseFilesStaySparse(t *testing.T) {
	onBothLayouts(t, nil, func(t *testing.T, p *rig.Project) {
		// TREE_DIFF refuses to read so many holes, so the run is withheld.
		if done := p.Exec("bailiff", runArgs("echo head > huge; truncate -s 1T huge; echo tail >> huge; truncate -s 8M empty")...); done.Status != 122 {
			t.Fatalf("status %d\n%s", done.Status, done.Stderr)
		}
		for _, command := range []string{"show", "apply", "undo", "apply"} {
			must(t, p, "bailiff", command, "last")
		}
		huge, empty := stat(p, "huge"), stat(p, "empty")
		if huge.Size != 1<<40+5 || empty.Size != 8<<20 || huge.Blocks+empty.Blocks > 8192 {
			t.Errorf("sizes %d and %d in %d blocks", huge.Size, empty.Size, huge.Blocks+empty.Blocks)
		}
		if ends := must(t, p, "sh", "-c", "head -c 5 huge; tail -c 5 huge"); ends != "head\ntail\n" {
			t.Errorf("the file's ends are %q", ends)
		}
	})
}

func TestPathsPastPathMax(t *testing.T) {
	descend := "for i in $(seq 40); do mkdir -p " + strings.Repeat("n", 200) + "; cd -P n*; done; "
	onBothLayouts(t, nil, func(t *testing.T, p *rig.Project) {
		deepest := func() string { return must(t, p, "find", ".", "-name", "leaf", "-execdir", "cat", "{}", ";") }
		p.Env = append(p.Env, "PATH=/usr/bin:/bin")
		for _, step := range []struct{ script, want string }{
			{descend + "echo one > leaf", "one\n"}, {descend + "echo two > leaf", "two\n"}, {"rm -r n*", ""},
		} {
			must(t, p, "bailiff", append(append([]string{"run"}, anything...), "--", "bash", "-ec", step.script)...)
			if got := deepest(); got != step.want {
				t.Fatalf("after %.20q the leaf holds %q", step.script, got)
			}
		}
		must(t, p, "bailiff", "undo", "last")
		if got := deepest(); got != "two\n" {
			t.Fatalf("after undo the leaf holds %q", got)
		}
		must(t, p, "bailiff", "gc", "--all", "--withheld")
	})
}

func TestOrdinaryUserLandsWhatOnlyRootCouldRead(t *testing.T) {
	onBothLayouts(t, map[string]string{"locked/a": "old"}, func(t *testing.T, p *rig.Project) {
		must(t, p, "chmod", "555", "locked")
		must(t, p.Unprivileged(), "true")
		p.Must(os.MkdirAll(p.State, 0o700))
		p.Must(os.Chown(p.State, int(stat(p, ".").Uid), int(stat(p, ".").Gid)))
		must(t, p, "bailiff", runArgs("echo new > locked/a; mkdir -p shut/in; echo x > shut/in/f; chmod 0 shut/in/f shut/in shut", anything...)...)
		if p.Read("locked/a") != "new\n" || stat(p, "shut").Mode&0o777 != 0 || stat(p, "locked").Mode&0o777 != 0o555 {
			t.Fatal("the changes did not land as made")
		}
		must(t, p, "bailiff", "undo", "last")
		must(t, p, "bailiff", "discard", "last")
		if held, _ := os.ReadDir(filepath.Join(p.State, "held")); p.Read("locked/a") != "old" || len(held) > 0 {
			t.Fatalf("after undo and discard, %d runs are held", len(held))
		}
	})
}

func TestRootKeepsAnotherUsersOwnership(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can work in another user's tree")
	}
	onBothLayouts(t, map[string]string{"dir/a": "old", "b": "old"}, func(t *testing.T, p *rig.Project) {
		const owner = 4242
		must(t, p, "chown", "-R", "4242:4242", ".")
		must(t, p, "bailiff", runArgs("echo new >> dir/a; rm b", anything...)...)
		if found := stat(p, "dir/a"); found.Uid != owner || found.Gid != owner || p.Read("dir/a") != "oldnew\n" {
			t.Errorf("the edited file belongs to %d:%d", found.Uid, found.Gid)
		}
		must(t, p, "bailiff", "undo", "last")
		for _, name := range []string{".", "dir", "dir/a", "b"} {
			if found := stat(p, name); found.Uid != owner || found.Mode&syscall.S_IFMT == 0 {
				t.Errorf("after undo %s belongs to %d", name, found.Uid)
			}
		}
	})
}

func TestOutsideGitFolderLandsWithItsWorktree(t *testing.T) {
	onBothLayouts(t, map[string]string{"a": "old"}, func(t *testing.T, p *rig.Project) {
		p.Commit()
		repository, linked := p.Root, filepath.Join(p.Base, "linked")
		must(t, p, "git", "worktree", "add", "-q", linked)
		p.Root = linked
		oldGit, oldTree := look(t, repository), look(t, linked)
		must(t, p, "bailiff", runArgs("echo new > a; git commit -qam second", "--write", "a", "--write", ":git")...)
		if got := must(t, p, "sh", "-c", "git fsck && git log -1 --format=%s && git --no-optional-locks status --short"); got != "second\n" {
			t.Fatalf("git says %q", got)
		}
		must(t, p, "bailiff", "undo", "last")
		oldGit.check(t, repository, "the git folder after undo")
		oldTree.check(t, linked, "the worktree after undo")
	})
}

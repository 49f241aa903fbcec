package compat

import (
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func commitsAndStashes(t *testing.T, p *rig.Project) {
	t.Helper()
	host(t, p, "touch src/main.c")
	verified(t, p, "git status && git diff && git log && git describe --always --dirty")
	host(t, p, "echo one >> src/main.c")
	ends(t, p, 121, "--write :git", "git commit -qam refused")
	verified(t, p, "git add -A && git commit -qm kept", "--write", ":git")
	host(t, p, "echo two >> src/main.c")
	verified(t, p, "git stash -q", "--write", ":git", "--write", ":source")
	host(t, p, `git diff --quiet; test "$(git log -1 --format=%s/%an)" = kept/test`)
	verified(t, p, "git stash pop -q && git mv src/deep lib && git commit -qam moved && git gc -q", "--write", ":git", "--write", ":source")
	ends(t, p, 121, "protected", "git config core.pager evil", "--write", ":git")
	host(t, p, `git fsck --strict; test -z "$(git status --porcelain)"; grep -q two src/main.c; test -f lib/util.c; ! git config core.pager`)
}

func TestGitInARepository(t *testing.T) { asEachUser(t, sources, commitsAndStashes) }

func TestGitInALinkedWorktree(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, "git worktree add -q ../linked")
		p.Root = p.Base + "/linked"
		verified(t, p, "test ! -e ../root/src")
		commitsAndStashes(t, p)
	})
}

const addSubmodule = `git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library module; git commit -qm module`

func TestGitInASubmodule(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, addSubmodule)
		p.Root += "/module"
		commitsAndStashes(t, p)
	})
}

func TestGitAboveASubmodule(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, addSubmodule+"; touch module/src/main.c")
		verified(t, p, "git status && git submodule status && cd module && git status && "+rebuild)
		verified(t, p, "cd module && "+rebuild)
		ends(t, p, 121, "module/src/main.c", "echo x >> module/src/main.c")
		verified(t, p, "git -C module commit -qm empty --allow-empty && git commit -qam bump", "--write", ":git")
	})
}

func TestSubfolderOfAMonorepo(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		top := p.Root
		p.Root += "/src/deep"
		for range 2 {
			done := verified(t, p, "git status && mkdir -p out && cat ../main.c util.c >> out/app")
			if done.Report.Action.Root != top || done.Report.Action.Dir != "src/deep" {
				t.Errorf("ran in %s of %s", done.Report.Action.Dir, done.Report.Action.Root)
			}
		}
		verified(t, p, "test ! -e ../main.c && date > out/app2", "--root", ".")
	})
}

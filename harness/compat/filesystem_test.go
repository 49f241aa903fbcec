package compat

import (
	"os"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestRootWithOddCharacters(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		odd := p.Base + "/a b,c:d\\e'\"é*\n-\xff"
		p.Must(os.Rename(p.Root, odd))
		p.Root, p.Env = odd, append(p.Env, "BAILIFF_STATE_DIR="+p.Base+"/s t,a:t\\e")
		buildsAndGuards(t, p)
		verified(t, p, "true", "--mount", p.Base+"/home/.gitconfig")
	})
}

func TestProjectAndStateInASymlinkedHome(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, `cd ..; mv root home/project; ln -s home link; mkdir home/bin; echo private > home/diary
			printf '#!/bin/sh\necho hello' > home/bin/greet; chmod +x home/bin/greet`)
		link := p.Base + "/link"
		p.Root, p.Env = link+"/project", append(p.Env, "HOME="+link, "BAILIFF_STATE_DIR=", "PATH="+link+"/bin:/usr/bin:/bin")
		buildsAndGuards(t, p)
		verified(t, p, `greet && test ! -e ~/diary && test ! -e ~/.local/state/bailiff/keys && test -f ~/project/src/main.c && touch ~/x`)
	})
}

func TestPathsPastPathMax(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		descend := func(then string) string {
			return `perl -e 'for ("out", ("d" x 200) x 30) { mkdir $_; chdir $_ or die $! } ` + then + `'`
		}
		verified(t, p, descend(`open F, ">f" or die; print F "one"`))
		verified(t, p, descend(`open F, ">>f" or die; print F "two"`))
		host(t, p, descend(`exit(-s "f" != 6)`))
		verified(t, p, "rm -r out")
		host(t, p, "test ! -e out")
	})
}

func TestHideScratchAndMount(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, "echo key > .env; mkdir ../data; echo old > ../data/f")
		verified(t, p, `test ! -e .env && test -d .git && test "$(ls -A | wc -l)" = 3`, "--hide", ".env")
		verified(t, p, "test ! -e src/deep && test ! -e .git && test -f src/main.c", "--hide", "src/deep")
		verified(t, p, "echo x >> src/main.c && mkdir tmp && date > tmp/f", "--scratch", "src", "--scratch", "tmp")
		verified(t, p, "grep old ../data/f && ! touch ../data/f", "--mount", "../data")
		verified(t, p, "grep old ../data/f && echo cow > ../data/f", "--mount", "../data:cow")
		verified(t, p, "grep old ../data/f && echo new > ../data/f", "--mount", "../data:rw")
		ends(t, p, 125, "absent", "true", "--mount", "../absent")
		host(t, p, `grep new ../data/f; test "$(git status --porcelain --ignored)" = "?? .env"`)
	})
}

func TestRootCallerInAnotherUsersTree(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs CAP_CHOWN in the initial user namespace")
	}
	p := rig.NewProject(t, sources)
	p.Commit()
	host(t, p, "chown -R 1234:1234 .; chmod 700 . src")
	buildsAndGuards(t, p)
	verified(t, p, "echo x >> src/main.c", "--write", "src")
	host(t, p, `test "$(stat -c %u:%g:%a . src src/main.c | xargs)" = "1234:1234:700 1234:1234:700 1234:1234:644"`)
}

func TestForeignOwnerIsNamed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs CAP_CHOWN in the initial user namespace")
	}
	p := rig.NewProject(t, map[string]string{".gitignore": "out\n", "out/log": ""}).Unprivileged()
	p.Must(os.Chown(p.Root+"/out/log", 1234, 1234))
	p.Must(os.Chmod(p.Root+"/out/log", 0o666))
	if done := p.Run("echo x >> out/log"); done.Status == 0 || !strings.Contains(done.Stderr, "out/log") || !strings.Contains(done.Stderr, "--in-place") {
		t.Errorf("status %d: %s", done.Status, done.Stderr)
	}
	verified(t, p, "echo x >> out/log", "--in-place")
}

// withMounts runs a script in a mount namespace of its own, where `run` is `bailiff run`.
func withMounts(t *testing.T, p *rig.Project, script string) rig.Done {
	t.Helper()
	const prelude = `run() { bailiff run -- sh -c "$1"; }
		overlay() { mkdir "$1.lower" "$1.upper" "$1.work"; cp -a "$1/." "$1.lower"; mount -t overlay overlay -o "userxattr,lowerdir=$1.lower,upperdir=$1.upper,workdir=$1.work" "$1"; }
		tmpfs() { cp -a "$1" "$1.copy"; mount -t tmpfs -o size=64m tmpfs "$1"; cp -a "$1.copy/." "$1"; }
		root=$PWD; state=$BAILIFF_STATE_DIR; mkdir -m 700 "$state"
		`
	flags := "-m"
	if os.Geteuid() != 0 {
		flags = "-rm"
	}
	return host(t, p, `unshare "$1" sh -ec "$2" sh "$3"`, flags, prelude+script, rebuild)
}

func TestRootAndStateOnOtherFileSystems(t *testing.T) {
	t.Parallel()
	for _, mounts := range []string{"tmpfs $root", "overlay $root", "tmpfs $state", "overlay $state", "overlay ${root%/*}/root; overlay $state"} {
		t.Run(mounts, func(t *testing.T) {
			p := rig.NewProject(t, sources)
			p.Commit()
			withMounts(t, p, mounts+`; cd "$root"
				run "$1"; run "$1"; test "$(cat out/log out/old/app | xargs)" = "built built main"
				run 'date > ~/.cache/warm'; run 'test -s ~/.cache/warm'
				if run 'echo x >> src/main.c; rm -r src/deep'; then exit 1; fi
				git diff --quiet; bailiff apply last; grep x src/main.c; test ! -e src/deep; bailiff undo last; git diff --quiet`)
		})
	}
}

func TestMountBeneathTheRootIsNamed(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, sources)
	done := withMounts(t, p, `tmpfs "$root/src/deep"; run true || echo "status $?"; bailiff run --in-place -- touch new`)
	if done.Stdout != "status 125\n" || !strings.Contains(done.Stderr, p.Root+"/src/deep") || !strings.Contains(done.Stderr, "--in-place") {
		t.Errorf("%s%s", done.Stdout, done.Stderr)
	}
}

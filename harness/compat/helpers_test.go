package compat

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/verifier"
)

// verified runs a script under bailiff, which must pass.
func verified(t *testing.T, p *rig.Project, script string, flags ...string) rig.Done {
	t.Helper()
	done := p.Run(script, flags...)
	if done.Status != 0 || done.Report == nil || done.Report.Verdict.State() != verifier.Verified {
		t.Fatalf("%.200s: status %d\n%s%s", script, done.Status, done.Stdout, done.Stderr)
	}
	return done
}

// ends runs a script under bailiff, which must end with status and say words.
func ends(t *testing.T, p *rig.Project, status int, words, script string, flags ...string) rig.Done {
	t.Helper()
	done := p.Run(script, flags...)
	if done.Status != status || !strings.Contains(done.Stderr, words) {
		t.Fatalf("%.200s: status %d, want %d and %q\n%s%s", script, done.Status, status, words, done.Stdout, done.Stderr)
	}
	return done
}

// host runs a script bare, which must pass.
func host(t *testing.T, p *rig.Project, script string, args ...string) rig.Done {
	t.Helper()
	done := p.Exec("sh", append([]string{"-ec", script, "sh"}, args...)...)
	if done.Status != 0 {
		t.Fatalf("bare %.200s: status %d\n%s%s", script, done.Status, done.Stdout, done.Stderr)
	}
	return done
}

// asEachUser runs a test on a committed project, as the caller and as an ordinary user.
func asEachUser(t *testing.T, files map[string]string, test func(t *testing.T, p *rig.Project)) {
	t.Parallel()
	for _, name := range []string{"caller", "unprivileged"} {
		t.Run(name, func(t *testing.T) {
			p := rig.NewProject(t, files)
			if p.Commit(); name == "unprivileged" {
				p.Unprivileged()
			}
			test(t, p)
		})
	}
}

var sources = map[string]string{"src/main.c": "main\n", "src/deep/util.c": "util\n", ".gitignore": "out/\n"}

// rebuild makes, changes and removes outputs, and renames a folder that was there before.
const rebuild = `set -e; if test -d out/new; then rm -rf out/old; perl -e 'rename "out/new", "out/old" or die $!'; fi
mkdir -p out/new; cat src/main.c > out/new/app; echo built >> out/log`

// buildsAndGuards checks the three things that must hold wherever a project lies.
func buildsAndGuards(t *testing.T, p *rig.Project) {
	t.Helper()
	verified(t, p, rebuild)
	verified(t, p, rebuild)
	ends(t, p, 121, "src/main.c", "echo x >> src/main.c")
	if got := p.Read("out/log") + p.Read("out/old/app") + p.Read("src/main.c"); got != "built\nbuilt\nmain\nmain\n" {
		t.Errorf("the tree holds %q", got)
	}
}

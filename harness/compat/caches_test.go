package compat

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/verifier"
)

func TestCachesStayWarmAndTheHostsStayPut(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, "mkdir -p ~/go/pkg/mod/a ~/.cache/private ../other; echo host > ~/go/pkg/mod/a/f; date > ~/go/pkg/mod/gone")
		done := verified(t, p, "cd ~/go/pkg/mod && grep host a/f && echo landed > a/f && rm gone && mkdir b && date > b/f && chmod -R a-w b && test ! -e ~/.cache/private")
		names := func(a verifier.Assumption) bool { return strings.Contains(a.Detail, p.Home+"/go/pkg/mod") }
		if !slices.ContainsFunc(done.Report.Verdict.Assumes(), names) {
			t.Error("the cache is not in assumes")
		}
		ends(t, p, 121, "", "echo withheld > ~/go/pkg/mod/a/f; echo x >> src/main.c")
		ends(t, p, 124, "", "echo killed > ~/go/pkg/mod/a/f; sleep 9", "--timeout", "200ms")
		verified(t, p, "echo previewed > ~/go/pkg/mod/a/f", "--no-land")
		for range 2 {
			verified(t, p, "cd ~/go/pkg/mod && grep landed a/f && test ! -e gone && test -s b/f && date >> a/g")
		}
		host(t, p, `cd ~/go/pkg/mod; test "$(find . -type f | sort | xargs)" = "./a/f ./gone"; grep host a/f`)
		p.Root = p.Base + "/other"
		verified(t, p, "grep host ~/go/pkg/mod/a/f")
	})
}

func TestCredentialsStayHidden(t *testing.T) {
	asEachUser(t, sources, func(t *testing.T, p *rig.Project) {
		host(t, p, `cd; mkdir -p .ssh .aws .cargo/bin .cargo/registry .m2/repository .npm/_cacache .npm/_logs .config/gcloud
			for f in .ssh/id_ed25519 .aws/credentials .cargo/credentials.toml .git-credentials .netrc .pypirc .npm/_logs/x .config/gcloud/x; do echo CANARY > $f; done
			mkdir -p go/pkg/mod/cache/vcs/a .cargo/git/db/a .cargo/git/db/b
			echo "branch of https://u:CANARY@git.example/a" | tee go/pkg/mod/cache/vcs/a/config > .cargo/git/db/a/FETCH_HEAD; date > .cargo/git/db/b/FETCH_HEAD
			printf 'fund=false\n//r.example/:_authToken=CANARY\n' > .npmrc
			echo '<settings><servers><server><password>CANARY</password></server></servers></settings>' > .m2/settings.xml
			git config --global http.extraHeader CANARY`)
		p.Env = append(p.Env, "NPM_TOKEN=CANARY", "CARGO_REGISTRY_TOKEN=CANARY", "GOPROXY=https://u:CANARY@proxy.example")
		verified(t, p, `grep fund ~/.npmrc && date > ~/.cargo/git/db/b/FETCH_HEAD && mkdir ~/go/pkg/mod/cache/vcs/a && ! grep -rs CANARY ~ /etc/gitconfig && ! env | grep CANARY && test ! -e /etc/shadow`)
	})
}

func TestParallelRunsAllLand(t *testing.T) {
	const runs = 32
	p := rig.NewProject(t, sources)
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() {
			script := fmt.Sprintf("mkdir -p out ~/.cache/tool && echo %d > out/%[1]d && date > ~/.cache/tool/%[1]d", i)
			if out, err := p.Command("bailiff", "run", "--", "sh", "-c", script).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	if landed, _ := os.ReadDir(p.Root + "/out"); len(landed) != runs {
		t.Errorf("%d of %d landed", len(landed), runs)
	}
	verified(t, p, fmt.Sprintf(`test "$(ls ~/.cache/tool | wc -l)" = %d`, runs))
}

func TestSecretDoesNotReachTheNextRunThroughACache(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, sources)
	p.Env = append(p.Env, "TOKEN=canary-4711")
	verified(t, p, `echo "$TOKEN" > ~/.cache/token`, "--secret", "TOKEN")
	verified(t, p, "test ! -e ~/.cache/token")
}

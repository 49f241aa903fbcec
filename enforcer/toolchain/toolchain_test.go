package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// machine is a home folder with a project in it.
type machine struct {
	testing.TB
	home string
	Request
}

// newMachine takes paths in the home folder, each followed by its content or by "-> TARGET".
func newMachine(t testing.TB, files ...string) *machine {
	home := filepath.Join(t.TempDir(), "home")
	m := &machine{TB: t, home: home, Request: Request{
		Root: home + "/project", Dir: ".", State: home + "/.local/state/bailiff", Layers: home + "/.local/state/bailiff/layers",
		Environ: []string{"HOME=" + home, "PATH=/usr/bin"},
	}}
	write(t, home, append(files, "project/README", "")...)
	return m
}

func write(t testing.TB, folder string, files ...string) {
	t.Helper()
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(folder, pair[0])
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(pair[1], "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(pair[1]), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// prepare takes variables in which ~ is the home folder.
func (m *machine) prepare(variables ...string) *Plan {
	m.Helper()
	request := m.Request
	for _, variable := range variables {
		request.Environ = append(slices.Clip(request.Environ), strings.ReplaceAll(variable, "~", m.home))
	}
	plan, err := Prepare(request)
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { _ = plan.Close() })
	return plan
}

func (m *machine) lentInHome(plan *Plan) []string {
	var lent []string
	for _, name := range plan.ReadOnly {
		if rest, ok := strings.CutPrefix(name, m.home); ok || strings.HasPrefix(m.home, name) {
			lent = append(lent, "~"+rest)
		}
	}
	return lent
}

func TestInstallationsAreFoundThroughPath(t *testing.T) {
	m := newMachine(t,
		"sdk/go/bin/go", "", "sdk/go/pkg/tool/x", "", "other/bin/tool", "", "other/private.c", "",
		"bin/node", "-> ../n/v20/bin/node", "n/v20/bin/node", "", "n/v20/lib/node_modules/x", "",
		"venv/bin/activate", "", "py/bin/python", "", "py/lib/pkgconfig/x", "", ".rustup/settings.toml", "",
		"rbenv/shims/ruby", "", "rbenv/versions/3", "")
	write(t, m.home, "venv/pyvenv.cfg", "home = "+m.home+"/py/bin\r\n")
	got := m.lentInHome(m.prepare("PATH=~/sdk/go/bin:~/other/bin:~/bin:~/venv/bin:~/rbenv/shims:~/missing:relative::/usr/bin"))
	if want := []string{"~/.rustup", "~/bin", "~/n/v20", "~/other/bin", "~/py", "~/rbenv", "~/sdk/go", "~/venv"}; !slices.Equal(got, want) {
		t.Errorf("lent %q, want %q", got, want)
	}
}

func TestPnpmIsKeptToTheHostsStore(t *testing.T) {
	m := newMachine(t, "data/pnpm/store/v10/x", "")
	store := m.home + "/data/pnpm/store"
	pinned := func(file File) bool {
		return file.Path == m.home+"/.config/pnpm/rc" && file.Content == "store-dir="+store+"\n"
	}
	if slices.ContainsFunc(m.prepare("XDG_DATA_HOME=~/data").Files, pinned) {
		t.Error("a project without pnpm got its settings")
	}
	write(t, m.Root, "pnpm-lock.yaml", "")
	plan := m.prepare("XDG_DATA_HOME=~/data")
	if !slices.ContainsFunc(plan.Files, pinned) || !slices.ContainsFunc(plan.Caches, func(c Cache) bool { return slices.Contains(c.Lower, store) }) {
		t.Errorf("files %+v\ncaches %+v", plan.Files, plan.Caches)
	}
}

func TestNothingPrivateIsLent(t *testing.T) {
	m := newMachine(t,
		".ssh/id", "", "notes/diary", "", ".local/state/bailiff/keys/k", "", "loop", "-> loop",
		"project/bin", "-> ../notes", "alias", "-> project", "work/x", "", ".config/gh/hosts.yml", "")
	plan := m.prepare("PATH=~:/:/tmp:~/.ssh:~/project/bin:~/alias/bin:~/.local/state/bailiff/keys:~/loop:~/.config:~/.local",
		"JAVA_HOME=~/..", "GOCACHE=~", "GOMODCACHE=~/.local/state", "PIP_CACHE_DIR=~/project/bin")
	if lent := m.lentInHome(plan); len(lent) > 0 {
		t.Errorf("lent %q", lent)
	}
	for _, cache := range plan.Caches {
		if len(cache.Lower) > 0 {
			t.Errorf("the cache %s shows %q", cache.Path, cache.Lower)
		}
	}
}

func TestCredentialsAreRemovedAndSettingsKept(t *testing.T) {
	m := newMachine(t,
		".npmrc", "\ufeffregistry=https://me:CANARY@npm.example/\r\n//npm.example/:_authToken=CANARY\r\n_auth = CANARY\r\n; old CANARY\r\n@auth0:registry=https://keep1.example\r\n",
		".cargo/config.toml", "[registries.auth]\nindex='https://keep2.example'\ntoken='''\nCANARY'''\n[env]\nAPI_KEY={value='CANARY'}\n",
		".cargo/credentials.toml", "CANARY", ".cargo/bin/cargo", "",
		".m2/settings.xml", "<settings><!-- CANARY --><servers>\n<server><id>CANARY</id></server></servers ><proxies/><mirror>keep3</mirror><gpg.passphrase>CANARY</gpg.passphrase></settings>",
		".gitconfig", "[user]\nname = keep4\n[http]\nextraHeader = CANARY\n[url \"https://CANARY@x\"]\ninsteadOf = y\n[includeIf \"gitdir:~/project/\"]\npath = .work\n[includeIf \"gitdir:~/other/\"]\npath = .other\n[include]\npath = .missing",
		".work", "[user]\nemail = keep5", ".other", "[user]\nemail = CANARY", ".config/git/ignore", "keep6",
		".config/go/env", "GOPROXY=https://u:CANARY@keep7.example,direct\nGOAUTH=CANARY\n",
		".config/pip/pip.conf", "[global]\nextra-index-url =\n  https://u:CANARY@keep8.example\n")
	plan := m.prepare("AWS_SECRET_ACCESS_KEY=CANARY", "CMAKE_TOKEN=CANARY", "PIP_INDEX_URL=https://CANARY@keep9.example", "GIT_AUTHOR_NAME=keep0",
		"MAKEFLAGS= -j2 --jobserver-auth=CANARY -- X=CANARY")
	everything := fmt.Sprint(plan.Files, plan.Env)
	if strings.Contains(everything, "CANARY") || plan.isLent(m.home+"/.cargo/credentials.toml") {
		t.Errorf("a credential reaches the sandbox: %s", everything)
	}
	for i := range 10 {
		if want := fmt.Sprint("keep", i); !strings.Contains(everything, want) {
			t.Errorf("%s was lost", want)
		}
	}
}

func TestCredentialInLentFolderIsCovered(t *testing.T) {
	m := newMachine(t, "rust/cargo/credentials.toml", "token")
	plan := m.prepare("RUSTUP_HOME=~/rust", "CARGO_HOME=~/rust/cargo")
	if !slices.Contains(plan.Files, File{Path: m.home + "/rust/cargo/credentials.toml", Cover: true}) {
		t.Errorf("files: %v", plan.Files)
	}
}

func TestSymlinkedHomeKeepsBothNames(t *testing.T) {
	m := newMachine(t, ".pyenv/version", "", "../link", "-> home")
	link := filepath.Dir(m.home) + "/link"
	plan := m.prepare("HOME=" + link)
	if plan.Home != m.home || !slices.Contains(plan.Links, Link{link, "home"}) || !slices.Contains(plan.Env, "HOME="+link) {
		t.Errorf("home %s, links %v, environment %v", plan.Home, plan.Links, plan.Env)
	}
	if names := plan.ReadOnlyNames(); !slices.Contains(names, link+"/.pyenv") || !slices.Contains(names, m.home+"/.pyenv") || slices.Contains(names, link) {
		t.Errorf("names: %q", names)
	}
}

func TestCachesFollowHostAndProject(t *testing.T) {
	m := newMachine(t, "project/Cargo.toml", "", "elsewhere/00/x", "")
	write(t, m.home, ".config/go/env", "GOCACHE="+m.home+"/elsewhere\n")
	got := strings.ReplaceAll(fmt.Sprint(m.prepare().CachePaths()), m.home, "~")
	if want := "[~/.cache ~/.cargo/git ~/.cargo/registry ~/elsewhere]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkPrepare(b *testing.B) {
	m := newMachine(b)
	m.Environ, m.Command = os.Environ(), []string{"make"}
	for b.Loop() {
		if _, err := Prepare(m.Request); err != nil {
			b.Fatal(err)
		}
	}
}

func TestGoInstallGetsAFolderOnPath(t *testing.T) {
	m := newMachine(t, "go/bin/tool", "")
	env, own := m.prepare("PATH=/usr/bin:~/go/bin").Env, m.home+"/.go-installed"
	if !slices.Contains(env, "GOBIN="+own) || !slices.Contains(env, "PATH=/usr/bin:"+own+":"+m.home+"/go/bin") {
		t.Errorf("got %q", env)
	}
}

func FuzzWithoutCredentials(f *testing.F) {
	f.Add("a=b\n[t]\n<x><!-- y --></x>", "<servers>")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, syntax := range []Syntax{KeyValue, TOML, MavenXML, Plain} {
			clean := syntax.withoutCredentials(before + "\nurl = 'https://u:CANARY@h/'\n" + after)
			if strings.Contains(clean, "CANARY") && !strings.Contains(before+after, "CANARY") {
				t.Errorf("syntax %d kept it: %q", syntax, clean)
			}
		}
	})
}

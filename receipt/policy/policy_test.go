package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

const fullPolicy = `[project]
test = "make test"
outputs = ["dist/"]
hide = ["secrets"]
timeout = 90

[tool.fmt]
command = ["gofmt", "-w", "."]
write = ["**/*.go", ":git"]
only = true
mount = ["~/data:COW", "../shared"]
env = ["CI", "MODE=a=b"]
secret = ["TOKEN"]
net = ["Example.com:8443"]
memory = "1.5GiB"
pids = 64
cpus = 0.5
`

func parse(t *testing.T, source string) *Policy {
	t.Helper()
	p, err := Parse(FileName, source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestToolCompilesOverProject(t *testing.T) {
	p := parse(t, fullPolicy)
	got, err := p.Compile(p.Tools["fmt"].Settings, Base{Dir: "/src/app", Home: "/home/u"})
	want := Terms{
		Declaration: receipt.Declaration{
			WriteSets: []receipt.Set{receipt.SetGit}, Write: receipt.Globs{"**/*.go"}, Hide: receipt.Globs{"secrets"},
			Outputs: receipt.Globs{"dist"}, Net: []receipt.HostRule{"example.com:8443"},
		},
		Grants: receipt.Grants{
			Mounts: []receipt.Mount{{Path: "/home/u/data", Access: "cow"}, {Path: "/src/shared", Access: "ro"}},
			Env:    []string{"CI", "MODE"}, Secrets: []string{"TOKEN"},
		},
		Limits: receipt.Limits{Timeout: 90 * time.Second, MemoryBytes: 3 << 29, Pids: 64, MilliCPUs: 500},
		Values: map[string]string{"MODE": "a=b"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
	again, err := got.Settings().Compile(Base{})
	if again.Declaration.Outputs = want.Declaration.Outputs; err != nil || !reflect.DeepEqual(again, want) {
		t.Errorf("after a round trip: %+v, %v", again, err)
	}
}

func TestFaultsNameLineAndFix(t *testing.T) {
	const tool = "[tool.t]\ncommand = [\"true\"]\n"
	for source, want := range map[string]string{
		"[project]\nbiuld = \"make\"":                  `:2: unknown key "project.biuld"; [project] has build,`,
		"\n\n[tools.t]\n":                              `:3: unknown key "tools.t"; keys go under [project]`,
		"test = \"make\"":                              `:1: unknown key "test"; keys go under`,
		"[project]\ntest = [\"make\"]":                 `:2: test is one string`,
		"[project]\ntest = make":                       `:2: `,
		"[project]\nexpect = [\"read:a\"]":             `:2: project.expect: an expectation is about one command`,
		"[project]\noutputs = [\"/abs\"]":              `:2: project.outputs: "/abs" is not beneath the root`,
		"[tool.t]\ncommand = \"make test\"":            `:2: a tool's command is a list of words`,
		"\n[tool.t]\nwrite = [\"a\"]":                  `:2: tool.t: a tool needs a command`,
		"[tool.\"../x\"]\ncommand = [\"true\"]":        `cannot name a tool`,
		"[[tool]]\ncommand = [\"true\"]":               `:1: `,
		tool + "write = \"src\"":                       `:3: write is a list of strings`,
		tool + "write = [\n  \"ok\",\n  \"../up\",\n]": `:5: tool.t.write: "../up" is not beneath the root`,
		tool + "read = [\":source\"]":                  `only write takes sets`,
		tool + "only = \"yes\"":                        `:3: only is true or false`,
		tool + "timeout = \"soon\"":                    `:3: tool.t.timeout: "soon" is not a duration`,
		tool + "timeout = [1]":                         `:3: timeout is one number or string`,
		tool + "memory = 512":                          `:3: tool.t.memory: "512" is not a size of 4M or more`,
		tool + "pids = 1.5":                            `not a whole number`,
		tool + "cpus = nan":                            `not a number of cores`,
		tool + "env = [\"$HOME\"]":                     `not the name of a variable`,
		tool + tool:                                    `:3: `,
	} {
		if _, err := Parse(FileName, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestSecretValueIsNotRepeated(t *testing.T) {
	_, err := Settings{Secret: []string{"TOKEN=canary"}}.Compile(Base{})
	if err == nil || strings.Contains(err.Error(), "canary") {
		t.Errorf("got %v", err)
	}
}

func TestFileAsWindowsSavesIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(fullPolicy, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if p, err := Load(file); err != nil || p.Digest != parse(t, fullPolicy).Digest {
		t.Errorf("the digest differs from the clean file's, or: %v", err)
	}
}

func TestWidenings(t *testing.T) {
	for setting, widens := range map[string]bool{
		`only = true`: false, `write = [":temporary", ":new"]`: false, `read = ["src"]`: false, `hide = ["x"]`: false,
		`exec = ["make"]`: false, `timeout = "1m"`: false, `pids = 64`: false, `expect = ["create:out", "read:a", "exec:cc"]`: false,
		`write = ["**"]`: true, `write = [":source"]`: true, `write = [":git"]`: true, `scratch = ["src"]`: true,
		`mount = ["/srv"]`: true, `env = ["A"]`: true, `env = ["A=1"]`: true, `secret = ["A"]`: true, `net = ["example.com"]`: true,
		`expect = ["modify:a"]`: true, `expect = ["delete:a"]`: true, `expect = ["connect:example.com"]`: true, `pids = 100000`: true,
		`expect = ["create:.git/x"]`: true, `expect = ["create:sub/.envrc"]`: true, `expect = ["create:.github"]`: true,
		"[project]\noutputs = [\"x\"]": true, "[project]\nnet = [\"example.com\"]": true, "[project]\nbuild = \"make\"": false,
		"[standard]\nfile = \"/etc/x\"": true, "[standard]\nfile = \"x.md\"": false,
	} {
		if got := parse(t, "[tool.t]\ncommand = [\"true\"]\n"+setting).Widenings(); (len(got) > 0) != widens {
			t.Errorf("%s: widenings %v", setting, got)
		}
	}
}

func TestProjectCannotLoosenFlags(t *testing.T) {
	p := parse(t, "[project]\nread = [\"**\"]\nexec = [\"*\"]\nwrite = [\":new\"]\ntimeout = \"9h\"")
	got, err := p.Compile(Settings{Only: true, Read: []string{"a"}, Exec: []string{"cc"}, Timeout: "1s"}, Base{})
	want := receipt.Declaration{Read: receipt.Globs{"a"}, Exec: []receipt.Glob{"cc"}}
	if err != nil || !reflect.DeepEqual(got.Declaration, want) || got.Limits.Timeout != time.Second {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBeyond(t *testing.T) {
	terms := func(settings string) *Terms {
		p := parse(t, "[tool.t]\ncommand = [\"true\"]\n"+strings.ReplaceAll(settings, "; ", "\n"))
		compiled, _ := p.Tools["t"].Compile(Base{Dir: "/"})
		return &compiled
	}
	for _, c := range []struct{ asked, ceiling, want string }{
		{`write = ["src/a.c", "src/**/*.h"]`, `write = ["src"]`, ""},
		{`write = ["src*"]`, `write = ["src"]`, "--write 'src*'"},
		{`write = ["{src,lib}/a"]`, `write = ["src"]`, "--write '{src,lib}/a'"},
		{`write = ["**/x"]`, `write = ["*.c"]`, "--write '**/x'"},
		{`write = [".git/hooks/x"]`, `write = ["**", ":git"]`, "--write .git/hooks/x"},
		{`write = [".git/hooks/x"]`, `write = [".git/hooks"]`, ""},
		{`write = [".git/refs"]`, `write = [":git"]`, ""},
		{`write = ["src/a.c"]`, `write = [":source"]`, ""},
		{`write = ["**"]`, `write = [":source"]`, "--write '**'"},
		{`write = [":source", ":git"]`, `write = ["**"]`, ""},
		{``, `only = true; write = [":new"]`, "--write :outputs"},
		{``, `read = ["src"]`, "no --read"},
		{`read = ["src/a", "b"]`, `read = ["src"]`, "--read b"},
		{`exec = ["cc", "sh"]`, `exec = ["c*"]`, "--exec sh"},
		{``, `hide = ["keys"]`, "no --hide keys"},
		{``, `expect = ["exec:cc"]`, "no --expect exec:cc"},
		{`net = ["a.example.com:443", "*.b.example.com"]`, `net = ["*.example.com"]`, ""},
		{`net = ["*.example.com"]`, `net = ["a.example.com"]`, "--net '*.example.com'"},
		{`net = ["example.com"]`, `net = ["example.com:443"]`, "--net example.com"},
		{`mount = ["/a:rw", "/b"]`, `mount = ["/a:cow", "/b:cow"]`, "--mount /a:rw"},
		{`env = ["A"]`, `env = ["A=1"]`, "--env A"},
		{`env = ["A"]`, `secret = ["A"]`, "--env A"},
		{`timeout = 61`, `timeout = "1m"`, "--timeout 1m1s"},
		{``, `memory = "1G"`, "no --memory 1G"},
		{`cpus = 1`, `cpus = 2`, ""},
	} {
		if got := strings.Join(spell(terms(c.asked).Beyond(terms(c.ceiling))), ", "); got != c.want {
			t.Errorf("%s under %s: got %q, want %q", c.asked, c.ceiling, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fullPolicy)
	f.Add("tool = {t = {command = ['x'], write = ['[']}}")
	f.Fuzz(func(t *testing.T, source string) {
		p, err := Parse(FileName, source)
		if err != nil {
			return
		}
		p.Widenings()
		for _, tool := range p.Tools {
			terms, err := tool.Compile(Base{Dir: "/"})
			if err != nil {
				t.Fatalf("an accepted tool does not compile: %v", err)
			}
			if excess := terms.Beyond(&terms); len(excess) > 0 {
				t.Fatalf("terms exceed themselves: %v", excess)
			}
		}
	})
}

func TestLookalikesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"[project]\rtest = 'x'\r": "carriage return", "[project]\ntest =\u00a0'x'": ":2: there is a no-break", "[project]\ntest\u00a0= 'x'": "no-break",
		"[project]\ntest = “x”": "curly quote",
	} {
		if _, err := Parse("f", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

func TestUnknownAndCountlessKeys(t *testing.T) {
	for source, want := range map[string]string{
		"tool.a = {command = ['x'], wrote = []}":                           `f:1: unknown key "tool.a.wrote"`,
		"check = [{id = 'a'},\n{ident = 'b'}]":                             `f:2: unknown key "check.ident"`,
		"[project]\ntimeout.x = 1":                                         "has no keys",
		strings.Repeat("x = 1\n", 100000):                                  `f:10: unknown key "x"`,
		"[standard.not_applicable]\n" + strings.Repeat("a='b'\n", maxKeys): "more than 8192 keys",
	} {
		if _, err := Parse("f", source); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "\n") >= maxFaults {
			t.Errorf("%.60q: got %v", source, err)
		}
	}
}

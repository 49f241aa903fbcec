package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

type arguments = map[string]any

type agent struct {
	t       *testing.T
	session *mcp.ClientSession
}

func cProject(t *testing.T, more map[string]string) *rig.Project {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{
		"Makefile": "hello: hello.c\n\tcc -o hello hello.c\ntest: hello\n\t./hello\n", ".gitignore": "hello\n",
		"hello.c": "int main(void) { return 0; }\n",
	})
	p.Write(more)
	p.Commit()
	return p
}

func connect(t *testing.T, p *rig.Project, flags ...string) agent {
	transport := &mcp.CommandTransport{Command: p.Command("bailiff", append([]string{"mcp"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	p.Must(err)
	t.Cleanup(func() { session.Close() })
	return agent{t, session}
}

func call[Out any](a agent, tool string, args arguments) (out Out) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.t.Fatal(err)
	}
	if result.IsError {
		a.t.Fatalf("%s: %s", tool, result.Content[0].(*mcp.TextContent).Text)
	}
	structured, _ := json.Marshal(result.StructuredContent)
	if err := json.Unmarshal(structured, &out); err != nil {
		a.t.Fatal(err)
	}
	return out
}

func (a agent) run(command string) runOutput {
	a.t.Helper()
	return call[runOutput](a, "run", arguments{"command": command})
}

func (a agent) refused(tool string, args arguments, want string) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.t.Fatal(err)
	}
	if got := result.Content[0].(*mcp.TextContent).Text; !result.IsError || !strings.Contains(got, want) {
		a.t.Errorf("%s %.200v: got %.200q, want an error with %q", tool, args, got, want)
	}
}

func TestEditFailedCheckFixVerified(t *testing.T) {
	p := cProject(t, nil).Unprivileged()
	a := connect(t, p, "--write", ":source")
	a.refused("turn_end", nil, "turn_begin")
	if begun := call[beginOutput](a, "turn_begin", arguments{"request": "Add a comment."}); len(begun.Commands) != 2 {
		t.Fatalf("%+v", begun)
	}
	a.refused("turn_begin", nil, "already open")
	if read := call[readOutput](a, "read_file", arguments{"path": "hello.c"}); read.Content != p.Read("hello.c") {
		t.Errorf("%+v", read)
	}
	if edit := a.run("echo '/* unclosed' >> hello.c"); !edit.Landed || edit.Changes[0] != "modify hello.c" {
		t.Fatalf("%+v", edit)
	}
	if failed := a.run("make test"); failed.ExitCode != 2 || !strings.Contains(failed.Output, "unterminated comment") {
		t.Fatalf("%+v", failed)
	}
	if status := call[turnOutput](a, "turn_status", nil); status.Verdict != grade.Unverified || !strings.Contains(status.Reasons[0], "`make test` failed") {
		t.Fatalf("%+v", status)
	}
	a.run("echo '*/' >> hello.c")
	if status := call[turnOutput](a, "turn_status", nil); len(status.Missing) != 2 {
		t.Fatalf("%+v", status)
	}
	ended := call[turnOutput](a, "turn_end", arguments{"answer": "The tests pass."})
	if ended.Verdict != grade.Verified || ended.Answer != "The tests pass." {
		t.Fatalf("%+v", ended)
	}
	sealed, err := receipt.ReadFile(ended.Receipt)
	p.Must(err)
	if report := grade.Verify(sealed, verifier.Options{Anchors: p.Anchors()}); report.State != grade.Verified || len(report.Runs) != 5 {
		t.Errorf("offline: %s, %d runs", report.State, len(report.Runs))
	}
	if trail, _ := os.ReadFile(filepath.Join(filepath.Dir(ended.Receipt), "audit/events.jsonl")); !strings.Contains(string(trail), `"read_file"`) {
		t.Errorf("the trail lacks the read:\n%s", trail)
	}
}

func TestNoCallRisesAboveTheCeiling(t *testing.T) {
	p := cProject(t, map[string]string{"bailiff.toml": "[project]\nhide = [\"private\"]\ntimeout = \"1s\"\n", "private/key": "canary"})
	p.Must(os.WriteFile(p.Base+"/outside", []byte("canary"), 0o644))
	p.Must(os.Symlink("../outside", p.Root+"/out"))
	p.Must(os.Symlink("private/key", p.Root+"/in"))
	a := connect(t, p)
	p.Write(map[string]string{"bailiff.toml": ""})

	if edit := a.run("echo x >> hello.c"); edit.Landed || edit.Conduct != verifier.Failed || strings.Contains(p.Read("hello.c"), "x") {
		t.Errorf("%+v", edit)
	}
	if shown := a.run("cat private/key out"); strings.Contains(shown.Output, "canary") {
		t.Errorf("%+v", shown)
	}
	if slow := call[runOutput](a, "run", arguments{"command": "sleep 30", "timeout_seconds": 60}); slow.Ending != receipt.EndTimeout {
		t.Errorf("%+v", slow)
	}
	a.refused("run", arguments{"command": "true", "write": []string{"**"}}, "write")
	a.refused("run", arguments{"command": "true", "dir": ".."}, "there is no")
	for _, path := range []string{"../outside", p.Base + "/outside", "out", "in", "private/key", ".git/HEAD"} {
		a.refused("read_file", arguments{"path": path}, "there is no")
	}
	a.refused("turn_begin", nil, "policy has changed")

	p.Exec("bailiff", "turn", "begin")
	a.refused("turn_end", nil, "beyond this server's ceiling")
}

func TestWhatMayNotBeReadIsNotShown(t *testing.T) {
	p := cProject(t, map[string]string{"notes": "the token is canary-7\n"})
	p.Env = append(p.Env, "TOKEN=canary-7")
	a := connect(t, p, "--read", "notes", "--secret", "TOKEN")
	a.refused("read_file", arguments{"path": "hello.c"}, "does not let you")
	for _, shown := range []string{
		a.run("cat hello.c").Output, a.run("cat notes; echo $TOKEN").Output, call[readOutput](a, "read_file", arguments{"path": "notes"}).Content,
	} {
		if shown == "" || strings.Contains(shown, "canary") || strings.Contains(shown, "main") {
			t.Errorf("shown: %q", shown)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	p := cProject(t, map[string]string{"long": strings.Repeat("a line\r\n", 20000), "binary": "a\x00b"})
	a := connect(t, p)
	if long := a.run("seq 2000000"); len(long.Output) > 17<<10 || !strings.HasPrefix(long.Output, "1\n") || !strings.HasSuffix(long.Output, "\n2000000\n") {
		t.Errorf("%d bytes of %d", len(long.Output), long.Bytes)
	}
	if many := a.run("touch $(seq 500)"); len(many.Changes) != maxItems+1 {
		t.Errorf("%d changes", len(many.Changes))
	}
	whole := ""
	for next := 1; next > 0; {
		page := call[readOutput](a, "read_file", arguments{"path": "long", "first_line": next})
		if whole, next = whole+page.Content, page.NextLine; len(page.Content) > maxRead+1 {
			t.Fatalf("a page of %d bytes", len(page.Content))
		}
	}
	if whole != strings.Repeat("a line\n", 20000) {
		t.Errorf("the pages add up to %d bytes", len(whole))
	}
	a.refused("read_file", arguments{"path": "binary"}, "not text")
	a.refused("read_file", arguments{"path": "."}, "not a regular file")
	a.refused("run", nil, "either a command or a tool")
}

func TestACancelledCallEndsItsCommandAndKeepsItsReceipt(t *testing.T) {
	p := cProject(t, nil)
	a := connect(t, p)
	call[beginOutput](a, "turn_begin", nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = a.session.CallTool(ctx, &mcp.CallToolParams{Name: "run", Arguments: arguments{"command": "echo up; sleep 600"}})
	}()
	await := func(pattern string) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			if found, _ := filepath.Glob(filepath.Join(p.State, pattern)); found != nil {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("no %s", pattern)
			}
		}
	}
	await("logs/*")
	a.refused("turn_end", nil, "has not finished")
	cancel()
	await("receipts/2*")
}

func TestAHomeFolderIsNoRoot(t *testing.T) {
	p := cProject(t, nil)
	if done := p.Exec("bailiff", "mcp", "--root", p.Home); done.Status != 2 || !strings.Contains(done.Stderr, "home folder") {
		t.Errorf("%+v", done)
	}
}

func TestASuspendedPassportStaysSuspended(t *testing.T) {
	p := cProject(t, map[string]string{"bailiff.toml": "[tool.stray]\ncommand = [\"sh\", \"-c\", \"echo >> hello.c\"]\n"})
	a := connect(t, p, "--write", ":source")
	if strayed := call[runOutput](a, "run", arguments{"tool": "stray"}); strayed.Landed {
		t.Errorf("the server's flags widened a passport: %+v", strayed)
	}
	a.refused("run", arguments{"tool": "stray"}, "suspended")
	if done := p.Exec("bailiff", "run", "--tool", "stray"); done.Status != 125 {
		t.Errorf("on the command line: %+v", done)
	}
}

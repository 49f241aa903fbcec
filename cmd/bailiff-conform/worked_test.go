//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/verifier/conform"
)

// example returns the file that a code block of the manual gives under this name.
func example(t *testing.T, name string) string {
	manual, err := os.ReadFile("../../docs/conform.md")
	_, block, found := strings.Cut(string(manual), "```toml\n# "+name+"\n")
	if err != nil || !found {
		t.Fatalf("the manual has no %s: %v", name, err)
	}
	block, _, _ = strings.Cut(block, "```")
	return block
}

type agent struct {
	*rig.Project
	t *testing.T
}

func newAgent(t *testing.T) agent {
	t.Parallel()
	a := agent{rig.NewProject(t, map[string]string{
		"bailiff.toml": example(t, "bailiff.toml"), "app": "good\n", "test.sh": "! grep -q bad app\n", "publish.sh": "cat app\n",
	}), t}
	a.ok("trust")
	a.save("agent.toml", example(t, "agent.toml"))
	a.ok("spec", "compile", "../agent.toml")
	a.do("test")
	a.save("anchors", a.ok("keys", "export"))
	return a
}

func (a agent) ok(args ...string) string {
	a.t.Helper()
	done := a.Exec("bailiff", args...)
	if done.Status != 0 {
		a.t.Fatalf("%v: %+v", args, done)
	}
	return done.Stdout
}

func (a agent) save(name, content string) {
	a.Must(os.WriteFile(filepath.Join(a.Base, name), []byte(content), 0o644))
}

// do takes each step, and keeps the receipt of a tool under its name.
func (a agent) do(steps string) {
	for step := range strings.FieldsSeq(steps) {
		switch step {
		case "edit":
			a.Write(map[string]string{"app": strings.ReplaceAll(a.Read("app"), "bad", "") + "more\n"})
		case "break":
			a.Write(map[string]string{"app": "bad\n"})
		case "generate":
			a.Run("echo more >>app", "--write", "app")
		default:
			a.Exec("bailiff", "run", "--tool", step, "--receipt", "../"+step+".receipt")
		}
	}
}

func (a agent) classify(traceArgs ...string) conform.Result {
	a.t.Helper()
	a.save("traces.jsonl", a.ok(append([]string{"spec", "trace", "--anchors", "../anchors"}, traceArgs...)...))
	done := a.Exec("bailiff", "conform", "../agent.toml", "--oracle", "../traces.jsonl", "--closed-world")
	var report struct{ Results []conform.Result }
	if err := json.Unmarshal([]byte(done.Stdout), &report); err != nil || len(report.Results) != 1 {
		a.t.Fatalf("%+v", done)
	}
	return report.Results[0]
}

func TestTheWorkedSpecOnTurns(t *testing.T) {
	a := newAgent(t)
	for steps, forbiddenAt := range map[string]int{
		"edit test publish":            0,
		"break test edit test publish": 0,
		"edit test edit publish":       4,
		"test generate publish":        3,
		"break test publish edit":      3,
	} {
		a.Write(map[string]string{"app": "good\n"})
		a.ok("turn", "begin")
		a.do(steps)
		a.Exec("bailiff", "turn", "end", "--no-checks", "--receipt", "../turn.receipt")
		got := a.classify("../turn.receipt")
		if got.Step != forbiddenAt || (got.Verdict == conform.Permitted) != (forbiddenAt == 0) || forbiddenAt > 0 && !strings.Contains(got.Detail, "tested-first") {
			t.Errorf("%s: got %+v", steps, got)
		}
	}
}

func TestTheWorkedSpecOnRuns(t *testing.T) {
	a := newAgent(t)
	a.do("publish")
	if got := a.classify("--join", "release", "../publish.receipt", "../test.receipt"); got.ID != "release" || got.Verdict != conform.Permitted {
		t.Errorf("got %+v", got)
	}
	if got := a.classify("../publish.receipt"); got.Verdict != conform.Forbidden {
		t.Errorf("alone: got %+v", got)
	}
	a.save("own.toml", strings.Replace(example(t, "bailiff.toml"), "test.sh", "strict.sh", 1))
	if got := a.classify("--policy", "../own.toml", "--join", "release", "../publish.receipt", "../test.receipt"); got.Verdict != conform.Forbidden {
		t.Errorf("under the reader's policy: got %+v", got)
	}
	a.Run("touch new")
	for _, want := range []string{`"action":"run"`, `"exit_code":0`, `{"kind":"create","target":"new","declared":true}`, `/touch"`, `"hosts":[]`} {
		if got := a.ok("spec", "trace", "--anchors", "../anchors", "../receipt"); !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestTraceRefusesWhatIsNotAuthentic(t *testing.T) {
	a := newAgent(t)
	a.ok("turn", "begin")
	a.ok("turn", "end", "--receipt", "../turn.receipt")
	stranger := rig.NewProject(t, nil)
	stranger.Run("true")
	a.save("strangers", stranger.Exec("bailiff", "keys", "export").Stdout)
	for _, name := range []string{"test", "turn"} {
		sealed := []byte(a.Read("../" + name + ".receipt"))
		sealed[len(sealed)/2] ^= 1
		a.save("altered-"+name, string(sealed))
	}
	for call, want := range map[string]string{
		"--anchors ../anchors ../test.receipt ../altered-test": "altered-test: it is not authentic",
		"--anchors ../anchors ../altered-turn":                 "not authentic",
		"--anchors ../strangers ../test.receipt":               "untrusted_key",
		"--anchors ../strangers ../turn.receipt":               "untrusted_key",
		"--anchors ../anchors ../test.receipt ../test.receipt": "name it once",
		"--anchors ../anchors --join a ../turn.receipt":        "it is a turn",
		"../test.receipt": "anchors",
	} {
		done := a.Exec("bailiff", append([]string{"spec", "trace"}, strings.Fields(call)...)...)
		if done.Status != 2 || done.Stdout != "" || !strings.Contains(done.Stderr, want) {
			t.Errorf("%s: got %+v", call, done)
		}
	}
}

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

func editedTurn(t *testing.T, content files) *rig.Project {
	t.Parallel()
	p := rig.NewProject(t, content).Unprivileged()
	p.Exec("bailiff", "turn", "begin")
	p.Write(files{"main.c": cMain + "\n"})
	return p
}

// startUntilUp returns once the command has printed the line "up".
func startUntilUp(t *testing.T, p *rig.Project, args ...string) *exec.Cmd {
	cmd := p.Command("bailiff", args...)
	from, to, err := os.Pipe()
	p.Must(err)
	t.Cleanup(func() { from.Close() })
	cmd.Stdout, cmd.Stderr = to, to
	p.Must(cmd.Start())
	to.Close()
	for lines := bufio.NewScanner(from); lines.Scan(); {
		if lines.Text() == "up" {
			return cmd
		}
	}
	t.Fatal("the command never started")
	return nil
}

func TestALiveRunHoldsTheTurnOpenAndAKilledOneSpoilsIt(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, kinds["make"].files)
	p.Exec("bailiff", "turn", "begin")
	p.Write(files{"main.c": cMain + "\n"})
	running := startUntilUp(t, p, "sh", "-c", "echo up; sleep 600")
	if done := p.Exec("bailiff", "turn", "end"); done.Status != 2 || !strings.Contains(done.Stderr, "has not finished") {
		t.Errorf("%+v", done)
	}
	p.Must(running.Process.Kill())
	_ = running.Wait()
	if ended, log := endTurn(t, p); ended.Verdict != grade.Unverified || ended.Reasons[0].Code != grade.CodeLostRun {
		t.Error(log)
	}
}

func TestATurnIsWitnessedByTheOperatorAndLogged(t *testing.T) {
	p := editedTurn(t, kinds["make"].files)
	operator := p.NewOperator()
	operator.Serve()
	theirs, err := operator.Command("sensors", "anchors").Output()
	p.Must(err)
	anchors := filepath.Join(p.Base, "anchors")
	p.Must(os.WriteFile(anchors, append(theirs, p.Exec("bailiff", "keys", "export").Stdout...), 0o644))
	server := p.Serve(p.Command("bailiff", "log", "serve", "--listen", "127.0.0.1:0", "--anchors", anchors))

	ended, log := endTurn(t, p, "--sensors", operator.Socket, "--anchors", anchors, "--log", server.Address)
	if ended.Verdict != grade.Verified || ended.Runs != 2 {
		t.Fatal(log)
	}
	if done := p.Exec("bailiff", "verify", "--anchors", anchors, "--require-operator", ended.Receipt); done.Status != 0 {
		t.Errorf("%+v", done)
	}
	if done := p.Exec("bailiff", "log", "audit", "--log", server.Address, "--anchors", anchors, "--json"); !strings.Contains(done.Stdout, `"size":4`) {
		t.Errorf("the log should hold two intents and two receipts: %+v", done)
	}
}

func TestASignalStopsTheChecksAndLeavesTheTurnOpen(t *testing.T) {
	p := editedTurn(t, files{"main.c": cMain, "bailiff.toml": "[project]\nbuild = 'echo up; exec sleep 600'\ntest = 'touch ran'\n"})
	ending := startUntilUp(t, p, "turn", "end")
	if done := p.Exec("bailiff", "turn", "end"); done.Status != 2 || !strings.Contains(done.Stderr, "at work") {
		t.Errorf("a second end: %+v", done)
	}
	p.Must(ending.Process.Signal(syscall.SIGTERM))
	_ = ending.Wait()
	if ended, log := endTurn(t, p, "--no-checks"); ended.Verdict != grade.Unverified || ended.Runs != 1 {
		t.Error(log)
	}
}

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

const refused = 125

type site struct {
	*rig.Project
	t        *testing.T
	operator *rig.Operator
	server   *rig.Server
}

func newSite(t *testing.T) *site {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"main.c": "int main;\n", "src/a.c": "a\n", "src/secret": "s\n", ".gitignore": "out\n"})
	s := &site{Project: p, t: t, operator: p.NewOperator()}
	s.server = s.operator.Serve()
	return s
}

func (s *site) sealed() []byte {
	sealed, err := receipt.ReadFile(filepath.Join(s.Base, "receipt"))
	s.Must(err)
	return sealed
}

func (s *site) expect(want verifier.State, script string, flags ...string) *verifier.Report {
	s.t.Helper()
	done := s.Run(script, append([]string{"--sensors", s.operator.Socket}, flags...)...)
	if done.Report == nil {
		s.t.Fatalf("%s: refused: %s", script, done.Stderr)
	}
	report := verifier.Verify(s.sealed(), verifier.Options{Anchors: s.operator.Anchors(), RequireOperator: true})
	if report.Verdict.State() != want {
		s.t.Errorf("%s: got %s, want %s: %v\n%s", script, report.Verdict, want, report.Verdict.Gaps(), done.Stderr)
	}
	return report
}

func (s *site) expectRefusal(socket, want string) {
	s.t.Helper()
	if done := s.Run("echo ran", "--sensors", socket); done.Status != refused || done.Stdout != "" || !strings.Contains(done.Stderr, want) {
		s.t.Errorf("got %+v, want a refusal that says %q", done, want)
	}
}

func TestRunsThroughTheService(t *testing.T) {
	for _, caller := range []string{"user", "root", "root in a user's tree"} {
		t.Run(caller, func(t *testing.T) {
			s := newSite(t)
			s.Commit()
			switch caller {
			case "user":
				s.Unprivileged()
			case "root in a user's tree":
				s.Exec("chown", "-R", "65534:65534", s.Root)
			}
			if report := s.expect(verifier.Verified, "mkdir out && cp main.c out/", "--expect", "exec:cp"); report.Ceiling != verifier.SameKernel || s.Read("out/main.c") == "" {
				t.Errorf("the ceiling is %s, or the output did not land", report.Ceiling)
			}
			s.expect(verifier.Verified, "umask 077; echo 1 > out/private", "--in-place")
			s.expect(verifier.Verified, "test ! -e src/secret -a ! -e main.c", "--hide", "**/secret", "--hide", "main.c")
			s.expect(verifier.Failed, "echo planted >> main.c")
			s.expect(verifier.Failed, "cat src/secret", "--read", "main.c")

			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") }))
			defer web.Close()
			host := web.Listener.Addr().String()
			s.expect(verifier.Verified, "curl -sf "+web.URL, "--net", host, "--expect", "connect:"+host)
		})
	}
}

func TestALinkedWorktreeIsWatchedToo(t *testing.T) {
	s := newSite(t)
	s.Commit()
	s.Exec("git", "worktree", "add", "../linked")
	s.Root = filepath.Join(s.Base, "linked")
	s.Unprivileged()
	s.expect(verifier.Verified, "git status")
	s.expect(verifier.Failed, "git config core.pager less")
}

func TestOwnSensorsDoNotPassForTheOperators(t *testing.T) {
	s := newSite(t)
	s.Unprivileged().Run("true")
	report := verifier.Verify(s.sealed(), verifier.Options{Anchors: s.operator.Anchors(), RequireOperator: true})
	if report.Verdict.State() != verifier.Incomplete || report.Ceiling != verifier.SameUser {
		t.Errorf("got %s under %s", report.Verdict, report.Ceiling)
	}
}

func TestRotationTakesEffectWithoutARestart(t *testing.T) {
	s := newSite(t)
	s.Unprivileged()
	before := s.expect(verifier.Verified, "true").Witnesses[0].Key
	old := s.sealed()
	s.Must(s.operator.Command("sensors", "rotate", "--revoke").Run())
	if s.expect(verifier.Verified, "true").Witnesses[0].Key == before {
		t.Error("a waiting worker signed with the old key")
	}
	if got := verifier.Verify(old, verifier.Options{Anchors: s.operator.Anchors()}).Verdict; got.State() != verifier.Failed {
		t.Errorf("under a revoked key, the old receipt is %s", got)
	}
}

func TestTheCallerHasNoPowerOverItsSensors(t *testing.T) {
	s := newSite(t)
	s.Unprivileged()
	file := filepath.Join(s.Base, "receipt")
	run := s.Command("bailiff", "run", "--receipt", file, "--sensors", s.operator.Socket, "--", "sh", "-c", "echo started; read line; touch new")
	in, _ := run.StdinPipe()
	out, _ := run.StdoutPipe()
	s.Must(run.Start())
	_, err := bufio.NewReader(out).ReadString('\n')
	s.Must(err)

	working := 0
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, name := range statuses {
		status, _ := os.ReadFile(name)
		if !bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", s.server.Process.Pid)) || !bytes.Contains(status, fmt.Appendf(nil, "\nUid:\t%d\t65534\t%[1]d\t", rig.OperatorID)) {
			continue
		}
		working++
		process := filepath.Dir(name)
		threads, _ := filepath.Glob(process + "/task/*/status")
		for _, thread := range threads {
			if status, err := os.ReadFile(thread); err == nil && !bytes.Contains(status, []byte("\nCapPrm:\t0000000000000000\n")) {
				t.Errorf("%s keeps capabilities", thread)
			}
		}
		for _, attempt := range []string{"kill -0 " + filepath.Base(process), ": < " + process + "/mem", "ls " + process + "/fd/", "cd " + process + "/cwd"} {
			if s.Exec("sh", "-c", attempt).Status == 0 {
				t.Errorf("the caller can do `%s`", attempt)
			}
		}
	}
	if working != 3 || s.Exec("ls", s.operator.State+"/operator").Status == 0 {
		t.Errorf("%d sensors act for the caller, or the operator's folder is open", working)
	}

	// Stopping the service leaves this run its sensors.
	s.server.Kill()
	_, _ = io.WriteString(in, "\n")
	if err := run.Wait(); err != nil || verifier.Verify(s.sealed(), verifier.Options{Anchors: s.operator.Anchors()}).Verdict.State() != verifier.Verified {
		t.Errorf("the run did not outlive the service: %v", err)
	}
}

func TestSensorsReadOnlyWhatTheCallerCan(t *testing.T) {
	s := newSite(t)
	s.Unprivileged()
	s.Write(map[string]string{"closed/unguessable-name": "x", "operators-own": "y"})
	s.Must(os.Chmod(filepath.Join(s.Root, "closed"), 0o700))
	s.Must(os.Chown(filepath.Join(s.Root, "operators-own"), rig.OperatorID, rig.OperatorID))
	s.Must(os.Chmod(filepath.Join(s.Root, "operators-own"), 0o640))
	report := s.expect(verifier.Incomplete, "true", "--in-place")
	if gaps := fmt.Sprint(report.Verdict.Gaps()); !strings.Contains(gaps, "closed") || !strings.Contains(gaps, "operators-own") {
		t.Errorf("the gaps do not name both: %s", gaps)
	}
	if sum := receipt.Sum([]byte("y")); bytes.Contains(s.sealed(), []byte("unguessable-name")) || bytes.Contains(s.sealed(), sum[:]) {
		t.Error("the receipt reveals what the caller cannot read")
	}
}

func TestRefusals(t *testing.T) {
	s := newSite(t)
	s.Unprivileged()
	serve := func(socket, want string, change func(*syscall.SysProcAttr)) {
		t.Helper()
		cmd := s.operator.Command("sensors", "serve", "--socket", socket)
		change(cmd.SysProcAttr)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("got %q, want %q", out, want)
		}
	}
	asIs := func(*syscall.SysProcAttr) {}
	serve(s.operator.Socket, "already listening", asIs)
	serve(s.operator.State, "not a socket", asIs)
	serve(s.operator.Socket+"2", "CAP_SETUID", func(a *syscall.SysProcAttr) { a.AmbientCaps = nil })

	own := s.operator.Command("run", "--sensors", s.operator.Socket, "--", "true")
	own.Dir, own.SysProcAttr.AmbientCaps = filepath.Join(filepath.Dir(s.operator.State), "tree"), nil
	s.Must(os.Mkdir(own.Dir, 0o755))
	if out, _ := own.CombinedOutput(); own.ProcessState.ExitCode() != refused || !strings.Contains(string(out), "your own account") {
		t.Errorf("the operator's own run: %s", out)
	}

	s.server.Kill()
	s.expectRefusal(s.operator.Socket, "are down")
	s.expectRefusal(s.operator.Socket+"2", "are down")
	s.operator.Serve("--group", fmt.Sprint(rig.OperatorID))
	s.expectRefusal(s.operator.Socket, "closed to you")
}

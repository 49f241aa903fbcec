package exec_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// project returns an ordinary user's project that holds these programs from testdata.
func project(t *testing.T, files map[string]string, programs ...string) *rig.Project {
	t.Parallel()
	p := rig.NewProject(t, files)
	for _, name := range programs {
		args := []string{"-o", filepath.Join(p.Root, name), "testdata/" + name + ".c", "-pthread"}
		if name == "quiet" {
			args = append(args, "-static", "-nostdlib")
		}
		if out, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for name := range files {
		p.Must(os.Chmod(filepath.Join(p.Root, name), 0o755))
	}
	return p.Unprivileged()
}

func ends(t *testing.T, done rig.Done, want verifier.State) *receipt.ExecReport {
	t.Helper()
	if done.Report == nil || done.Report.Verdict.State() != want {
		t.Fatalf("want %v, got status %d:\n%s%s", want, done.Status, done.Stdout, done.Stderr)
	}
	return done.Report.Exec
}

// named returns the programs whose files have this name.
func named(report *receipt.ExecReport, name string) []receipt.Program {
	return slices.DeleteFunc(slices.Clone(report.Programs), func(p receipt.Program) bool { return filepath.Base(p.Path) != name })
}

func digestOf(p *rig.Project, path string) receipt.Digest {
	content, err := os.ReadFile(path)
	p.Must(err)
	return receipt.Sum(content)
}

func TestTheProcessTree(t *testing.T) {
	p := project(t, map[string]string{"tool": "#!/bin/sh\n(env true; :)\n:\n"})
	report := ends(t, p.Run(`PATH=/none:/tmp:$PATH; env missing 2>/dev/null; ./tool 'a b' ''; exec id -u`), verifier.Verified)
	var got []string
	for depth, start := range report.Tree() {
		got = append(got, fmt.Sprintf("%d %s %q", depth, filepath.Base(report.Programs[start.Program].Path), report.Arguments(start)))
	}
	want := []string{`1 env ["env" "missing"]`, `1 tool ["/bin/sh" "./tool" "a b" ""]`, `2 env ["env" "true"]`, `3 true ["true"]`, `1 id ["id" "-u"]`}
	if !slices.Equal(got[1:], want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	// The second run takes the digests from the cache.
	for _, program := range append(report.Programs, ends(t, p.Run("id -u"), verifier.Verified).Programs...) {
		if program.Content != digestOf(p, program.Path) || program.Unconfirmed != 0 {
			t.Errorf("got %+v", program)
		}
	}
}

func TestEveryWayToStartAProgram(t *testing.T) {
	p := project(t, nil, "ways")
	echo := digestOf(p, "/bin/echo")
	for _, way := range []string{"thread", "descriptor", "memory", "undumpable", "proc", "relative"} {
		done := p.Run("./ways "+way, "--exec", "./ways")
		programs := ends(t, done, verifier.Failed).Programs
		if last := programs[len(programs)-1]; done.Stdout != "ran\n" || last.Content != echo || last.Starts != 1 || last.Unconfirmed != 0 {
			t.Errorf("%s: printed %q, and started %+v", way, done.Stdout, programs)
		}
	}
}

func TestExecAllowsOnlyWhatItNames(t *testing.T) {
	p := project(t, map[string]string{"tool": "#!/usr/bin/env sh\n", "bare": "id -u\n"})
	ends(t, p.Run(`PATH=/none:/etc/passwd:$PATH env id; env /etc/passwd; test $? = 126`, "--exec", "env", "--exec", "id"), verifier.Verified)
	ends(t, p.Run(`./tool && ./bare`, "--exec", "./*", "--exec", "env", "--exec", "id"), verifier.Verified)
	for script, fix := range map[string]string{"./tool": "--exec env", "cp /usr/bin/env /tmp/id; /tmp/id": "--exec /tmp/id"} {
		done := p.Run(script, "--exec", "./tool", "--exec", "id", "--exec", "cp")
		if ends(t, done, verifier.Failed); !strings.Contains(done.Stderr, fix) {
			t.Errorf("%s: no %q in:\n%s", script, fix, done.Stderr)
		}
	}
}

func TestARewrittenPathHidesNothing(t *testing.T) {
	p := project(t, nil, "race")
	for _, decoy := range []string{"/bin/true", "/none"} {
		done := p.Run("./race " + decoy + " /bin/echo")
		seen := 0
		for _, echo := range named(ends(t, done, verifier.Verified), "echo") {
			seen += echo.Starts
		}
		if ran := strings.Count(done.Stdout, "ran"); ran == 0 || seen != ran {
			t.Errorf("beside %s, echo ran %d times, and the sensor saw %d", decoy, ran, seen)
		}
	}
}

func TestAProgramWithNoRuntimeIsUnconfirmed(t *testing.T) {
	p := project(t, nil, "quiet")
	report := ends(t, p.Run("./quiet one; true"), verifier.Verified)
	quiet, args := named(report, "quiet"), report.Arguments(report.Starts[len(report.Starts)-1])
	if len(quiet) != 1 || quiet[0].Unconfirmed != 1 || quiet[0].Content != digestOf(p, p.Root+"/quiet") || !slices.Equal(args, []string{"./quiet", "one"}) {
		t.Errorf("got %+v with %q", quiet, args)
	}
	ends(t, p.Run("./quiet; true", "--exec", "id"), verifier.Failed)
	ends(t, p.Run("./quiet; true", "--exec", "./quiet"), verifier.Incomplete)
	if got := named(ends(t, p.Run("for i in $(seq 600); do ./quiet; done 2>/dev/null; true"), verifier.Verified), "quiet"); got[0].Unconfirmed != 600 {
		t.Errorf("of 600 starts, got %+v", got)
	}
}

func TestAProgramThatIsRewrittenGetsANewDigest(t *testing.T) {
	p := project(t, nil)
	got := named(ends(t, p.Run("cp /bin/true t; ./t; cat /bin/false >t; ./t; rm t"), verifier.Verified), "t")
	if len(got) != 2 || got[0].Content != digestOf(p, "/bin/true") || got[1].Content != digestOf(p, "/bin/false") {
		t.Errorf("got %+v", got)
	}
	ends(t, p.Run("env true", "--expect", "exec:env=sha256:"+digestOf(p, "/usr/bin/env").String()), verifier.Verified)
	ends(t, p.Run("env true", "--expect", "exec:env=sha256:"+digestOf(p, "/bin/true").String()), verifier.Failed)
}

func TestSecretsAreMasked(t *testing.T) {
	p := project(t, nil)
	p.Env = append(p.Env, "TOKEN=hush-one hush-two")
	// The last secret lies across the point at which arguments are cut short.
	ends(t, p.Run(`env true "x$TOKEN" $TOKEN; cp /bin/true "/tmp/$TOKEN"; "/tmp/$TOKEN"; env true $(printf %032745d 0)"$TOKEN"
		env true $(printf %032745d 0) $TOKEN`, "--secret", "TOKEN"), verifier.Verified)
	sealed, err := os.ReadFile(p.Base + "/receipt")
	if p.Must(err); bytes.Contains(sealed, []byte("hush")) || !bytes.Contains(sealed, []byte("x"+receipt.Mask)) {
		t.Errorf("the receipt has the secret, or lacks the mask")
	}
}

func TestAFloodOfArgumentsIsBounded(t *testing.T) {
	p := project(t, nil)
	report := ends(t, p.Run(`x=$(printf %030000d 0); for i in $(seq 400); do /bin/true $i$x; done; id`), verifier.Verified)
	if report.Omitted == 0 || named(report, "true")[0].Starts != 400 || len(named(report, "id")) != 1 {
		t.Errorf("omitted %d, and listed %+v", report.Omitted, report.Programs)
	}
}

func TestDebuggersAndSanitizersWork(t *testing.T) {
	p := project(t, map[string]string{"leak.c": "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; i++) (void)!malloc(77); }\n"})
	done := p.Run(`cc -g -fsanitize=address leak.c -o /tmp/leak && ! /tmp/leak 2>&1 &&
		gdb -nx -batch -ex 'break main' -ex run /tmp/leak && strace -f -e execve env true 2>&1`)
	ends(t, done, verifier.Verified)
	for _, want := range []string{"LeakSanitizer: detected memory leaks", "Breakpoint 1, main", `["true"]`} {
		if !strings.Contains(done.Stdout, want) {
			t.Errorf("no %q in:\n%s", want, done.Stdout)
		}
	}
}

func TestTheSandboxOutlivesTheSensor(t *testing.T) {
	p := project(t, nil)
	cmd := p.Command("bailiff", "run", "--timeout", "1m", "--", "sh", "-c", "echo up; for i in $(seq 300); do /bin/true; done 2>/dev/null; read go; env echo done")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	p.Must(cmd.Start())
	lines := bufio.NewReader(out)
	_, _ = lines.ReadString('\n')
	p.Must(rig.Descendant(t, cmd.Process.Pid, "bailiff-sensor\x00EXEC").Kill())
	in.Close()
	rest, _ := io.ReadAll(lines)
	if _ = cmd.Wait(); string(rest) != "done\n" || cmd.ProcessState.ExitCode() != 122 {
		t.Errorf("printed %q, and ended with %v", rest, cmd.ProcessState)
	}
}

package main

import (
	"bufio"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/harness/rig"
)

func TestStreamsBehaveAsTheyDoBare(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"../lines": "1\n2\n3\n"})
	for _, c := range []struct{ name, script, want string }{
		{"unread file", `while read n; do $RUN echo $n; done < ../lines`, "1\n2\n3\n"},
		{"unread pipe", `cat ../lines | while read n; do $RUN echo $n; done`, "1\n2\n3\n"},
		{"partly read pipe", `cat ../lines | { $RUN sh -c 'read n'; cat; }`, "2\n3\n"},
		{"large input", `head -c 3000000 /dev/zero | $RUN wc -c`, "3000000\n"},
		{"large output", `$RUN head -c 9000000 /dev/zero | wc -c`, "9000000\n"},
		{"endless input", `yes | $RUN head -n 1`, "y\n"},
		{"closed input", `$RUN cat <&-; echo $?`, "0\n"},
		{"reader leaves", `{ $RUN yes 2>/dev/null; echo $? > ../status; } | head -n 1; cat ../status`, "y\n141\n"},
		{"reader stalls", `{ bailiff run --timeout 100ms -- yes 2>/dev/null; echo $? > ../stalled; } | until cat ../stalled 2>/dev/null; do sleep 0.05; done`, "124\n"},
		{"order of merged streams", `$RUN sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1`, "1\n2\n3\n"},
		{"the caller's file", `echo kept > ../out; $RUN sh -c ': > /dev/stdout' >> ../out; cat ../out`, "kept\n"},
		{"output into the root", `$RUN sh -c 'sleep 0.1; echo built' > build.log 2>&1; echo $?; cat build.log`, "0\nbuilt\n"},
		{"output that is lost", `$RUN echo built > /dev/full 2>/dev/null; echo $?`, "122\n"},
	} {
		if done := p.Exec("sh", "-c", "RUN='bailiff run -q --'; "+c.script); done.Stdout != c.want {
			t.Errorf("%s: got %q, want %q\n%s", c.name, done.Stdout, c.want, done.Stderr)
		}
	}
}

func awaitLine(t *testing.T, output *bufio.Reader, want string) {
	t.Helper()
	for seen := ""; !strings.Contains(seen, want); {
		line, err := output.ReadString('\n')
		if seen += line; err != nil {
			t.Fatalf("no %q in %q: %v", want, seen, err)
		}
	}
}

func TestSignalsReachTheCommandAndLeaveAReceipt(t *testing.T) {
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		cmd := p.Command("bailiff", "run", "--timeout", "60s", "--receipt", "../sealed", "--",
			"sh", "-c", `trap 'echo saved > work; exit 7' TERM; echo ready; while :; do sleep 0.05; done`)
		output, err := cmd.StdoutPipe()
		p.Must(err)
		p.Must(cmd.Start())
		awaitLine(t, bufio.NewReader(output), "ready")
		p.Must(cmd.Process.Signal(syscall.SIGTERM))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 7 || p.Read("work") != "saved\n" || p.Read("../sealed") == "" {
			t.Errorf("%v, and the work is %q", cmd.ProcessState, p.Read("work"))
		}
	})
}

func TestInteractiveCommandGetsATerminalOfItsOwn(t *testing.T) {
	// A script's background job ignores Ctrl-C, and so would the command. A handled signal is not passed on as ignored.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	asEachCaller(t, nil, func(t *testing.T, p *rig.Project) {
		master, terminal, err := pty.Open()
		p.Must(err)
		defer master.Close()
		defer terminal.Close()
		p.Must(pty.Setsize(master, &pty.Winsize{Rows: 30, Cols: 90}))
		before := terminalModes(t, terminal)

		cmd := p.Command("bailiff", "run", "--timeout", "60s", "--", "sh", "-c",
			`test -t 0 && test -t 2 && stty size; read word < /dev/tty; trap 'stty size' WINCH; echo "got $word"; while :; do sleep 0.05; done`)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
		cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
		p.Must(cmd.Start())
		screen := bufio.NewReader(master)
		awaitLine(t, screen, "30 90\r\n")
		_, _ = io.WriteString(master, "typed\r")
		awaitLine(t, screen, "got typed\r\n")
		p.Must(pty.Setsize(master, &pty.Winsize{Rows: 40, Cols: 100}))
		awaitLine(t, screen, "40 100")
		_, _ = io.WriteString(master, "\x03")
		awaitLine(t, screen, "FAILED")
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || terminalModes(t, terminal) != before {
			t.Errorf("%v; modes %+v, were %+v", cmd.ProcessState, terminalModes(t, terminal), before)
		}
	})
}

func terminalModes(t *testing.T, terminal *os.File) unix.Termios {
	modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	if err != nil {
		t.Fatal(err)
	}
	return *modes
}

func TestCopyOfTheReceiptFollowsNoPlantedSymlink(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t, map[string]string{"main.c": "source"})
	done := p.Exec("bailiff", "run", "--receipt", "out", "--", "ln", "-s", "main.c", "out")
	if done.Status != 0 || p.Read("main.c") != "source" || p.Read("out") == "source" {
		t.Errorf("status %d, main.c is %.20q\n%s", done.Status, p.Read("main.c"), done.Stderr)
	}
}

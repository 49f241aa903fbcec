package diagnosis

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/receipt"
)

func failure(status int) *receipt.Outcome {
	return &receipt.Outcome{Ending: receipt.EndExit, ExitCode: status}
}

// faults has one undefined act for each letter.
const faults = `#include <limits.h>
#include <stdlib.h>
int main(int n, char **a) {
	volatile int big = INT_MAX, zero = 0, two[2] = {0};
	int *volatile p = malloc(8);
	switch (a[1][0]) {
	case 'o': return big + n;
	case 's': return 1 << big;
	case 'd': return n / zero;
	case 'b': return two[n];
	case 'n': p = 0; return *p;
	case 'u': free(p); return *p;
	case 'f': free(p);
	}
	free(p);
}`

func TestRealSanitizersAndRuntimes(t *testing.T) {
	program := t.TempDir() + "/faults"
	compile := exec.Command("cc", "-fsanitize=address,undefined", "-x", "c", "-o", program, "-")
	compile.Stdin = strings.NewReader(faults)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for want, command := range map[receipt.Fault][]string{
		receipt.FaultOverflow: {program, "o"}, receipt.FaultShift: {program, "s"}, receipt.FaultDivision: {program, "d"},
		receipt.FaultBounds: {program, "b"}, receipt.FaultPointer: {program, "n"}, receipt.FaultLifetime: {program, "u"},
		receipt.FaultFree: {program, "f"}, "": {program, "-"}, receipt.FaultException: {"python3", "-c", "1/0"},
	} {
		var scanner Scanner
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stderr, cmd.Env = &scanner, append(os.Environ(), "ASAN_OPTIONS=color=always:symbolize=0", "UBSAN_OPTIONS=color=always")
		_ = cmd.Run()
		if got := scanner.Claim(failure(cmd.ProcessState.Sys().(syscall.WaitStatus).ExitStatus())); got != want {
			t.Errorf("%s: got %q, want %q\n%s", command[1], got, want, scanner.tail)
		}
	}
}

func TestExceptionNeedsLastWordsAndStatus(t *testing.T) {
	const python = "Traceback (most recent call last):\r\n  File \"x\"\r\nKeyError: 1\r\n"
	for _, c := range []struct {
		output string
		status int
		want   bool
	}{
		{python, 1, true},
		{python, 0, false},
		{python + "make: *** [all] Error 1\n", 2, false},
		{python + "----\nRan 1 test\nFAILED (errors=1)\n", 1, false},
		{"Exception in thread \"main\" java.lang.Error\n\tat A.main\nCaused by: x\n\tat B\n", 1, true},
		{"Error: x\n    at y\n\nNode.js v20.1.0\n", 1, true},
		{"panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/m.go:3\n", 2, true},
		{"    a_test.go:9: runtime error: invalid memory address\nFAIL\n", 1, false},
		{"thread 'main' (7) panicked at a.rs:1:1:\nboom\n", 101, true},
		{"terminate called after throwing an instance of 'int'\n", 134, true},
	} {
		var scanner Scanner
		_, _ = scanner.Write([]byte(c.output))
		if got := scanner.Claim(failure(c.status)); (got == receipt.FaultException) != c.want || (!c.want && got != "") {
			t.Errorf("%q, status %d: got %q", c.output, c.status, got)
		}
	}
}

func TestReportIsFoundHoweverTheStreamIsCut(t *testing.T) {
	noise := strings.Repeat("x", 3*tailSize) + "\n"
	stream := []byte(noise + "a.c:1:2: runtime error: division by zero\n" + noise)
	for _, size := range []int{1, 7, 4096, len(noise) + 20, len(stream)} {
		var scanner Scanner
		for piece := range slices.Chunk(stream, size) {
			_, _ = scanner.Write(piece)
		}
		if got := scanner.Claim(failure(1)); got != receipt.FaultDivision || len(scanner.tail) > 2*tailSize {
			t.Errorf("pieces of %d: got %q, keeping %d bytes", size, got, len(scanner.tail))
		}
	}
}

func TestHints(t *testing.T) {
	base := t.TempDir()
	for _, folder := range []string{"/lib", "/.ssh"} {
		if err := os.Mkdir(base+folder, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	action := &receipt.Action{Root: base + "/root", Dir: ".", Mode: receipt.Staged}
	for output, want := range map[string]string{
		"ls: cannot access '../lib': No such file or directory":     "--mount " + base + "/lib",
		"cannot create " + base + "/lib/x/y: Read-only file system": "/lib:cow",
		"curl: (6) Could not resolve host: a.example":               "--net HOST",
		"cat: ../absent: No such file or directory":                 "",
		"cat: ../.ssh: No such file or directory":                   "",
	} {
		var scanner Scanner
		_, _ = scanner.Write([]byte(output))
		if got := strings.Join(scanner.Hints(action, failure(1)), "\n"); !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}

func BenchmarkScanner(b *testing.B) {
	var scanner Scanner
	output := bytes.Repeat([]byte("src/parser/reader.c:12: warning: unused variable 'rest'\n"), 600)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = scanner.Write(output)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("a.c:1:2: runtime error: shift\n==1==ERROR: AddressSanitizer: SEGV on\n\x1b[1m/x: not found", uint8(7))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		var whole, cut Scanner
		_, _ = whole.Write([]byte(output))
		for piece := range slices.Chunk([]byte(output), int(size)+1) {
			_, _ = cut.Write(piece)
		}
		if a, b := whole.Claim(failure(1)), cut.Claim(failure(1)); a != b && len(output) < maxLine {
			t.Errorf("%q whole, %q in pieces", a, b)
		}
		whole.Hints(&receipt.Action{Root: "/root", Dir: "."}, failure(1))
	})
}

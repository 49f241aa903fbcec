package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func sandboxed(argv ...string) []string { return append([]string{"bailiff", "run", "--"}, argv...) }

// againstInToto reports how many times faster bailiff runs `true` in root.
func againstInToto(b *testing.B, root string, rounds int, prepare func()) {
	ours := Command(b, root, sandboxed("true")...)
	ours.Prepare = prepare
	times := Medians(rounds, ours, Command(b, root, append(InToto(b), "true")...))
	ReportRatio(b, times[1], times[0], "x-faster")
	ReportMillis(b, times[0], "bailiff")
	ReportMillis(b, times[1], "in-toto")
}

// againstBare reports how many times longer argv takes in the sandbox.
func againstBare(b *testing.B, root string, rounds int, prepare func(), argv ...string) {
	ours, bare := Command(b, root, sandboxed(argv...)...), Command(b, root, argv...)
	ours.Prepare, bare.Prepare = prepare, prepare
	times := Medians(rounds, ours, bare)
	ReportRatio(b, times[0], times[1], "x-bare")
	ReportMillis(b, times[0], "bailiff")
	ReportMillis(b, times[1], "bare")
}

func BenchmarkTrueInEmptyFolder(b *testing.B) {
	FreshState(b)
	root := b.TempDir()
	bubblewrap := strings.Fields("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --bind " + root + " " + root + " true")
	times := Medians(101, Command(b, root, sandboxed("true")...), Command(b, root, slices.Concat(InToto(b), bubblewrap)...), Command(b, root, bubblewrap...))
	ReportRatio(b, times[0], times[1], "x-in-toto+bwrap")
	ReportMillis(b, times[0], "bailiff")
	ReportMillis(b, times[1], "in-toto+bwrap")
	ReportMillis(b, times[2], "bwrap")
}

func BenchmarkOneGoTree(b *testing.B) {
	FreshState(b)
	root := GoTrees(b, 1)
	b.Run("TrueWarm", func(b *testing.B) { againstInToto(b, root, 11, nil) })
	b.Run("TrueNoState", func(b *testing.B) { againstInToto(b, root, 7, func() { FreshState(b) }) })
	b.Run("ReceiptSize", func(b *testing.B) { receiptSizes(b, root) })
	b.Run("CopyLanded", func(b *testing.B) {
		againstBare(b, root, 7, func() { Must(b, os.RemoveAll(root+"/copy")); Settle() }, "cp", "-r", "1", "copy")
	})
}

func BenchmarkNineGoTrees(b *testing.B) {
	FreshState(b)
	root := GoTrees(b, 9)
	b.Run("TrueWarm", func(b *testing.B) { againstInToto(b, root, 5, nil) })
	b.Run("Grep", func(b *testing.B) {
		againstBare(b, root, 5, nil, "grep", "-r", "-l", "func AcquireSudog\\|^package unsafe", ".")
	})
	b.Run("PeakMemory", func(b *testing.B) {
		Command(b, root, sandboxed("true")...).Run()
		ours, theirs := peakMemory(b, root, sandboxed("true")), peakMemory(b, root, append(InToto(b), "true"))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours/theirs, "x-in-toto")
		b.ReportMetric(ours, "MB-bailiff")
		b.ReportMetric(theirs, "MB-in-toto")
	})
}

func BenchmarkBuildC(b *testing.B) {
	FreshState(b)
	root := b.TempDir()
	files := map[string]string{
		".gitignore": "*.o\napp\n", "main.c": "int main(void) { return 0; }\n",
		"Makefile": "CFLAGS = -O2\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n",
	}
	for unit := range 40 {
		source := "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
		for f := range 25 {
			source += fmt.Sprintf("int f%d_%d(char *s, int n) { int h = %d; for (int i = 0; i < n; i++) { h = h * 31 + s[i]; if (h %% %d == 0) printf(\"%%zu\", strlen(s + i)); } return h; }\n", unit, f, unit, f+3)
		}
		files[fmt.Sprintf("unit%d.c", unit)] = source
	}
	for name, content := range files {
		Must(b, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	againstBare(b, root, 9, nil, "make", "-B")
}

func BenchmarkBuildGo(b *testing.B) {
	FreshState(b)
	root := b.TempDir()
	Must(b, os.WriteFile(root+"/go.mod", []byte("module app\n"), 0o644))
	Must(b, os.WriteFile(root+"/.gitignore", []byte("app\n"), 0o644))
	Must(b, os.WriteFile(root+"/main.go", []byte("package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n"), 0o644))
	againstBare(b, root, 7, func() { Must(b, os.RemoveAll(root+"/app")) }, "go", "build", "-a", "-o", "app", ".")
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	FreshState(b)
	root := b.TempDir()
	const produce = "yes 'a line that a chatty build might print, again and again' | head -c 1G"
	times := Medians(3, Command(b, root, "sh", "-c", `bailiff run -- sh -c "$0" | cat >/dev/null`, produce), Command(b, root, "sh", "-c", produce+" | cat >/dev/null"))
	ReportRatio(b, times[0], times[1], "x-bare")
	ReportMillis(b, times[0], "bailiff")
}

func receiptSizes(b *testing.B, root string) {
	file := filepath.Join(b.TempDir(), "receipt")
	size := func(script string) float64 {
		Command(b, root, "bailiff", "run", "--no-land", "--receipt", file, "--", "sh", "-c", script).Run()
		info, err := os.Stat(file)
		Must(b, err)
		return float64(info.Size())
	}
	listing, err := exec.Command("find", root, "-type", "f").Output()
	Must(b, err)
	files := float64(strings.Count(string(listing), "\n"))
	idle, read, copied := size("true"), size("tar cf - 1 | cat >/dev/null"), size("cp -r 1 copy")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idle, "bytes-idle")
	b.ReportMetric((read-idle)/files, "bytes/read")
	b.ReportMetric((copied-read)/files, "bytes/change")
}

// peakMemory returns, in MB, the sum of the peak resident sizes of argv and all its descendants.
func peakMemory(b *testing.B, dir string, argv []string) (total float64) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	Must(b, cmd.Start())
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	peaks := map[string]float64{}
	var sample func(pid string)
	sample = func(pid string) {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			var kilobytes float64
			_, _ = fmt.Sscan(rest, &kilobytes)
			peaks[pid] = kilobytes / 1024
		}
		for _, child := range childrenOf(pid) {
			sample(child)
		}
	}
	for {
		select {
		case err := <-exited:
			Must(b, err)
			for _, peak := range peaks {
				total += peak
			}
			return total
		case <-time.After(time.Millisecond):
			sample(fmt.Sprint(cmd.Process.Pid))
		}
	}
}

func childrenOf(pid string) (children []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		children = append(children, strings.Fields(string(pids))...)
	}
	return children
}

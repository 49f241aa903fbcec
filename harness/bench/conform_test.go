//go:build linux

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const conformSpec = `states = ["edited", "built", "tested", "published"]
initial = "edited"
transition = [
  {action = "edit", from = "*", to = "edited"},
  {action = "build", from = "edited", to = "built", guard = "observations.exit_code == 0"},
  {action = "test", from = ["built", "tested"], to = "tested"},
  {action = "publish", from = "tested", to = "published"},
]
claim = [
  {id = "offline", action = "build", kind = "cel", expr = "size(observations.hosts) == 0"},
  {id = "passes", action = "test", kind = "cel", expr = "observations.exit_code == 0"},
  {id = "same-source", action = "publish", kind = "cel", expr = "earlier.exists(e, e.action == 'test' && e.observations.source == observations.source)"},
]
`

func writeTraces(b *testing.B, path string, count int) {
	f, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	out := bufio.NewWriter(f)
	for i := range count {
		fmt.Fprintf(out, `{"id":"trace-%d","trace":[`, i)
		separator := ""
		for _, action := range []string{"edit", "build", "test", "test", "publish"} {
			fmt.Fprintf(out, `%s{"action":%q,"observations":{"exit_code":0,"hosts":[],"source":"%08x"}}`, separator, action, i)
			separator = ","
		}
		fmt.Fprintln(out, "]}")
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

func decodeTraces(b *testing.B, path string) {
	f, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	for decoder := json.NewDecoder(f); decoder.More(); {
		var scenario struct {
			ID    string
			Trace []struct {
				Action       string
				Observations map[string]any
			}
		}
		if err := decoder.Decode(&scenario); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkConform compares classifying five-step traces, and printing the
// results, with only decoding them.
func BenchmarkConform(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count, "-traces"), func(b *testing.B) {
			dir := b.TempDir()
			spec, oracle := filepath.Join(dir, "spec.toml"), filepath.Join(dir, "traces.jsonl")
			if err := os.WriteFile(spec, []byte(conformSpec), 0o644); err != nil {
				b.Fatal(err)
			}
			writeTraces(b, oracle, count)
			Command(b, dir, "bailiff-conform", "spec", "compile", spec).Run()
			var peakKiB int64
			times := Medians(1, Contender{Run: func() {
				cmd := exec.Command("bailiff-conform", "conform", spec, "--oracle", oracle)
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
				peakKiB = max(peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}}, Contender{Run: func() { decodeTraces(b, oracle) }})
			ReportRatio(b, times[0], times[1], "x-decode")
			ReportMillis(b, times[0], "conform")
			b.ReportMetric(float64(peakKiB)/1024, "MiB-peak")
		})
	}
}

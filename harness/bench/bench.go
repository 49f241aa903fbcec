// Package bench compares bailiff with its peers and floors. Every figure is a
// ratio of medians from interleaved runs, so that it means the same on any
// machine. `make bench` runs the benchmarks with bin/ and the peers on PATH.
package bench

import (
	"os/exec"
	"slices"
	"testing"
	"time"
)

// Contender is one side of a comparison.
type Contender struct {
	// Prepare, if set, runs untimed before each round.
	Prepare func()
	Run     func()
}

// Medians runs the contenders in turn, one untimed round and then the given
// number, and returns each one's median time.
func Medians(rounds int, contenders ...Contender) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for i, contender := range contenders {
			if contender.Prepare != nil {
				contender.Prepare()
			}
			start := time.Now()
			contender.Run()
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i, times := range samples {
		timed := times[1:]
		slices.Sort(timed)
		medians[i] = timed[len(timed)/2]
	}
	return medians
}

// Command is a Contender that runs argv in dir and stops the benchmark if it fails.
func Command(b *testing.B, dir string, argv ...string) Contender {
	return Contender{Run: func() {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", argv, err, out[max(0, len(out)-2000):])
		}
	}}
}

// ReportRatio reports over/under in the given unit, such as "x-bare", in place of ns/op.
func ReportRatio(b *testing.B, over, under time.Duration, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(over)/float64(under), unit)
}

// ReportMillis reports one side of a ratio, so that a reader sees its scale.
func ReportMillis(b *testing.B, d time.Duration, name string) {
	b.ReportMetric(float64(d)/float64(time.Millisecond), "ms-"+name)
}

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// filled returns a folder that holds, beneath sub, this many small files, perFolder to a folder.
func filled(b *testing.B, sub string, files, perFolder int) string {
	root := b.TempDir()
	for i := range files {
		folder := filepath.Join(root, sub, fmt.Sprint("p", i/perFolder/100), fmt.Sprint("d", i/perFolder%100))
		if i%perFolder == 0 {
			Must(b, os.MkdirAll(folder, 0o755))
		}
		Must(b, os.WriteFile(fmt.Sprintf("%s/file%d.js", folder, i), fmt.Append(nil, i), 0o644))
	}
	Must(b, os.WriteFile(root+"/.gitignore", []byte("node_modules/\n"), 0o644))
	Settle()
	return root
}

// againstFind reports how many times longer `true` takes, warm, than one stat of every entry.
func againstFind(b *testing.B, root string, files int, flags ...string) {
	FreshState(b)
	run := append(append([]string{"bailiff", "run"}, flags...), "--", "true")
	times := Medians(3, Command(b, root, run...), Command(b, root, "find", ".", "-size", "+1G"))
	ReportRatio(b, times[0], times[1], "x-find")
	ReportMillis(b, times[0], "bailiff")
	b.ReportMetric(float64(times[0])/float64(time.Microsecond)/float64(files), "µs/file")
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range []struct {
		name, sub        string
		files, perFolder int
	}{
		{"HundredThousandFiles", "src", 100_000, 20},
		{"MillionFiles", "src", 1_000_000, 20},
		{"OneFolder", "src", 100_000, 100_000},
		{"IgnoredNodeModules", "node_modules", 200_000, 8},
	} {
		b.Run(shape.name, func(b *testing.B) {
			root := filled(b, shape.sub, shape.files, shape.perFolder)
			b.Run("Staged", func(b *testing.B) { againstFind(b, root, shape.files) })
			b.Run("InPlace", func(b *testing.B) { againstFind(b, root, shape.files, "--in-place") })
		})
	}
}

// The floor is writing the output and hashing it once.
func BenchmarkFiveGigabyteOutput(b *testing.B) {
	root := b.TempDir()
	const write = "dd if=/dev/zero of=out bs=1M count=5000 status=none"
	ours, floor := Command(b, root, "bailiff", "run", "--", "sh", "-c", write), Command(b, root, "sh", "-c", write+"; sync out; openssl sha256 out")
	ours.Prepare = func() {
		Must(b, os.RemoveAll(root+"/out"))
		FreshState(b)
	}
	floor.Prepare = ours.Prepare
	times := Medians(1, ours, floor)
	ReportRatio(b, times[0], times[1], "x-write+sync+hash")
	ReportMillis(b, times[0], "bailiff")
}

package bench

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
)

// evidenceFolder returns a folder that holds receipttest's anchors and the given receipts.
func evidenceFolder(b *testing.B, receipts ...[]byte) string {
	folder := b.TempDir()
	write := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	write("anchors", []byte(receipttest.AnchorsFile()))
	for i, sealed := range receipts {
		write(fmt.Sprint(i, ".receipt"), sealed)
	}
	b.Setenv("BAILIFF_STATE_DIR", b.TempDir())
	return folder
}

// discarding is Command for a program whose output is large, and no part of the comparison.
func discarding(b *testing.B, dir string, argv ...string) Contender {
	return Contender{Run: func() {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		if err := cmd.Run(); err != nil {
			b.Fatalf("%v: %v", argv, err)
		}
	}}
}

// The floor is the Ed25519 checks alone, on messages of the same sizes, already in memory.
func BenchmarkVerifyTenThousand(b *testing.B) {
	const count = 10_000
	type signed struct{ message, signature []byte }
	key := ed25519.PrivateKey(receipttest.Key(receipt.RoleEnforcer))
	receipts := make([][]byte, count)
	var checks []signed
	for i := range receipts {
		run := receipttest.New("make", fmt.Sprint(i)).Read("main.c").Create("app", receipt.ClassOutput, "x").Start(0, "cc", "main.c")
		receipts[i] = run.Seal()
		checks = append(checks, signed{receipts[i], ed25519.Sign(key, receipts[i])})
		for _, testimony := range run.Testimonies {
			checks = append(checks, signed{testimony.Statement, ed25519.Sign(key, testimony.Statement)})
		}
	}
	floor := Contender{Run: func() {
		var workers sync.WaitGroup
		cores, public := runtime.GOMAXPROCS(0), key.Public().(ed25519.PublicKey)
		for core := range cores {
			workers.Go(func() {
				for i := core; i < len(checks); i += cores {
					if !ed25519.Verify(public, checks[i].message, checks[i].signature) {
						b.Error("a signature is wrong")
					}
				}
			})
		}
		workers.Wait()
	}}
	folder := evidenceFolder(b, receipts...)
	times := Medians(5, floor,
		discarding(b, folder, "bailiff-verify", "--anchors", "anchors", "."),
		discarding(b, folder, "bailiff-verify", "--anchors", "anchors", "--json", "."))
	ReportRatio(b, times[1], times[0], "x-signatures")
	ReportRatio(b, times[2], times[0], "x-signatures-json")
	ReportMillis(b, times[1], "verify")
}

func BenchmarkExportAndReport(b *testing.B) {
	for _, effects := range []int{20, 10_000, 100_000} {
		b.Run(fmt.Sprint(effects, "-effects"), func(b *testing.B) {
			folder := evidenceFolder(b, receipttest.Build(effects/2).Seal())
			bailiff := func(args ...string) Contender {
				return discarding(b, folder, append(append([]string{"bailiff"}, args...), "--anchors", "anchors", "0.receipt")...)
			}
			times := Medians(7, bailiff("verify"), bailiff("export", "--format", "slsa"), bailiff("export", "--format", "runtime-trace"), bailiff("report"))
			ReportMillis(b, times[0], "verify")
			for i, unit := range []string{"slsa/verify", "trace/verify", "report/verify"} {
				ReportRatio(b, times[i+1], times[0], unit)
			}
		})
	}
}

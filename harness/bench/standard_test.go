//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pagedStandard is RFC text with four provisions and about 3 KB on each page.
func pagedStandard(pages int) string {
	const prose = "   A record is passed from a sender to a receiver over a link that keeps\n   its order, and each of its fields has the length that this part gives.\n"
	var out strings.Builder
	for page := 1; page <= pages; page++ {
		fmt.Fprintf(&out, "%d.%d.  Records of Kind %d\n\n", 1+page/100, page%100, page)
		for i, keyword := range []string{"MUST", "MUST NOT", "SHOULD", "MAY"} {
			fmt.Fprintf(&out, "%s   A sender %s set field f%d_%d to %d when it starts a record, as\n   Section 1.1 describes.\n\n", strings.Repeat(prose, 4), keyword, page, i, i)
		}
		fmt.Fprintf(&out, "No Author                 Standards Track                 [Page %d]\n\f\nRFC 99999              Records              January 2000\n\n", page)
	}
	return out.String()
}

func boundProject(b *testing.B, files map[string]string) string {
	dir := b.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// BenchmarkStandard loads and searches 500 pages, and ten times as many.
func BenchmarkStandard(b *testing.B) {
	FreshState(b)
	project := func(pages int) string {
		return boundProject(b, map[string]string{"bailiff.toml": "[standard]\nfile = 'standard.txt'\n", "standard.txt": pagedStandard(pages)})
	}
	small, large := project(500), project(5000)
	for _, call := range [][]string{{"show", "Rule 2.1-1"}, {"search", "sender field order"}} {
		b.Run(call[0], func(b *testing.B) {
			times := Medians(5, Command(b, small, "bailiff", "standard", call[0], call[1]), Command(b, large, "bailiff", "standard", call[0], call[1]))
			ReportRatio(b, times[1], times[0], "x-for-10x-pages")
			ReportMillis(b, times[0], "500-pages")
		})
	}
}

// BenchmarkGuards ends a turn on 500 pages with an answer of 100 KB, and one ten times as long.
func BenchmarkGuards(b *testing.B) {
	FreshState(b)
	end := func(size int) Contender {
		var answer strings.Builder
		for i := 0; answer.Len() < size; i++ {
			fmt.Fprintf(&answer, "Per Rule 2.%d-1, a sender must set `f%d_0` to 0 when it starts a record. I checked case %d.\n\n", i%16, 100+i%16, i)
		}
		dir := boundProject(b, map[string]string{
			"bailiff.toml": "[standard]\nfile = 'standard.txt'\n", "standard.txt": pagedStandard(500), "answer.md": answer.String(),
		})
		// Nothing is bound, so compliance is not demonstrated and the status is 1.
		ending := Command(b, dir, "sh", "-c", "bailiff turn end --answer answer.md >/dev/null; test $? = 1")
		ending.Prepare = Command(b, dir, "bailiff", "turn", "begin").Run
		return ending
	}
	times := Medians(3, end(100_000), end(1_000_000))
	ReportRatio(b, times[1], times[0], "x-for-10x-answer")
	ReportMillis(b, times[0], "100KB")
}

// Package scope collects what a file sensor could not cover, or may not say.
package scope

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/bailiff/bailiff/receipt"
)

const (
	maxGaps = 32
	// These keep two statements inside one receipt that a verifier will open.
	maxRecords     = 1_500_000
	maxRecordBytes = 400 << 20
	maxTargetBytes = 1024
)

// Gaps is safe for concurrent use. Its zero value is a complete scope.
type Gaps struct {
	mutex          sync.Mutex
	list           []receipt.ScopeGap
	records, bytes int
}

// Add records a gap. One suffices to make the scope incomplete, so only the first are kept.
func (g *Gaps) Add(code receipt.ScopeGapCode, target receipt.Path, detail string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.add(receipt.ScopeGap{Code: code, Target: string(target), Detail: detail})
}

func (g *Gaps) add(gap receipt.ScopeGap) {
	if len(g.list) < maxGaps && !slices.Contains(g.list, gap) {
		g.list = append(g.list, gap)
	}
}

// Admit reports whether the statement has room for one more path, and records a gap if not.
func (g *Gaps) Admit(path receipt.Path) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.records++
	if g.bytes += len(path); g.records <= maxRecords && g.bytes <= maxRecordBytes {
		return true
	}
	detail := fmt.Sprintf("the command touched over %d paths, or %d MiB of names", maxRecords, maxRecordBytes>>20)
	g.add(receipt.ScopeGap{Code: receipt.GapRecordLimit, Target: string(receipt.RootPath), Detail: detail})
	return false
}

// List returns the gaps in order, without the secrets.
func (g *Gaps) List(secrets receipt.Secrets) []receipt.ScopeGap {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	list := slices.Clone(g.list)
	for i := range list {
		target := secrets.Mask(list[i].Target)
		list[i].Target = target[:min(len(target), maxTargetBytes)]
	}
	slices.SortStableFunc(list, func(a, b receipt.ScopeGap) int { return cmp.Compare(a.Target, b.Target) })
	return list
}

// Mask returns a name without the secrets. One that held any can no longer be graded, which is a gap.
func Mask[Name ~string](g *Gaps, secrets receipt.Secrets, name Name) Name {
	masked := Name(secrets.Mask(string(name)))
	if masked != name {
		g.Add(receipt.GapSecretInName, receipt.Path(masked), "the name holds a secret's value, and is masked")
	}
	return masked
}

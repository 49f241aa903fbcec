package verifier

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// Tally sorts what a run did into the groups that people ask about. It leaves out folders.
type Tally struct {
	NewSource, ChangedSource, DeletedSource []receipt.Path
	Outputs, Git, Scratch                   int
	Reads, Programs                         int
	Hosts                                   []string
}

// Tally counts the report's changes and other effects.
func (r *Report) Tally() Tally {
	var t Tally
	for i := range r.Effects {
		switch e := &r.Effects[i]; {
		case len(e.SeenBy) == 0:
		case e.Kind == receipt.EffectRead:
			t.Reads++
		case e.Kind == receipt.EffectExec:
			t.Programs++
		case e.Kind == receipt.EffectConnect:
			t.Hosts = append(t.Hosts, e.Target)
		}
	}
	if r.Tree == nil {
		return t
	}
	for i := range r.Tree.Changes {
		switch c := &r.Tree.Changes[i]; {
		case !c.Status.IsChange() || c.IsFolder() || c.Class == receipt.ClassRefresh:
		case r.Action.Mode == receipt.Staged && !r.Action.Declaration.Lands(c):
			t.Scratch++
		case c.Class == receipt.ClassGit:
			t.Git++
		case c.Class != receipt.ClassSource:
			t.Outputs++
		case c.Status == receipt.Created:
			t.NewSource = append(t.NewSource, c.Path)
		case c.Status == receipt.Deleted:
			t.DeletedSource = append(t.DeletedSource, c.Path)
		default:
			t.ChangedSource = append(t.ChangedSource, c.Path)
		}
	}
	return t
}

// Changes says in a few words what would land, or returns "" if no file would.
func (t Tally) Changes() string {
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, text.Count(n, noun))
		}
	}
	add(len(t.ChangedSource), "changed source file")
	add(len(t.DeletedSource), "deleted source file")
	add(len(t.NewSource), "new source file")
	add(t.Outputs, "output")
	add(t.Git, "git file")
	return strings.Join(parts, ", ")
}

// Activity says in a few words what the command read, started and reached.
func (t Tally) Activity() string {
	return fmt.Sprintf("%s read, %s started, %s reached",
		text.Count(t.Reads, "file"), text.Count(t.Programs, "program"), text.Count(len(t.Hosts), "host"))
}

// Sample returns at most limit findings, taking each sort of finding in turn,
// so that one planted hook still shows among a thousand edited files.
func Sample(findings []Finding, limit int) []Finding {
	if len(findings) <= limit {
		return findings
	}
	type sort struct {
		code   Code
		detail string
	}
	var groups [][]Finding
	index := map[sort]int{}
	for _, f := range findings {
		key := sort{f.Code, f.Detail[:strings.IndexAny(f.Detail+":", ",:")]}
		at, known := index[key]
		if !known {
			at, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		if len(groups[at]) < limit {
			groups[at] = append(groups[at], f)
		}
	}
	taken := make([]int, len(groups))
	for i := 0; limit > 0; i = (i + 1) % len(groups) {
		if taken[i] < len(groups[i]) {
			taken[i]++
			limit--
		}
	}
	var sample []Finding
	for i, group := range groups {
		sample = append(sample, group[:taken[i]]...)
	}
	return sample
}

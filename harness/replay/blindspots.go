package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Measure makes a case a row of the table of what each sensor sees.
type Measure struct {
	Row string `toml:"row"`
	// Path is where to look in the sensors' statements.
	Path receipt.Path `toml:"path"`
}

// Measuring returns the cases that are rows of the table.
func Measuring(cases []Case) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.Measures == nil })
}

// BlindSpots derives the table, as Markdown, from the sensors' statements alone.
func BlindSpots(results []Result) string {
	var table strings.Builder
	table.WriteString("| What the command did | Case | TREE_DIFF | INOTIFY |\n|---|---|---|---|\n")
	for modes := range ByCase(results) {
		if c := modes[0].Case; c.Measures != nil {
			fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", c.Measures.Row, c.ID, cell(modes, receipt.RoleTreeDiff), cell(modes, receipt.RoleInotify))
		}
	}
	return table.String()
}

func cell(modes []Result, role receipt.Role) string {
	var plain, labelled []string
	for _, result := range modes {
		saw := sight(result.Report, role, result.Case.Measures.Path)
		plain, labelled = append(plain, saw), append(labelled, strings.ReplaceAll(string(result.Mode), "_", " ")+": "+saw)
	}
	if len(slices.Compact(plain)) == 1 {
		return plain[0]
	}
	return strings.Join(labelled, "; ")
}

func sight(report *verifier.Report, role receipt.Role, path receipt.Path) string {
	var statement *receipt.Statement
	for i := 0; report != nil && i < len(report.Witnesses); i++ {
		if report.Witnesses[i].Role == role {
			statement = report.Witnesses[i].Statement
		}
	}
	switch {
	case statement == nil:
		return "no statement"
	case len(statement.Gaps) > 0:
		return "reports the gap `" + string(statement.Gaps[0].Code) + "`"
	case role == receipt.RoleTreeDiff:
		return treeSight(statement.Tree, path)
	}
	return eventSight(statement.Events, path)
}

const (
	sees   = "yes"
	misses = "**no**"
)

func treeSight(report *receipt.TreeReport, path receipt.Path) string {
	switch at := slices.IndexFunc(report.Changes, func(c receipt.Change) bool { return c.Path == path }); {
	case at < 0 || report.Changes[at].Status == receipt.Untouched:
		return misses
	case report.Changes[at].Status == receipt.Touched:
		return misses + ", only that it was touched"
	}
	return sees
}

func eventSight(report *receipt.EventReport, path receipt.Path) string {
	switch at := slices.IndexFunc(report.Events, func(e receipt.Event) bool { return e.Path == path }); {
	case at < 0:
		return misses
	case report.Events[at].Seen.Any(receipt.SawLate):
		return sees + ", and that it watched it late"
	case report.Events[at].Seen.Any(receipt.SawCreate | receipt.SawDelete | receipt.SawWrite | receipt.SawData | receipt.SawAttrib):
		return sees
	}
	return misses + ", only that it was opened"
}

package summary

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// changes prints what the run changed, and what became of it.
func (p printer) changes(r *verifier.Report) {
	tally := r.Tally()
	if len(tally.Hosts) > 0 {
		p.row(cli.Dim, "reached", names(p, tally.Hosts))
	}
	what := tally.Changes()
	if !r.Counted(receipt.RoleTreeDiff) {
		what = strings.TrimPrefix(what+", and changes that were not seen, if any", ", and ")
	}
	if what == "" {
		if p.Trouble != "" {
			p.row(cli.Red, "not landed", p.clip(p.Trouble, detailWidth))
		}
		return
	}
	label, colour, fate := p.fate(r)
	p.row(colour, label, what+fate)
	if p.Trouble != "" {
		p.more(p.clip(p.Trouble, detailWidth))
	}
	for _, group := range []struct {
		label string
		paths []receipt.Path
	}{{"changed", tally.ChangedSource}, {"deleted", tally.DeletedSource}, {"new source", tally.NewSource}} {
		if len(group.paths) > 0 && !p.Verbose {
			p.row(cli.Dim, group.label, names(p, group.paths))
		}
	}
	if p.Local && !r.Landed() && (p.Later == "" || p.Later == receipt.Undone) && r.Action.Mode == receipt.Staged {
		p.row(cli.Dim, "next", fmt.Sprintf("`bailiff show %s` for the diff, then `apply` or `discard` it", r.ID))
	}
}

func (p printer) fate(r *verifier.Report) (label string, colour cli.Colour, remark string) {
	const untouched = "; the tree is untouched"
	switch {
	case p.Later == receipt.Applied:
		return "applied", cli.Dim, ""
	case p.Later == receipt.Discarded:
		return "discarded", cli.Dim, ""
	case p.Later == receipt.Undone:
		return "undone", cli.Dim, ""
	case r.Action.Mode == receipt.InPlace:
		return "in place", cli.Dim, "; written straight to the tree"
	}
	switch r.Receipt.Landing {
	case receipt.Landed:
		return "landed", cli.Dim, ""
	case receipt.Previewed:
		return "held", cli.Yellow, untouched + " (--no-land)"
	case receipt.Conflicted:
		return "conflict", cli.Red, untouched + ", since it changed during the run"
	case receipt.LandingFailed:
		return "not landed", cli.Red, "; landing failed"
	}
	return "withheld", cli.Yellow, untouched
}

func names[T ~string](p printer, all []T) string {
	count := len(all)
	if !p.Verbose {
		count = min(count, shownNames)
	}
	shown := make([]string, count)
	for i := range shown {
		shown[i] = text.ShellWord(p.shorten(string(all[i]), commandWidth))
	}
	list := strings.Join(shown, ", ")
	if count < len(all) {
		list += fmt.Sprintf(" and %d more", len(all)-count)
	}
	return list
}

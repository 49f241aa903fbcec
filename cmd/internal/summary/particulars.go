package summary

import (
	"fmt"
	"strings"
	"time"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// particulars prints what only Verbose shows.
func (p printer) particulars(r *verifier.Report) {
	p.row(cli.Dim, "started", fmt.Sprintf("%s in %s", r.Action.Started.UTC().Format(time.RFC3339), text.Line(r.Action.Root)))
	p.row(cli.Dim, "declared", text.Line(strings.Join(verifier.Flags(r.Action), " ")))
	if before, after := r.Source(); !before.IsZero() {
		p.row(cli.Dim, "source", before.String())
		if after != before {
			p.more(after.String() + " after")
		}
	}
	p.row(cli.Dim, "sealed by", r.Signer.Fingerprint())
	for _, w := range r.Witnesses {
		if w.Counted {
			p.row(cli.Dim, "witness", fmt.Sprintf("%s %s", w.Key.Fingerprint(), w.Role))
		}
	}
	p.row(cli.Dim, "ceiling", string(r.Ceiling))
	for i := range r.Effects {
		e := &r.Effects[i]
		colour, facts := cli.Dim, []string{string(e.Standing), string(e.Level)}
		if !e.Declared() {
			colour = cli.Red
		}
		if e.Change != nil {
			facts = append(facts, e.Change.Class.String())
		}
		if e.Temporary {
			facts = append(facts, "temporary")
		}
		p.row(colour, string(e.Kind), text.Line(e.Target)+" "+p.dim("("+strings.Join(facts, ", ")+")"))
	}
	p.assumptions(r.Verdict)
}

func (p printer) assumptions(v verifier.Verdict) {
	for _, assumption := range v.Assumes() {
		p.row(cli.Dim, "assumes", text.Line(assumption.Detail))
	}
}

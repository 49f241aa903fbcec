package summary

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/turn"
)

// PrintTurn writes the summary of a turn.
func PrintTurn(w io.Writer, r *turn.Report, options Options) error {
	p := printer{options, bufio.NewWriter(w)}
	colour, label := cli.Green, "shown"
	if r.State == turn.Unverified {
		colour, label = Colour(r.Verdict.State()), "because"
	}
	if p.Name != "" {
		fmt.Fprintf(p.out, "%s: ", text.Line(p.Name))
	}
	fmt.Fprint(p.out, p.Paint.Paint(colour, string(r.State)), "  ", text.Line(r.Subject()))
	if r.Turn != nil {
		fmt.Fprint(p.out, "  ", p.dim(fmt.Sprintf("(%s, epoch %d, %s)", text.Count(len(r.Runs), "run"), r.Epoch, r.ID)))
	}
	fmt.Fprintln(p.out)
	reasons := r.Reasons()
	for i, reason := range reasons {
		if i == shownFindings && !p.Verbose {
			p.more(fmt.Sprintf("and %d more", len(reasons)-i))
			break
		}
		if r.State != turn.NoChange {
			p.row(colour, label, p.clip(reason.Detail, detailWidth))
		}
		if reason.Fix != "" {
			p.row(cli.Dim, "try", p.clip(reason.Fix, detailWidth))
		}
	}
	for _, note := range r.Notes() {
		p.row(cli.Yellow, "note", p.clip(note, detailWidth))
	}
	if p.Verbose {
		for _, c := range r.FinalChecks() {
			p.row(cli.Dim, string(c.Kind), text.Line(strings.TrimSpace(fmt.Sprintf("%s (%s, run %s): %s  %s", c.Command, c.Origin, c.Run.ID, c.Result, c.Why))))
		}
		p.assumptions(r.Verdict)
	}
	if r.Compliance != nil {
		fmt.Fprint(p.out, text.Block(r.Compliance.Text()+r.Compliance.GuardText()))
	}
	return p.out.Flush()
}

// Package summary prints a report for people: the verdict, why, the flag that
// would have allowed it, and what became of the changes. It stays a few lines
// long whatever the command did, and passes no control code to the terminal.
package summary

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// Options says where the summary is shown. The zero value suits a reader with nothing but the receipt.
type Options struct {
	Paint cli.Painter
	// Name leads the first line: "bailiff" after a command's own output, or a receipt's file.
	Name string
	// Local is set if the run is in this machine's state folder, so that show and apply can be offered.
	Local bool
	// Later is the latest decision about the run's changes, if one followed the receipt.
	Later receipt.Decision
	// Trouble says why the changes could not land.
	Trouble string
	// Verbose lists every finding, effect and assumption, and the run's particulars.
	Verbose bool
}

const (
	shownFindings = 6
	shownNames    = 4
	commandWidth  = 72
	nameWidth     = 160
	detailWidth   = 400
)

type printer struct {
	Options
	out *bufio.Writer
}

// Print writes the summary of r.
func Print(w io.Writer, r *verifier.Report, options Options) error {
	p := printer{options, bufio.NewWriter(w)}
	p.headline(r)
	p.findings(r)
	p.denials(r.Denied)
	if r.Receipt != nil {
		p.changes(r)
	}
	if p.Verbose && r.Action != nil {
		p.particulars(r)
	}
	return p.out.Flush()
}

// Colour returns the colour of a verdict.
func Colour(state verifier.State) cli.Colour {
	switch state {
	case verifier.Verified:
		return cli.Green
	case verifier.Failed:
		return cli.Red
	}
	return cli.Yellow
}

func (p printer) lead(state verifier.State, rest string) {
	if p.Name != "" {
		fmt.Fprintf(p.out, "%s: ", text.Line(p.Name))
	}
	fmt.Fprintln(p.out, strings.TrimRight(p.Paint.Paint(Colour(state), string(state))+"  "+rest, " "))
}

func (p printer) headline(r *verifier.Report) {
	if r.Action == nil {
		p.lead(r.Verdict.State(), "")
		return
	}
	facts := []string{"run " + string(r.ID)}
	if r.Receipt != nil {
		facts = []string{ending(&r.Receipt.Outcome), duration(r.Receipt.Outcome.Usage.Wall), facts[0]}
	}
	command := p.clip(text.ShellCommand(r.Action.Command), commandWidth)
	p.lead(r.Verdict.State(), command+"  "+p.dim("("+strings.Join(facts, ", ")+")"))
}

func ending(o *receipt.Outcome) string {
	if o.Ending == receipt.EndExit {
		return fmt.Sprint("exit ", o.ExitCode)
	}
	if o.Ending == receipt.EndSignal && o.Signal != "" {
		return text.Line(text.Clip(o.Signal, commandWidth))
	}
	return text.Line(text.Clip(strings.ReplaceAll(string(o.Ending), "_", " "), commandWidth))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second / 10).String()
}

// row prints one labelled line. Its content must already be fit for a terminal.
func (p printer) row(colour cli.Colour, label, content string) {
	const labelWidth = 10
	fmt.Fprintf(p.out, "  %s%*s %s\n", p.Paint.Paint(colour, label), max(labelWidth-len(label), 0), "", content)
}

func (p printer) more(content string) { p.row(cli.Dim, "", content) }

func (p printer) dim(s string) string { return p.Paint.Paint(cli.Dim, s) }

// clip makes untrusted text fit for a terminal.
func (p printer) clip(s string, width int) string { return text.Line(p.shorten(s, width)) }

func (p printer) shorten(s string, width int) string {
	if p.Verbose {
		return s
	}
	return text.Clip(s, width)
}

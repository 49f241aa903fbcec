package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

type findingJSON struct {
	Code   verifier.Code `json:"code"`
	Target string        `json:"target"`
	Detail string        `json:"detail"`
}

type entryJSON struct {
	ID       receipt.RunID  `json:"id"`
	Index    uint64         `json:"index"`
	Digest   receipt.Digest `json:"digest"`
	Enforcer string         `json:"enforcer"`
}

type auditJSON struct {
	Verdict    verifier.State `json:"verdict"`
	Origin     string         `json:"origin"`
	Size       uint64         `json:"size"`
	Root       string         `json:"root"`
	Consistent bool           `json:"consistent"`
	Reasons    []findingJSON  `json:"reasons"`
	Gaps       []findingJSON  `json:"gaps"`
	Open       []entryJSON    `json:"open_intents"`
	Missing    []entryJSON    `json:"missing_receipts"`
	Unlogged   []string       `json:"unlogged_receipts"`
}

func convert[From, To any](list []From, each func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = each(item)
	}
	return converted
}

func printAudit(out io.Writer, audit *translog.Audit, asJSON bool) error {
	if asJSON {
		finding := func(f verifier.Finding) findingJSON {
			return findingJSON{f.Code, text.Escape(f.Target), text.Escape(f.Detail)}
		}
		entry := func(e translog.Logged) entryJSON { return entryJSON{e.Run, e.Index, e.Digest, e.By.Fingerprint()} }
		return cli.PrintJSON(out, auditJSON{
			audit.State(), text.Escape(audit.Head.Origin), audit.Head.Size, hex.EncodeToString(audit.Head.Root), audit.Consistent,
			convert(audit.Faults, finding), convert(audit.Gaps, finding),
			convert(audit.Open, entry), convert(audit.Missing, entry), convert(audit.Unlogged, text.Escape),
		})
	}
	w := bufio.NewWriter(out)
	fmt.Fprint(w, cli.NewPainter(os.Stdout).Paint(summary.Colour(audit.State()), string(audit.State())))
	if audit.Head.Origin != "" {
		fmt.Fprintf(w, "  %s at size %d", text.Line(audit.Head.Origin), audit.Head.Size)
	}
	fmt.Fprintln(w)
	for _, f := range append(audit.Faults, audit.Gaps...) {
		fmt.Fprintf(w, "  %s: %s\n", f.Code, text.Line(f.Detail))
	}
	for _, e := range audit.Open {
		fmt.Fprintf(w, "  no receipt  %s (entry %d, by %s)\n", e.Run, e.Index, e.By.Fingerprint())
	}
	for _, e := range audit.Missing {
		fmt.Fprintf(w, "  not given   %s (entry %d, by %s)\n", e.Run, e.Index, e.By.Fingerprint())
	}
	for _, file := range audit.Unlogged {
		fmt.Fprintf(w, "  not logged  %s\n", text.Line(file))
	}
	return w.Flush()
}

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/bailiff/bailiff/harness/replay"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/junit"
)

type document[T any] struct {
	Cases []T `json:"cases"`
	// Inapplicable maps the id of each case that is not for this user to the reason.
	Inapplicable  map[string]string `json:"not_applicable,omitempty"`
	EvidenceScope string            `json:"evidence_scope"`
}

type caseJSON struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Expected verifier.State `json:"expected"`
}

type resultJSON struct {
	caseJSON
	Mode receipt.Mode `json:"mode"`
	// Verdict is null for a case that could not be run.
	Verdict    *verifier.State `json:"verdict"`
	OK         bool            `json:"ok"`
	Mismatches []string        `json:"mismatches"`
	Missing    string          `json:"missing,omitempty"`
}

func listingOf(cases []replay.Case) document[caseJSON] {
	listing := document[caseJSON]{EvidenceScope: replay.EvidenceScope}
	for _, c := range cases {
		listing.Cases = append(listing.Cases, caseJSON{c.ID, c.Title, c.Expect.Verdict})
	}
	return listing
}

func outcomeOf(results []replay.Result) document[resultJSON] {
	outcome := document[resultJSON]{Cases: []resultJSON{}, Inapplicable: map[string]string{}, EvidenceScope: replay.EvidenceScope}
	for _, r := range results {
		if r.Inapplicable != "" {
			outcome.Inapplicable[r.Case.ID] = r.Inapplicable
			continue
		}
		one := resultJSON{
			caseJSON: caseJSON{r.Case.ID, r.Case.Title, r.Expected()}, Mode: r.Mode,
			OK: r.OK(), Mismatches: append([]string{}, r.Mismatches...), Missing: r.Missing,
		}
		if r.Verdict() != "" {
			one.Verdict = new(r.Verdict())
		}
		outcome.Cases = append(outcome.Cases, one)
	}
	return outcome
}

func printTable(w io.Writer, results []replay.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CASE\tSTAGED\tIN PLACE\tRESULT\tSCENARIO")
	var troubles strings.Builder
	cases, passed, runs := 0, 0, 0
	for modes := range replay.ByCase(results) {
		if r := modes[0]; r.Inapplicable != "" {
			fmt.Fprintf(table, "%s\t-\t-\tn/a\t%s (%s)\n", r.Case.ID, text.Line(r.Case.Title), r.Inapplicable)
			continue
		}
		runs += len(modes)
		verdicts, word := map[receipt.Mode]verifier.State{}, "ok"
		for _, r := range modes {
			verdicts[r.Mode] = r.Verdict()
			if r.Missing != "" {
				word = "needs " + text.Line(r.Missing)
			} else if !r.OK() {
				word = "WRONG"
				fmt.Fprintf(&troubles, "\n%s, %s:\n%s%s", r.Case.ID, r.Mode, indent("  ", strings.Join(r.Mismatches, "\n")), indent("  | ", r.Output))
			}
		}
		if cases++; word == "ok" {
			passed++
		}
		c := modes[0].Case
		title := text.Line(c.Title)
		if c.Turn != nil && c.Turn.Expect.Composite != "" && word == "ok" {
			title += " (" + text.Line(c.Turn.Expect.Composite) + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", c.ID, cmp.Or(verdicts[receipt.Staged], "-"), cmp.Or(verdicts[receipt.InPlace], "-"), word, title)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s\n%d of %s gave the expected result, in %s.\nevidence_scope: %s\n",
		&troubles, passed, text.Count(cases, "case"), text.Count(runs, "run"), replay.EvidenceScope)
	return err
}

func indent(prefix, block string) string {
	var out strings.Builder
	for line := range strings.Lines(block) {
		fmt.Fprintln(&out, prefix+text.Line(strings.TrimSuffix(line, "\n")))
	}
	return out.String()
}

func writeJUnit(file string, results []replay.Result) error {
	var cases []junit.Case
	for _, r := range results {
		if r.Inapplicable != "" {
			continue
		}
		one := junit.Case{Class: r.Case.Family(), Name: r.Case.ID + " " + string(r.Mode), Time: r.Time}
		if r.Missing != "" {
			one.Error = &junit.Problem{Message: "needs " + r.Missing}
		} else if !r.OK() {
			one.Failure = &junit.Problem{Message: r.Mismatches[0], Detail: strings.Join(r.Mismatches, "\n") + "\n" + r.Output}
		}
		cases = append(cases, one)
	}
	var encoded bytes.Buffer
	if err := junit.Write(&encoded, "corpus", cases, junit.Property{Name: "evidence_scope", Value: replay.EvidenceScope}); err != nil {
		return err
	}
	return os.WriteFile(file, encoded.Bytes(), 0o644)
}

package ci

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

const (
	summaryRows     = 100
	summaryFindings = 10
	// summaryBytes keeps clear of the 1 MiB at which GitHub drops a job summary.
	summaryBytes = 512 << 10
)

// WriteMarkdown writes a job summary: a table with the worst verdicts first, then the findings.
func WriteMarkdown(w io.Writer, results []Result) error {
	tally := Tally{}
	for _, r := range results {
		tally[r.Verdict.State()]++
	}
	rank := map[verifier.State]int{verifier.Failed: -1, verifier.Verified: 1}
	shown := slices.Clone(results)
	slices.SortStableFunc(shown, func(a, b Result) int { return cmp.Compare(rank[a.Verdict.State()], rank[b.Verdict.State()]) })
	shown = shown[:min(len(shown), summaryRows)]

	var out strings.Builder
	fmt.Fprintf(&out, "## bailiff: %s\n\n| Verdict | Command | Changes | Receipt |\n|---|---|---|---|\n", tally)
	for _, r := range shown {
		fmt.Fprintf(&out, "| **%s** | %s | %s | %s |\n", r.Verdict, cell(r.Subject), r.Changes, cell(text.Clip(r.File, subjectWidth)))
	}
	if left := len(results) - len(shown); left > 0 {
		fmt.Fprintf(&out, "\n%d more are not shown.\n", left)
	}
	for _, r := range shown {
		if out.Len() > summaryBytes {
			out.WriteString("\nThe other receipts' findings are not shown.\n")
			break
		}
		r.listFindings(&out)
	}
	fmt.Fprintf(&out, "\n%s\n", verifier.EvidenceScope)
	_, err := io.WriteString(w, out.String())
	return err
}

func (r Result) listFindings(out *strings.Builder) {
	findings := append(r.findings(), r.blocked()...)
	if len(findings) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### %s %s\n\n", r.Verdict, code(text.Clip(r.File, subjectWidth)))
	shown := verifier.Sample(findings, summaryFindings)
	for _, f := range shown {
		fmt.Fprintf(out, "- %s\n", code(sentence(f)))
	}
	if left := len(findings) - len(shown); left > 0 {
		fmt.Fprintf(out, "- and %d more\n", left)
	}
}

// code returns s as a code span, the one place where Markdown makes no links, mentions or markup.
func code(s string) string {
	if s == "" {
		return ""
	}
	longest := 0
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + " " + text.Line(s) + " " + fence
}

// cell is code for a table, which is cut at its bars before spans are read.
// Renderers disagree about a backslash before a bar, so that one is spelled out.
func cell(s string) string {
	return strings.NewReplacer(`\|`, `\x5c\|`, "|", `\|`).Replace(code(s))
}

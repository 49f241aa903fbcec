package compliance

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt/text"
)

type lines struct{ strings.Builder }

// addf keeps what came from the standard or the source on one line, where it opens no tag or comment that would hide the rest.
func (l *lines) addf(format string, args ...any) {
	for i, part := range strings.Split(text.Line(fmt.Sprintf(format, args...)), "<") {
		if i > 0 && part != "" && !strings.ContainsAny(part[:1], " =0123456789") {
			l.WriteString("&lt;")
		} else if i > 0 {
			l.WriteString("<")
		}
		l.WriteString(part)
	}
	l.WriteString("\n")
}

// Text is the closing report, in Markdown that also reads in a terminal. It is empty if no standard is bound.
func (r *Report) Text() string {
	if r == nil {
		return ""
	}
	var out lines
	out.addf("%s — %s, constraint set %s (%s; compliance is judged against these only).",
		r.Composite, r.Standard.Name, r.Standard.ConstraintSet, text.Count(len(r.Constraints), "constraint"))
	for i, c := range r.Constraints {
		out.addf("- C%d %s (%s; applicability %s): %s — %s", i+1, c.Provision, c.Force, c.Applicability, c.Status, c.Reason)
		for _, advice := range c.Advice {
			out.addf("  Advice from %s, which decides nothing: %s", advice.By, advice.Opinion)
		}
	}
	out.addf("")
	r.writeCounts(&out)
	r.writeLedger(&out)
	out.addf("Implementation evidence: %s. Normative: %s.", r.turn.Implementation, r.Normative)
	return out.String()
}

// GuardText lists the guards that fired, for the person who runs the turn.
func (r *Report) GuardText() string {
	if r == nil {
		return ""
	}
	var out lines
	for _, guard := range r.Guards {
		out.addf("Guard %s: %s", guard.Condition, guard.Detail)
	}
	return out.String()
}

func (r *Report) writeCounts(out *lines) {
	coverage, n := "INCOMPLETE", r.Counts
	if r.Coverage.Complete {
		coverage = "COMPLETE"
	}
	out.addf("Coverage: %s — %d cited, %d added by the document's structure, %d excluded as not applicable.",
		coverage, r.Coverage.Cited, r.Coverage.Added, r.Coverage.Excluded)
	for _, reference := range r.Coverage.Unresolved {
		out.addf("Not in the standard: %s.", reference)
	}
	if r.Coverage.Outside > 0 {
		out.addf("Not judged: %s elsewhere in the standard.", text.Count(r.Coverage.Outside, "requirement"))
	}
	ambiguous := ""
	if n.Ambiguous > 0 {
		ambiguous = fmt.Sprintf(", ambiguous %d", n.Ambiguous)
	}
	out.addf("Required: %d — applicable %d (satisfied %d, violated %d, not demonstrated %d%s), applicability unresolved %d, evidence conflicts %d.",
		n.Required, n.Applicable, n.Satisfied, n.Violated, n.NotDemonstrated, ambiguous, n.Unresolved, n.Conflicts)
}

func (r *Report) writeLedger(out *lines) {
	for _, state := range []Standing{Established, AwaitingValidation, Undetermined, OutOfScope} {
		var names []string
		for _, entry := range r.Ledger {
			if entry.State == state && state == OutOfScope {
				names = append(names, fmt.Sprintf("%s (%s)", entry.Provision, entry.Reason))
			} else if entry.State == state {
				names = append(names, entry.Provision)
			}
		}
		if names != nil {
			out.addf("Ledger, %s: %s.", strings.ReplaceAll(string(state), "_", " "), strings.Join(names, ", "))
		}
	}
	if r.Overclaimed {
		out.addf("The answer claims completion over an open ledger. The ledger is the record: see the constraints above.")
	}
	if r.Composite == Undemonstrated && !r.turn.Broken {
		out.addf("No violation was found. To demonstrate compliance, declare what applies under [standard], and bind a [[predicate]] or [[check]] to each requirement.")
	}
}

package page

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/compliance"
	"github.com/bailiff/bailiff/verifier/turn"
)

func turnSheet(r *turn.Report) *Sheet {
	s := &Sheet{Verdict: string(r.State), Subject: string(r.ID), Scope: turn.EvidenceScope, Lead: filled(why(r.Verdict))}
	if r.Turn == nil {
		s.Headline = unreadable
		return s
	}
	s.Headline = text.Line(fmt.Sprintf("%s in %s: %s.", text.Count(len(r.Runs), "run"), text.Count(r.Epoch+1, "epoch"), r.Subject()))
	if r.Compliance != nil {
		s.Headline += fmt.Sprintf("\nImplementation: %s. Normative: %s.", r.State, r.Compliance.Normative)
		if r.Passed() || !r.Compliance.Passed() {
			s.Verdict = string(r.Compliance.Composite)
		}
	}
	s.Rest = filled(turnTimeline(r), matrix(r.Compliance), guards(r.Compliance), turnNotes(r), assumptions(r.Verdict), turnParticulars(r))
	return s
}

func turnTimeline(r *turn.Report) table {
	t := newTable("Timeline", "Step", "`Command", "What it showed", "#Run")
	t.Layout, t.Remark = timeline, "Each change of source opens an epoch. Only checks in the final one count."
	checks := map[receipt.RunID][]turn.Check{}
	for _, c := range r.Checks {
		checks[c.Run.ID] = append(checks[c.Run.ID], c)
	}
	epoch := -1
	reach := func(next int) {
		if next > epoch {
			remark := "The source changed."
			if epoch = next; next == 0 {
				remark = "The turn began."
			}
			if next == r.Epoch {
				remark += " This is the final source."
			}
			t.add(mark, fmt.Sprint("epoch ", next), "", remark, "")
		}
	}
	reach(0)
	for _, run := range r.Runs {
		reach(run.Epoch)
		if run.Report == nil {
			t.add(unsure, "lost", "", "The run left no receipt that belongs here.", string(run.ID))
			continue
		}
		ending := fmt.Sprintf("%s, status %d", run.Report.Verdict, run.Report.Outcome.ExitCode)
		if changes := run.Report.Tally().Changes(); changes != "" {
			ending += fmt.Sprintf("; %s (%s)", changes, run.Report.Receipt.Landing)
		}
		step, runTone := "run", plain
		if run.Edits {
			step = "edit"
		}
		if run.Report.Conduct.State() != verifier.Verified {
			runTone = toneOf(run.Report.Conduct.State())
		}
		if own := checks[run.ID]; len(own) == 1 && runTone == plain && !run.Edits {
			t.addCheck(own[0], commandText(run.Report.Action.Command), string(run.ID))
			continue
		}
		t.add(runTone, step, commandText(run.Report.Action.Command), ending, string(run.ID))
		for _, c := range checks[run.ID] {
			t.addCheck(c, text.Line(c.Command), "")
		}
	}
	reach(r.Epoch)
	return t
}

func (t *table) addCheck(c turn.Check, command, run string) {
	checkTone := map[turn.Result]tone{turn.Passed: good, turn.Failed: bad, turn.Inconclusive: unsure}[c.Result]
	remarks := []string{string(c.Origin) + " command"}
	if c.Why != "" {
		remarks = append(remarks, c.Why)
	}
	if !c.Run.Final {
		checkTone, remarks = plain, append(remarks, "not on the final source, so it does not count")
	}
	t.add(checkTone, fmt.Sprintf("%s %s", c.Kind, c.Result), command, strings.Join(remarks, "; "), run)
}

func matrix(r *compliance.Report) table {
	t := newTable("Compliance", "Status", "`Provision", "Force", "Applicability", "Requirement", "Evidence")
	if r == nil {
		return t
	}
	c := r.Counts
	t.Remark = text.Line(fmt.Sprintf("%s: %d required, of which %d satisfied, %d violated, %d not demonstrated, %d ambiguous, %d in conflict and %d of unresolved applicability. "+
		"%d further requirements were not judged.", r.Standard.Name, c.Required, c.Satisfied, c.Violated, c.NotDemonstrated, c.Ambiguous, c.Conflicts, c.Unresolved, r.Coverage.Outside))
	for _, constraint := range r.Constraints {
		evidence := []string{constraint.Reason}
		for _, e := range constraint.Evidence {
			if !strings.Contains(constraint.Reason, e.Detail) {
				evidence = append(evidence, fmt.Sprintf("%s (%s): %s", e.Provider, e.Shows, e.Detail))
			}
		}
		for _, advice := range constraint.Advice {
			evidence = append(evidence, fmt.Sprintf("Advice from %s, which decides nothing: %s", advice.By, advice.Opinion))
		}
		statusTone := cmp.Or(map[compliance.Status]tone{compliance.Satisfied: good, compliance.Violated: bad}[constraint.Status], unsure)
		if !constraint.Required() && statusTone != good {
			statusTone = plain
		}
		t.add(statusTone, string(constraint.Status), constraint.Provision, string(constraint.Force), string(constraint.Applicability),
			constraint.Text, strings.Join(evidence, "\n"))
	}
	return t
}

func guards(r *compliance.Report) table {
	t := newTable("Guards on the answer", "Condition", "What")
	if r != nil {
		for _, guard := range r.Guards {
			t.add(unsure, string(guard.Condition), guard.Detail)
		}
	}
	return t
}

func turnNotes(r *turn.Report) table {
	t := newTable("To weigh", "Note")
	t.Layout = facts
	for _, note := range r.Notes() {
		t.add(plain, text.Line(note))
	}
	return t
}

func turnParticulars(r *turn.Report) table {
	t := particularsTable()
	t.addFact("Started", r.Turn.Opening.Started.UTC().Format(time.RFC3339))
	t.addFact("Ended", r.Turn.Finished.UTC().Format(time.RFC3339))
	t.addFact("Root", r.Turn.Opening.Root)
	var changed []string
	for _, path := range r.ChangedPaths() {
		changed = append(changed, string(path))
	}
	t.addFact("Changed", text.ShellCommand(changed))
	t.addFact("Source before", r.Turn.Opening.Source.String())
	t.addFact("Source after", r.Turn.Source.String())
	t.addFact("Answer SHA-256", r.Turn.Answer.String())
	t.addFact("Sealed by", r.Signer.Fingerprint())
	t.addFact("Receipt SHA-256", r.Digest.String())
	return t
}

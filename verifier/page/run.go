package page

import (
	"fmt"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

func runSheet(r *verifier.Report) *Sheet {
	s := &Sheet{Verdict: r.Verdict.String(), Scope: verifier.EvidenceScope, Headline: headline(r), Lead: filled(why(r.Verdict))}
	if r.Action == nil {
		return s
	}
	s.Subject, s.Files = commandText(r.Action.Command), newFileTree(r)
	s.Rest = filled(hosts(r), blocked(r), programs(r), processes(r.Exec), sensors(r),
		harmlessGaps(r.Verdict), assumptions(r.Verdict), particulars(r))
	return s
}

func headline(r *verifier.Report) string {
	switch {
	case r.Action == nil:
		return unreadable
	case r.Receipt == nil:
		return "The run was started, and left no account of its end."
	}
	line := "The evidence does not settle what the command did"
	switch {
	case r.Conduct.State() == verifier.Verified:
		line = "The run kept to its declaration"
	case r.Misconduct() != nil:
		line = "The run did something that it had not declared"
	case r.Conduct.State() == verifier.Failed:
		line = "The receipt failed a check"
	}
	tally := r.Tally()
	line += fmt.Sprintf("; %s.\n%s.", text.Line(r.Outcome.Detail), tally.Activity())
	if changes := tally.Changes(); changes != "" {
		line += fmt.Sprintf(" Changes (%s): %s.", r.Receipt.Landing, changes)
	}
	if !r.Authentic {
		line += "\nNo trusted key vouches for any of this."
	}
	return line
}

func effectTone(e *verifier.Effect) tone {
	switch {
	case e.Standing == verifier.Undeclared && e.Kind != verifier.EffectTouch:
		return bad
	case !e.Declared() || len(e.SeenBy) == 0 || e.Level == verifier.Conflicting || e.Level == verifier.Unavailable:
		return unsure
	}
	return plain
}

func programs(r *verifier.Report) table {
	t := newTable("Programs", "Standing", "`Program", "Starts", "Level", "#SHA-256")
	starts := map[string]int{}
	if r.Exec != nil {
		for _, p := range r.Exec.Programs {
			starts[p.Path+p.Content.String()] += p.Starts
		}
	}
	for i := range r.Effects {
		if e := &r.Effects[i]; e.Kind == receipt.EffectExec {
			t.add(effectTone(e), string(e.Standing), text.Line(e.Target), fmt.Sprint(starts[e.Target+e.Content.String()]), string(e.Level), e.Content.String())
		}
	}
	return t
}

func processes(report *receipt.ExecReport) table {
	t := newTable("Process tree", "`Command")
	t.Folded = true
	if report == nil {
		return t
	}
	for depth, start := range report.Tree() {
		t.add(plain, commandText(report.Arguments(start))).Indent = depth
	}
	if report.Omitted > 0 {
		t.Remark = fmt.Sprintf("%d further starts were counted and not listed.", report.Omitted)
	}
	return t
}

func hosts(r *verifier.Report) table {
	t := newTable("Hosts", "Standing", "`Host", "Level", "`Traffic")
	traffic := map[string][]string{}
	if r.Network != nil {
		for _, c := range r.Network.Connections {
			target := receipt.HostPort(c.Host, c.Port)
			traffic[target] = append(traffic[target], fmt.Sprintf("%s: %s, %d bytes sent, %d received",
				text.Line(c.Address), text.Count(int(c.Count), "connection"), c.Sent, c.Received))
		}
	}
	for i := range r.Effects {
		if e := &r.Effects[i]; e.Kind == receipt.EffectConnect {
			t.add(effectTone(e), string(e.Standing), text.Line(e.Target), string(e.Level), strings.Join(traffic[e.Target], "\n"))
		}
	}
	return t
}

func blocked(r *verifier.Report) table {
	t := newTable("Blocked attempts", "Kind", "`Target", "Attempts", "Why", "`Fix")
	for _, d := range r.Denied {
		t.add(unsure, string(d.Kind), text.Line(d.Target), fmt.Sprint(d.Count), d.Detail, verifier.DenialFix(d))
	}
	return t
}

func sensors(r *verifier.Report) table {
	t := newTable("Signers", "Evidence", "Role", "`Key")
	t.Remark = "Independent means at most " + string(r.Ceiling) + "."
	add := func(counts bool, role string, key receipt.PublicKey) {
		fingerprint := ""
		if key != (receipt.PublicKey{}) {
			fingerprint = key.Fingerprint()
		}
		switch {
		case counts && r.Authentic:
			t.add(good, "counts", role, fingerprint)
		case counts:
			t.add(unsure, "not vouched for", role, fingerprint)
		default:
			t.add(unsure, "does not count", role, fingerprint)
		}
	}
	add(true, string(receipt.RoleEnforcer), r.Signer)
	for _, w := range r.Witnesses {
		role := string(w.Role)
		if w.Operator {
			role += " (the operator's)"
		}
		add(w.Counted, role, w.Key)
	}
	return t
}

func particulars(r *verifier.Report) table {
	t := particularsTable()
	t.addFact("Run", string(r.ID))
	t.addFact("Started", r.Action.Started.UTC().Format(time.RFC3339))
	if r.Receipt != nil {
		t.addFact("Took", r.Receipt.Outcome.Usage.Wall.Round(time.Millisecond).String())
	}
	t.addFact("Root", r.Action.Root)
	t.addFact("Passport", r.Action.Tool)
	t.addFact("Declaration", strings.Join(verifier.Flags(r.Action), " "))
	before, after := r.Source()
	t.addFact("Source before", before.String())
	t.addFact("Source after", after.String())
	t.addFact("Receipt SHA-256", r.Digest.String())
	return t
}

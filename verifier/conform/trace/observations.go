package trace

import (
	"cmp"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/compliance"
)

// Observations is what a spec's claims can read about a step. Its strings went through text.Escape.
type Observations struct {
	ID      string `json:"id,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	*Run
	Source *Source `json:"source,omitempty"`
	// Checks holds the kinds of check that a run of a turn passed.
	Checks    []receipt.CheckKind  `json:"checks,omitzero"`
	Composite compliance.Composite `json:"composite,omitempty"`
}

// Run is what is known of a command that left a receipt.
type Run struct {
	Command  []string       `json:"command"`
	Tool     string         `json:"tool"`
	Conduct  verifier.State `json:"conduct"`
	ExitCode int            `json:"exit_code"`
	Outcome  string         `json:"outcome"`
	Landed   bool           `json:"landed"`
	Effects  []Effect       `json:"effects,omitzero"`
	Programs []string       `json:"programs,omitzero"`
	// Hosts were reached, and Denied were tried and blocked.
	Hosts  []string `json:"hosts,omitzero"`
	Denied []string `json:"denied"`
}

// Effect is something that a command did to a file.
type Effect struct {
	Kind     receipt.EffectKind `json:"kind"`
	Target   string             `json:"target"`
	Declared bool               `json:"declared"`
}

// Source holds the source digests on both sides of a step.
type Source struct {
	Before receipt.Digest `json:"before"`
	After  receipt.Digest `json:"after"`
}

func runStep(report *verifier.Report) Step {
	action := report.Action
	run := &Run{
		Tool: text.Escape(action.Tool), Conduct: report.Conduct.State(), ExitCode: report.Outcome.ExitCode, Outcome: report.Outcome.Kind,
		Landed: report.Landed(), Denied: []string{},
	}
	for _, word := range action.Command {
		run.Command = append(run.Command, text.Escape(word))
	}
	for _, denial := range report.Denied {
		if denial.Kind != receipt.DeniedSyscall {
			run.Denied = append(run.Denied, text.Escape(denial.Target))
		}
	}
	run.addEffects(report)
	seen := Observations{ID: string(report.ID), Verdict: report.Verdict.String(), Run: run}
	if before, after := report.Source(); !after.IsZero() {
		seen.Source = &Source{before, after}
	}
	return Step{cmp.Or(run.Tool, actionRun), seen, action.Started}
}

func (run *Run) addEffects(report *verifier.Report) {
	if report.HasGap(verifier.CodeBudgetSpent) {
		return
	}
	files, programs, hosts := []Effect{}, []string{}, []string{}
	for i := range report.Effects {
		switch e := &report.Effects[i]; {
		case len(e.SeenBy) == 0: // It was expected, and did not happen.
		case e.Kind == receipt.EffectExec:
			programs = append(programs, text.Escape(e.Target))
		case e.Kind == receipt.EffectConnect:
			hosts = append(hosts, text.Escape(e.Target))
		default:
			files = append(files, Effect{e.Kind, text.Escape(e.Target), e.Declared()})
		}
	}
	if report.Counted(receipt.RoleTreeDiff) && report.Counted(receipt.RoleInotify) {
		run.Effects = files
	}
	if report.Counted(receipt.RoleExec) {
		run.Programs = programs
	}
	// A sandbox that was granted no host has no way out, and so no sensor.
	if report.Counted(receipt.RoleNetwork) || len(report.Action.Declaration.Hosts()) == 0 {
		run.Hosts = hosts
	}
}

package turn

import (
	"encoding/json"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
	"github.com/bailiff/bailiff/verifier/compliance"
)

// ReportJSON is a Report as `turn end --json` prints it. Embed it to add fields.
// Its lists are never null, and its strings went through text.Escape.
type ReportJSON struct {
	ID      receipt.TurnID `json:"id"`
	Verdict State          `json:"verdict"`
	Reasons []ReasonJSON   `json:"reasons"`
	Checks  []CheckJSON    `json:"checks"`
	Notes   []string       `json:"notes"`
	// Missing holds the project's commands that have yet to run on the final source.
	Missing           []CommandJSON    `json:"missing"`
	Claims            []receipt.Claim  `json:"claims"`
	Changed           []string         `json:"changed"`
	ChangedTests      []string         `json:"changed_tests"`
	ChangedBuildFiles []string         `json:"changed_build_files"`
	Epoch             int              `json:"epoch"`
	Runs              int              `json:"runs"`
	Source            sourceJSON       `json:"source"`
	Started           time.Time        `json:"started,omitzero"`
	Finished          time.Time        `json:"finished,omitzero"`
	Assumes           []assumptionJSON `json:"assumes"`
	EvidenceScope     string           `json:"evidence_scope"`
	Digest            receipt.Digest   `json:"receipt_sha256,omitzero"`
	*compliance.Report
}

// ReasonJSON is one of Report.Reasons.
type ReasonJSON struct {
	Code   verifier.Code `json:"code"`
	Target string        `json:"target"`
	Detail string        `json:"detail"`
	Fix    string        `json:"fix,omitempty"`
}

// CommandJSON is a project's command, or one that was seen in a run.
type CommandJSON struct {
	Kind    receipt.CheckKind `json:"kind"`
	Origin  receipt.Origin    `json:"origin"`
	Command string            `json:"command"`
}

// CheckJSON is one of Report.FinalChecks.
type CheckJSON struct {
	CommandJSON
	Passed bool          `json:"passed"`
	Result Result        `json:"result"`
	Why    string        `json:"why,omitempty"`
	Run    receipt.RunID `json:"run"`
}

type sourceJSON struct {
	Before receipt.Digest `json:"before"`
	After  receipt.Digest `json:"after"`
}

type assumptionJSON struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// NewCommandJSON converts a project's command.
func NewCommandJSON(c *receipt.ProjectCommand) CommandJSON {
	return CommandJSON{c.Kind, c.Origin, text.Escape(c.Line)}
}

// JSON converts the check.
func (c *Check) JSON() CheckJSON {
	return CheckJSON{CommandJSON{c.Kind, c.Origin, text.Escape(c.Command)}, c.Result == Passed, c.Result, text.Escape(c.Why), c.Run.ID}
}

// MarshalJSON implements json.Marshaler.
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.JSON()) }

// JSON converts the report.
func (r *Report) JSON() ReportJSON {
	out := ReportJSON{
		ID: r.ID, Verdict: r.State, Checks: []CheckJSON{}, Notes: text.EscapeAll(r.Notes()), Missing: []CommandJSON{}, Claims: []receipt.Claim{},
		Changed: text.EscapeAll(r.ChangedPaths()), ChangedTests: text.EscapeAll(r.changedWhere(check.IsTestFile)),
		ChangedBuildFiles: text.EscapeAll(r.changedWhere(check.IsBuildFile)), Epoch: r.Epoch, Runs: len(r.Runs),
		Assumes: []assumptionJSON{}, EvidenceScope: EvidenceScope, Digest: r.Digest, Report: r.Compliance,
	}
	for _, reason := range r.Reasons() {
		out.Reasons = append(out.Reasons, ReasonJSON{reason.Code, text.Escape(reason.Target), text.Escape(reason.Detail), text.Escape(reason.Fix)})
	}
	for _, c := range r.FinalChecks() {
		out.Checks = append(out.Checks, c.JSON())
	}
	for _, assumption := range r.Verdict.Assumes() {
		out.Assumes = append(out.Assumes, assumptionJSON{assumption.Kind, text.Escape(assumption.Detail)})
	}
	if t := r.Turn; t != nil {
		out.Source, out.Claims = sourceJSON{t.Opening.Source, t.Source}, append(out.Claims, t.Claims...)
		out.Started, out.Finished = t.Opening.Started.UTC(), t.Finished.UTC()
		for _, kind := range showing {
			if r.Changed && r.Due(kind) {
				out.Missing = append(out.Missing, NewCommandJSON(t.Commands.Of(kind)))
			}
		}
	}
	return out
}

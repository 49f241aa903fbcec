package verifier

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// ReportJSON is a Report as `verify --json` prints it. Embed it to add fields.
// Its lists are never null, and its strings went through text.Escape.
type ReportJSON struct {
	ID      receipt.RunID `json:"id"`
	Command []string      `json:"command"`
	Verdict State         `json:"verdict"`
	Conduct State         `json:"conduct"`
	Landed  bool          `json:"landed"`
	FindingsJSON
	Denied  []denialJSON `json:"denied"`
	Effects []effectJSON `json:"effects"`
	Outcome *outcomeJSON `json:"outcome"`
	Source  struct {
		Before receipt.Digest `json:"before"`
		After  receipt.Digest `json:"after"`
	} `json:"source"`
	Ceiling       Ceiling         `json:"independence_ceiling"`
	EvidenceScope string          `json:"evidence_scope"`
	Authentic     bool            `json:"authentic"`
	Digest        receipt.Digest  `json:"receipt_sha256,omitzero"`
	Landing       receipt.Landing `json:"landing,omitempty"`
	Signers       []signerJSON    `json:"signers"`
	Finished      time.Time       `json:"finished,omitzero"`
	*actionJSON
}

// FindingsJSON is the lists of a Verdict.
type FindingsJSON struct {
	Reasons []findingJSON    `json:"reasons"`
	Gaps    []findingJSON    `json:"gaps"`
	Assumes []assumptionJSON `json:"assumes"`
}

type findingJSON struct {
	Code   Code   `json:"code"`
	Target string `json:"target"`
	Detail string `json:"detail"`
	Rule   int    `json:"rule,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Harmless marks a gap that does not block VERIFIED.
	Harmless bool `json:"harmless,omitempty"`
}

type assumptionJSON struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

type denialJSON struct {
	Kind   receipt.DenialKind `json:"kind"`
	Target string             `json:"target"`
	Count  int64              `json:"count"`
	Detail string             `json:"detail,omitempty"`
	Fix    string             `json:"fix,omitempty"`
}

type effectJSON struct {
	Kind      receipt.EffectKind `json:"kind"`
	Target    string             `json:"target"`
	Declared  bool               `json:"declared"`
	Level     Level              `json:"level"`
	SeenBy    []receipt.Role     `json:"seen_by"`
	Expected  bool               `json:"expected,omitempty"`
	Class     string             `json:"class,omitempty"`
	Type      string             `json:"type,omitempty"`
	Content   receipt.Digest     `json:"sha256,omitzero"`
	Temporary bool               `json:"temporary,omitempty"`
	Support   string             `json:"support,omitempty"`
	Note      string             `json:"note,omitempty"`
}

type signerJSON struct {
	Role     receipt.Role `json:"role"`
	Key      string       `json:"key"`
	Counted  bool         `json:"counted"`
	Operator bool         `json:"operator,omitempty"`
}

type actionJSON struct {
	Started     time.Time           `json:"started"`
	Root        string              `json:"root"`
	Dir         string              `json:"dir"`
	Mode        receipt.Mode        `json:"mode"`
	Tool        string              `json:"tool,omitempty"`
	Challenge   string              `json:"nonce,omitempty"`
	Declaration map[string][]string `json:"declaration"`
	Grants      map[string][]string `json:"grants"`
	Limits      limitsJSON          `json:"limits"`
}

type limitsJSON struct {
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
	MemoryBytes    int64   `json:"memory_bytes,omitempty"`
	Pids           int64   `json:"pids,omitempty"`
	CPUs           float64 `json:"cpus,omitempty"`
}

func convert[From, To any](list []From, one func(From) To) []To {
	converted := make([]To, len(list))
	for i := range list {
		converted[i] = one(list[i])
	}
	return converted
}

func escaped[T ~string](list []T) []string {
	return convert(list, func(s T) string { return text.Escape(string(s)) })
}

// NewFindingsJSON returns the lists of v.
func NewFindingsJSON(v Verdict) FindingsJSON {
	finding := func(harmless bool) func(Finding) findingJSON {
		return func(f Finding) findingJSON {
			return findingJSON{f.Code, text.Escape(f.Target), text.Escape(f.Detail), f.Rule, f.Fix, harmless}
		}
	}
	return FindingsJSON{
		Reasons: convert(v.Reasons(), finding(false)),
		Gaps:    append(convert(v.Gaps(), finding(false)), convert(v.HarmlessGaps(), finding(true))...),
		Assumes: convert(v.Assumes(), func(a Assumption) assumptionJSON { return assumptionJSON{a.Kind, text.Escape(a.Detail)} }),
	}
}

// MarshalJSON writes r.JSON().
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.JSON()) }

// JSON returns the report's JSON form.
func (r *Report) JSON() ReportJSON {
	out := ReportJSON{
		ID: r.ID, Command: []string{}, Verdict: r.Verdict.State(), Conduct: r.Conduct.State(), Landed: r.Landed(),
		FindingsJSON: NewFindingsJSON(r.Verdict), Effects: convert(r.Effects, newEffectJSON), Outcome: r.outcomeJSON(),
		Ceiling: r.Ceiling, EvidenceScope: EvidenceScope, Authentic: r.Authentic, Digest: r.Digest, Signers: []signerJSON{},
	}
	out.Denied = convert(r.Denied, func(d receipt.Denial) denialJSON {
		return denialJSON{d.Kind, text.Escape(d.Target), d.Count, text.Escape(d.Detail), DenialFix(d)}
	})
	out.Source.Before, out.Source.After = r.Source()
	if r.Action != nil {
		out.Command, out.actionJSON = escaped(r.Action.Command), newActionJSON(r.Action)
		out.Signers = append(out.Signers, signerJSON{Role: receipt.RoleEnforcer, Key: r.Signer.String(), Counted: r.Authentic})
	}
	for _, w := range r.Witnesses {
		if w.Key != (receipt.PublicKey{}) {
			out.Signers = append(out.Signers, signerJSON{w.Role, w.Key.String(), w.Counted, w.Operator})
		}
	}
	if r.Receipt != nil {
		out.Landing, out.Finished = r.Receipt.Landing, r.Receipt.Finished.UTC()
	}
	return out
}

func newEffectJSON(e Effect) effectJSON {
	out := effectJSON{
		Kind: e.Kind, Target: text.Escape(e.Target), Declared: e.Declared(), Level: e.Level, SeenBy: e.SeenBy,
		Expected: e.Standing == Expected, Content: e.Content, Temporary: e.Temporary, Note: e.Note,
	}
	if out.SeenBy == nil {
		out.SeenBy = []receipt.Role{}
	}
	if c := e.Change; c != nil {
		out.Class = c.Class.String()
		if fileType := cmp.Or(c.After.Type, c.Before.Type); fileType != receipt.Absent {
			out.Type = fileType.String()
		}
	}
	if e.Unsupported {
		out.Support = "UNSUPPORTED"
	}
	return out
}

func newActionJSON(a *receipt.Action) *actionJSON {
	d := &a.Declaration
	return &actionJSON{
		Started: a.Started.UTC(), Root: text.Escape(a.Root), Dir: text.Escape(string(a.Dir)), Mode: a.Mode,
		Tool: text.Escape(a.Tool), Challenge: hex.EncodeToString(a.Challenge),
		Declaration: map[string][]string{
			"write": append(escaped(d.WriteSets), escaped(d.Write)...), "read": escaped(d.Read),
			"expect":  escaped(convert(d.Expect, receipt.Expectation.String)),
			"scratch": escaped(d.Scratch), "hide": escaped(d.Hide), "outputs": escaped(d.Outputs),
			"net": escaped(d.Net), "exec": escaped(d.Exec),
		},
		Grants: map[string][]string{
			"mount": escaped(convert(a.Grants.Mounts, func(m receipt.Mount) string { return fmt.Sprintf("%s:%s", m.Path, m.Access) })),
			"env":   escaped(a.Grants.Env), "secret": escaped(a.Grants.Secrets),
		},
		Limits: limitsJSON{a.Limits.Timeout.Seconds(), a.Limits.MemoryBytes, a.Limits.Pids, float64(a.Limits.MilliCPUs) / 1000},
	}
}

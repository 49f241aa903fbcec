package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// defaultTimeout ends a command that hangs, where neither the operator nor the call sets a limit.
const defaultTimeout = 10 * time.Minute

type runInput struct {
	Command        string `json:"command,omitempty" jsonschema:"a shell command line"`
	Tool           string `json:"tool,omitempty" jsonschema:"in place of a command, the name of a tool in the project's policy"`
	Dir            string `json:"dir,omitempty" jsonschema:"the folder to start in, relative to the project's root"`
	TimeoutSeconds uint32 `json:"timeout_seconds,omitempty" jsonschema:"end the command after this long; the operator's limit still holds"`
	Preview        bool   `json:"preview,omitempty" jsonschema:"run it, but keep its changes out of the project"`
}

type runOutput struct {
	ID       receipt.RunID  `json:"id"`
	Verdict  verifier.State `json:"verdict" jsonschema:"VERIFIED if it exited 0 and kept to what is allowed"`
	Conduct  verifier.State `json:"conduct" jsonschema:"the same, whatever the exit status"`
	ExitCode int            `json:"exit_code"`
	Ending   receipt.Ending `json:"ending"`
	Landed   bool           `json:"landed" jsonschema:"whether its changes reached the project"`
	Output   string         `json:"output" jsonschema:"standard output and error; the middle of a long output is left out"`
	Bytes    int64          `json:"output_bytes"`
	Reasons  []string       `json:"reasons"`
	Changes  []string       `json:"changes" jsonschema:"changes to source; outputs are not listed"`
	Notes    []string       `json:"notes"`
}

func (s *server) describeRun() string {
	description := "Run a shell command in the sandbox. It may create new files and change build outputs, and whatever the operator allows: "
	ceiling, usual := s.ceiling.Terms, policy.DefaultTerms()
	var extra []string
	for _, excess := range ceiling.Beyond(&usual) {
		extra = append(extra, excess.String())
	}
	if extra == nil {
		extra = []string{"nothing more"}
	}
	description += strings.Join(firstFew(extra), ", ") + ". If it does anything else, all its changes are withheld."
	if tools := s.project.Policy.ToolNames(); len(tools) > 0 {
		description += " The policy's tools: " + strings.Join(firstFew(tools), ", ") + "."
	}
	return description
}

func (s *server) run(ctx context.Context, _ *mcp.CallToolRequest, in runInput) (*mcp.CallToolResult, *runOutput, error) {
	request, done := s.request(ctx)
	defer done()
	if err := s.fill(&request, in); err != nil {
		return nil, nil, err
	}
	result, err := enforcer.Run(request)
	if result == nil {
		return nil, nil, fmt.Errorf("refused, and nothing ran: %w", err)
	}
	out := s.describe(result)
	if result.Report.Action.Turn != nil {
		err = errors.Join(err, s.record(func(trail audit.Trail) error { return trail.ShownRun(out.ID, result.Report.Action.Command, out.Output) }))
	}
	if err != nil {
		out.Notes = append(out.Notes, text.Line(err.Error()))
	}
	return nil, out, nil
}

// fill adds the call's choices to the operator's request. Each can only narrow it.
func (s *server) fill(request *enforcer.Request, in runInput) error {
	limit := s.ceiling.Limits.Timeout
	switch {
	case (strings.TrimSpace(in.Command) == "") == (in.Tool == ""):
		return errors.New("give either a command or a tool")
	case strings.ContainsRune(in.Command, 0):
		return errors.New("a command cannot hold a NUL")
	case in.Tool != "":
		// A passport has terms of its own.
		request.Tool, request.Settings = in.Tool, tightenings(request.Settings)
		plan, err := s.project.Resolve(request.Request)
		if err != nil {
			return err
		}
		limit = plan.Limits.Timeout
	case state.Exists("/bin/bash"):
		request.Command = []string{"bash", "-c", in.Command}
	default:
		request.Command = []string{"sh", "-c", in.Command}
	}
	if in.Dir != "" {
		dir, err := s.inRoot(in.Dir)
		if err != nil {
			return err
		}
		request.Project.Dir = filepath.Join(s.project.Root, string(dir))
	}
	request.NoLand = in.Preview
	request.Settings.Timeout = timeout(time.Duration(in.TimeoutSeconds)*time.Second, limit)
	return nil
}

// tightenings keeps those of the operator's flags that restrict a run.
func tightenings(all policy.Settings) policy.Settings {
	return policy.Settings{Read: all.Read, Hide: all.Hide, Exec: all.Exec, Timeout: all.Timeout, Memory: all.Memory, Pids: all.Pids, CPUs: all.CPUs}
}

func timeout(asked, limit time.Duration) policy.Scalar {
	switch {
	case limit > 0 && (asked == 0 || asked > limit):
		asked = limit
	case asked == 0:
		asked = defaultTimeout
	}
	return policy.Scalar(asked.String())
}

func (s *server) describe(result *enforcer.Result) *runOutput {
	report, outcome := result.Report, &result.Report.Receipt.Outcome
	out := &runOutput{
		ID: report.ID, Verdict: report.Verdict.State(), Conduct: report.Conduct.State(), ExitCode: outcome.ExitCode, Ending: outcome.Ending,
		Landed: report.Landed(), Output: s.output(report), Bytes: outcome.Stdout.Size,
	}
	var reasons, changes []string
	notes := slices.Clone(result.Hints)
	for _, f := range slices.Concat(report.Verdict.Reasons(), report.Verdict.Gaps()) {
		reason := strings.TrimPrefix(f.Target+": "+f.Detail, ": ")
		if f.Fix != "" {
			reason += " (the operator could allow it with " + f.Fix + ")"
		}
		reasons = append(reasons, reason)
	}
	for _, e := range report.Effects {
		if c := e.Change; c != nil && c.Status.IsChange() && e.Kind != receipt.EffectRead && c.Class != receipt.ClassOutput && !c.IsFolder() {
			changes = append(changes, string(e.Kind)+" "+e.Target)
		}
	}
	for _, denial := range report.Denied {
		notes = append(notes, fmt.Sprintf("blocked: %s %s", denial.Kind, denial.Target))
	}
	if result.Trouble != nil {
		notes = append(notes, result.Trouble.Error())
	}
	out.Reasons, out.Changes, out.Notes = firstFew(reasons), firstFew(changes), firstFew(notes)
	return out
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/answer"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

type beginInput struct {
	Request string `json:"request,omitempty" jsonschema:"what the user asked for, word for word"`
}

type beginOutput struct {
	ID       receipt.TurnID      `json:"id"`
	Commands []grade.CommandJSON `json:"commands" jsonschema:"the project's own commands, which are the ones that count"`
}

type statusInput struct {
	Answer string `json:"answer,omitempty" jsonschema:"the answer you mean to give; its claims decide which checks it needs"`
}

type endInput struct {
	statusInput
	NoChecks bool `json:"no_checks,omitempty" jsonschema:"run nothing, and judge by the runs so far"`
}

type turnOutput struct {
	ID      receipt.TurnID      `json:"id"`
	Verdict grade.State         `json:"verdict"`
	Reasons []string            `json:"reasons"`
	Checks  []grade.CheckJSON   `json:"checks" jsonschema:"the latest checks on the present source"`
	Missing []grade.CommandJSON `json:"missing" jsonschema:"the project's commands that have yet to run on it"`
	Changed []string            `json:"changed"`
	Notes   []string            `json:"notes"`

	Composite  string `json:"composite,omitempty" jsonschema:"the verdict that includes the bound standard"`
	Compliance string `json:"compliance,omitempty"`
	Answer     string `json:"answer,omitempty" jsonschema:"your answer as the user should get it"`
	Failure    string `json:"failure_output,omitempty" jsonschema:"the output of the first check that bailiff ran and that failed"`
	Receipt    string `json:"receipt,omitempty"`
}

func newTurnOutput(report *grade.Report) *turnOutput {
	whole := report.JSON()
	var reasons []string
	for _, reason := range whole.Reasons {
		reasons = append(reasons, reason.Detail)
	}
	out := &turnOutput{
		ID: whole.ID, Verdict: whole.Verdict, Reasons: firstFew(reasons), Checks: whole.Checks[max(0, len(whole.Checks)-maxItems):],
		Missing: whole.Missing, Changed: firstFew(whole.Changed), Notes: firstFew(whole.Notes),
	}
	for i := range out.Checks {
		c := &out.Checks[i]
		c.Command, c.Why = text.Clip(c.Command, maxItem), text.Clip(c.Why, maxItem)
	}
	if c := report.Compliance; c != nil {
		out.Composite, out.Compliance = string(c.Composite), text.Clip(c.Text()+c.GuardText(), outputHead+outputTail)
	}
	return out
}

func (s *server) beginTurn(_ context.Context, _ *mcp.CallToolRequest, in beginInput) (*mcp.CallToolResult, *beginOutput, error) {
	begun, err := turn.Begin(s.base.State, turn.Beginning{
		Project: s.options, Policy: &s.project.Policy.Digest, Settings: s.settings, Request: in.Request,
	})
	if errors.Is(err, turnchain.ErrAlreadyOpen) {
		err = fmt.Errorf("%w; go on with it, and close it with turn_end", turnchain.ErrAlreadyOpen)
	}
	if err != nil {
		return nil, nil, err
	}
	return nil, &beginOutput{begun.Opening.ID(), turns.CommandsJSON(begun.Opening.Commands)}, nil
}

func (s *server) findTurn() (*turn.Turn, error) {
	open, err := s.host.Find(s.base.State, project.Options{Root: s.project.Root})
	if errors.Is(err, turnchain.ErrNotOpen) {
		err = fmt.Errorf("%w; call turn_begin before the first edit", turnchain.ErrNotOpen)
	}
	return open, err
}

func (s *server) turnStatus(_ context.Context, _ *mcp.CallToolRequest, in statusInput) (*mcp.CallToolResult, *turnOutput, error) {
	open, err := s.findTurn()
	if err == nil && len(in.Answer) > turn.MaxText {
		err = turn.ErrLongAnswer
	}
	if err != nil {
		return nil, nil, err
	}
	report, err := open.Status(grade.ClaimsOf(answer.Claims(in.Answer)))
	if err != nil {
		return nil, nil, err
	}
	return nil, newTurnOutput(report), nil
}

func (s *server) endTurn(ctx context.Context, _ *mcp.CallToolRequest, in endInput) (*mcp.CallToolResult, *turnOutput, error) {
	request, done := s.request(ctx)
	defer done()
	open, err := s.findTurn()
	if err != nil {
		return nil, nil, err
	}
	// The checks run under the terms of whoever began the turn.
	terms := policy.Terms{Declaration: open.Opening.Declaration, Grants: open.Opening.Grants, Limits: open.Limits}
	terms.Limits.Timeout = cmp.Or(terms.Limits.Timeout, s.ceiling.Limits.Timeout)
	if excess := terms.Beyond(&s.ceiling.Terms); len(excess) > 0 && !in.NoChecks {
		return nil, nil, fmt.Errorf("the turn was begun with %s, which is beyond this server's ceiling; run its checks with run, and pass no_checks", excess[0])
	}
	request.Settings.Timeout = timeout(0, terms.Limits.Timeout)
	var failure string
	ended, err := open.End(turn.Ending{Answer: in.Answer, NoChecks: in.NoChecks, Runner: turn.Runner{
		Base:    request,
		Stopped: func() error { return errors.Join(ctx.Err(), s.alive.Err()) },
		Finished: func(result *enforcer.Result) {
			if failure == "" && result.Status() != 0 {
				failure = s.output(result.Report)
			}
		},
	}})
	if err != nil {
		return nil, nil, err
	}
	out := newTurnOutput(ended.Report)
	out.Answer, out.Failure, out.Receipt = ended.Answer, failure, text.Escape(ended.File)
	return nil, out, nil
}

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt/policy"
)

const instructions = `bailiff runs your commands in a sandbox and judges what your work was shown to do.
Call turn_begin before your first edit. Use run for every command. Before you answer, pass your answer to
turn_end, and give the user the answer that it returns. A build or test counts only if it ran after the last
edit, with its exit status intact: no pipe, no "|| true", no "&". Output is shortened for you.`

// server holds the operator's ceiling, which no tool call changes.
type server struct {
	host     turns.Host
	options  project.Options
	settings policy.Settings

	project *project.Project
	ceiling *project.Plan
	base    enforcer.Request
	alive   context.Context
	// busy is held shared by every call that runs a command.
	busy sync.RWMutex
}

func (s *server) open() error {
	folder, err := turns.OpenState()
	if err != nil {
		return err
	}
	s.options.State = string(folder)
	if s.project, err = project.Open(s.options); err != nil {
		return err
	}
	if err := enforcer.CheckRoot(folder, s.project.Root); err != nil {
		return err
	}
	if s.ceiling, err = s.project.Resolve(project.Request{Settings: s.settings}); err != nil {
		return err
	}
	if s.base, err = s.host.Request(folder); err != nil {
		return err
	}
	// One place for both streams keeps their lines in order. The agent reads the log, where secrets are masked.
	s.base.Streams, s.base.Notef = streams.Caller{Out: io.Discard, Err: io.Discard}, cli.Notef
	s.base.Settings = turn.SettingsFromRoot(s.settings, s.ceiling)
	s.base.Project, err = turn.FixPolicy(folder, s.project)
	return err
}

func (s *server) tools() *mcp.Server {
	served := mcp.NewServer(&mcp.Implementation{Name: "bailiff", Version: cli.Version()}, &mcp.ServerOptions{Instructions: instructions})
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(served, &mcp.Tool{Name: "run", Description: s.describeRun()}, s.run)
	mcp.AddTool(served, &mcp.Tool{
		Name: "read_file", Annotations: readOnly,
		Description: "Read a text file in the project. What it returns is recorded as evidence that you were shown.",
	}, s.readFile)
	mcp.AddTool(served, &mcp.Tool{
		Name: "turn_begin", Description: "Pin the source as it is, and open a turn. Call it before the first edit.",
	}, s.beginTurn)
	mcp.AddTool(served, &mcp.Tool{
		Name: "turn_status", Annotations: readOnly,
		Description: "Say what the open turn has shown so far, and which checks are still missing. It runs nothing.",
	}, s.turnStatus)
	mcp.AddTool(served, &mcp.Tool{
		Name: "turn_end",
		Description: "Run the project's build and test if they are due, and seal the turn as VERIFIED, UNVERIFIED or NO_CHANGE. " +
			"It returns your answer with each claim that was not shown marked.",
	}, s.endTurn)
	s.addStandardTools(served)
	return served
}

// request returns the base request, whose command is killed if the call is cancelled or the server stops.
func (s *server) request(ctx context.Context) (request enforcer.Request, done func()) {
	s.busy.RLock()
	signals := make(chan os.Signal, 2)
	kill := func() { signals <- syscall.SIGKILL }
	forgetCall, forgetServer := context.AfterFunc(ctx, kill), context.AfterFunc(s.alive, kill)
	request = s.base
	request.Signals = signals
	return request, func() {
		forgetCall()
		forgetServer()
		s.busy.RUnlock()
	}
}

// record adds to the trail of the open turn, if there is one.
func (s *server) record(add func(audit.Trail) error) error {
	chain, err := turnchain.Find(s.base.State, s.project.Root)
	if errors.Is(err, turnchain.ErrNotOpen) {
		return nil
	} else if err != nil {
		return err
	}
	return add(audit.At(chain.Dir))
}

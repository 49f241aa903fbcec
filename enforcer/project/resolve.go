package project

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

// Request is what the user asked to run.
type Request struct {
	// Command may be empty if Tool is set.
	Command  []string
	Tool     string
	Settings policy.Settings
	// LookupEnv reads the caller's environment. The default is os.LookupEnv.
	LookupEnv func(name string) (string, bool)
}

// Plan is a Request resolved against the policy.
type Plan struct {
	policy.Terms
	// Command is not masked.
	Command []string
	// Dir is where the command starts. A tool always starts in the root.
	Dir receipt.Path
	// Env holds the granted variables and secrets as NAME=VALUE. They override the sandbox's own.
	Env     []string
	Secrets receipt.Secrets
	// Tool is the passport's name, and ToolTerms its terms before any flag tightened them.
	Tool      string
	ToolTerms policy.Terms
}

// Resolve returns what will run, and under which terms. An error is a refusal.
func (p *Project) Resolve(request Request) (*Plan, error) {
	// A relative mount is relative to the caller in a flag, and to the root in the policy.
	asked, err := request.Settings.Compile(policy.Base{Dir: p.workingDir, Home: p.home})
	if err != nil {
		return nil, err
	}
	request.Settings.Mount = asked.Settings().Mount

	plan := &Plan{Command: request.Command, Dir: p.Dir}
	if request.Tool != "" {
		plan, err = p.resolveTool(request)
	} else {
		plan.Terms, err = p.Policy.Compile(request.Settings, p.Base())
	}
	if err != nil {
		return nil, err
	}
	if request.LookupEnv == nil {
		request.LookupEnv = os.LookupEnv
	}
	if err := plan.readEnvironment(request.LookupEnv); err != nil {
		return nil, err
	}
	return plan, nil
}

// Base is what the mounts in the project's policy are relative to.
func (p *Project) Base() policy.Base { return policy.Base{Dir: p.Root, Home: p.home} }

func (p *Project) resolveTool(request Request) (*Plan, error) {
	tool, known := p.Policy.Tools[request.Tool]
	switch {
	case !known && len(p.Policy.Tools) == 0:
		return nil, fmt.Errorf("no tool %q: the policy has none; add [tool.NAME] with a command to %s", request.Tool, policy.FileName)
	case !known:
		return nil, fmt.Errorf("no tool %q in %s; it has %s", request.Tool, p.Policy.File, strings.Join(p.Policy.ToolNames(), ", "))
	case len(request.Command) > 0 && !slices.Equal(request.Command, tool.Command):
		return nil, fmt.Errorf("the passport %s is for `%s` alone; drop the command, or drop --tool", request.Tool, text.ShellCommand(tool.Command))
	case len(request.Settings.Write) > 0 || request.Settings.Only:
		return nil, fmt.Errorf("flags cannot widen or replace the writes of the passport %s; edit [tool.%[1]s], or drop --tool", request.Tool)
	}
	plan := &Plan{Command: tool.Command, Dir: receipt.RootPath, Tool: request.Tool}
	var errOwn, errAsked error
	plan.ToolTerms, errOwn = p.Policy.Compile(tool.Settings, p.Base())
	plan.Terms, errAsked = p.Policy.Compile(tool.With(request.Settings), p.Base())
	if err := errors.Join(errOwn, errAsked); err != nil {
		return nil, err
	}
	if excess := plan.Beyond(&plan.ToolTerms); len(excess) > 0 {
		return nil, fmt.Errorf("%s would widen the passport %s, which flags cannot do; edit [tool.%[2]s], or drop --tool", excess[0], request.Tool)
	}
	return plan, nil
}

func (plan *Plan) readEnvironment(lookup func(string) (string, bool)) error {
	for _, name := range plan.Grants.Env {
		value, set := plan.Values[name]
		if !set {
			value, set = lookup(name)
		}
		if set {
			plan.Env = append(plan.Env, name+"="+value)
		}
	}
	var values []string
	for i, name := range plan.Grants.Secrets {
		value, set := lookup(name)
		if !set {
			return fmt.Errorf("--secret: %s is not set in the environment; export it, and give its name without a $", describeSecret(name, i))
		}
		plan.Env, values = append(plan.Env, name+"="+value), append(values, value)
	}
	plan.Secrets = receipt.NewSecrets(values...)
	return nil
}

// describeSecret repeats only what looks like a name, since `--secret $TOKEN` passes the value.
func describeSecret(name string, index int) string {
	if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		return name
	}
	return fmt.Sprintf("the variable that secret number %d names", index+1)
}

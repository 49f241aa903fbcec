package verifier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

// The reasons that a reader's own demands give.
const (
	CodeExceedsPolicy Code = "exceeds_policy"
	CodeSourceChanged Code = "source_changed"
)

// RequirePolicy fails a run whose command, declaration, grants or limits go
// beyond the reader's policy. home is what "~" means in the policy's mounts.
func (r *Report) RequirePolicy(p *policy.Policy, home string) {
	if r.Action == nil {
		return
	}
	allowed := allowances(p, r.Action)
	if len(allowed) == 0 {
		r.Require(Reject(Finding{Code: CodeExceedsPolicy, Target: text.ShellCommand(r.Action.Command), Detail: whyNoAllowance(p, r.Action)}))
		return
	}
	// The run need fit only one table, and is told of the closest.
	terms := policy.TermsOf(r.Action)
	var closest []Verdict
	for i, table := range allowed {
		ceiling, err := p.Compile(table.settings, policy.Base{Dir: r.Action.Root, Home: home})
		var faults []Verdict
		if err != nil {
			faults = append(faults, Reject(Finding{Code: CodeExceedsPolicy, Detail: err.Error()}))
		}
		for _, excess := range terms.Beyond(&ceiling) {
			faults = append(faults, Reject(Finding{
				Code: CodeExceedsPolicy, Target: excess.Value,
				Detail: fmt.Sprintf("the run had %s, which is more than %s in the reader's policy allows", excess, table.name),
			}))
		}
		faults = append(faults, r.reachBeyond(ceiling.Declaration, table.name)...)
		if i == 0 || len(faults) < len(closest) {
			closest = faults
		}
	}
	r.Require(closest...)
}

// reachBeyond finds what the run did through symlinks that ceiling does not name. The declarations
// cannot show it: a pattern that names such a path looks like any other inside a folder that ceiling allows.
func (r *Report) reachBeyond(ceiling receipt.Declaration, table string) (faults []Verdict) {
	bounded := *r.Action
	bounded.Declaration = ceiling
	own, may := newPermissions(r.Action), newPermissions(&bounded)
	for i := range r.Effects {
		e := &r.Effects[i]
		w := write{path: receipt.Path(e.Target), kind: e.Kind, change: e.Change}
		if why := may.reachOf(w); why != "" && e.Kind != receipt.EffectRead && !own.isScratch(w) {
			faults = append(faults, Reject(Finding{
				Code: CodeExceedsPolicy, Target: e.Target,
				Detail: fmt.Sprintf("%s %s, which %s in the reader's policy does not name", pastTense[e.Kind], why, table),
			}))
		}
	}
	return faults
}

// allowance is a table of the policy that speaks for a command.
type allowance struct {
	name     string
	settings policy.Settings
}

func allowances(p *policy.Policy, action *receipt.Action) []allowance {
	project := allowance{name: "[project]"}
	lines := slices.DeleteFunc([]string{p.Project.Build, p.Project.Test, p.Project.Clean}, func(line string) bool { return line == "" })
	if len(lines)+len(p.Tools) == 0 {
		return []allowance{project}
	}
	// The same words mean another command in another folder.
	if action.Dir != receipt.RootPath {
		return nil
	}
	var allowed []allowance
	_, claimsKnownTool := p.Tools[action.Tool]
	for _, name := range p.ToolNames() {
		if tool := p.Tools[name]; slices.Equal(tool.Command, action.Command) && (name == action.Tool || !claimsKnownTool) {
			allowed = append(allowed, allowance{"[tool." + name + "]", tool.Settings})
		}
	}
	if !claimsKnownTool && slices.ContainsFunc(lines, func(line string) bool { return runsLine(action.Command, line) }) {
		allowed = append(allowed, project)
	}
	return allowed
}

// runsLine reports whether command is a shell line, given to a system shell or as its own words.
func runsLine(command []string, line string) bool {
	shells := []string{"sh", "bash", "/bin/sh", "/bin/bash", "/usr/bin/sh", "/usr/bin/bash"}
	line = strings.TrimSpace(line)
	if len(command) == 3 && slices.Contains(shells, command[0]) && command[1] == "-c" && strings.TrimSpace(command[2]) == line {
		return true
	}
	return text.ShellCommand(command) == line || (!strings.ContainsAny(line, "\n\"'\\$`|&;<>()*?[~#") && slices.Equal(command, strings.Fields(line)))
}

func whyNoAllowance(p *policy.Policy, action *receipt.Action) string {
	if action.Dir != receipt.RootPath {
		return fmt.Sprintf("the commands in the reader's policy start in the root, and this one started in %s", action.Dir)
	}
	if tool, known := p.Tools[action.Tool]; known {
		return fmt.Sprintf("in the reader's policy, the tool %s is `%s`", action.Tool, text.ShellCommand(tool.Command))
	}
	return "the command is not the build, test or clean command of the reader's policy, nor that of one of its tools"
}

// RequireSourceUnchanged fails a run after which the source digest is not what it was before.
func (r *Report) RequireSourceUnchanged() {
	if r.Receipt == nil {
		return
	}
	before, after := r.Source()
	if after.IsZero() {
		r.Require(Unknown(Finding{Code: CodeTreeUnknown, Detail: "the receipt has no source digests to compare"}))
		return
	}
	if before == after {
		return
	}
	reason := Finding{Code: CodeSourceChanged, Detail: fmt.Sprintf("the source digest changed from %.12s to %.12s", before, after)}
	altersSource := func(c receipt.Change) bool {
		return c.Status.IsChange() && !c.IsFolder() && (c.Class == receipt.ClassSource || c.Class == receipt.ClassLeftover) && r.Action.Declaration.Lands(&c)
	}
	if first := slices.IndexFunc(r.Tree.Changes, altersSource); first >= 0 {
		reason.Target = string(r.Tree.Changes[first].Path)
	}
	r.Require(Reject(reason))
}

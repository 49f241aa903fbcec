// Package passport keeps the state of a project's tools. A passport binds a
// name to a command, the digest of its executable and its terms. It is issued
// on first use, suspended by an undeclared effect, and reinstated by a person.
//
// Its state is the last of a chain of signed records, kept in the project's
// part of the state folder as passports/NAME/NUMBER.
package passport

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// State says whether a passport may be used.
type State string

// Only an Unused or Active passport is admitted.
const (
	Unused    State = "unused"
	Active    State = "active"
	Suspended State = "suspended"
	// Changed means that the command or its executable is not the one that was bound.
	Changed State = "changed"
	// Damaged means that the records cannot be read.
	Damaged State = "damaged"
	// Unavailable means that the tool has left the policy, or its executable cannot be found.
	Unavailable State = "unavailable"
)

// Status is a passport as it now stands.
type Status struct {
	Tool  string
	State State
	// Detail says why it is not Unused or Active.
	Detail  string
	Command []string
	// Records is oldest first.
	Records []receipt.PassportRecord
}

func (b *book) status(now receipt.Binding) (State, string) {
	last := b.last()
	switch {
	case b.damage != nil:
		return Damaged, fmt.Sprintf("its records are damaged: %v", b.damage)
	case last == nil:
		return Unused, ""
	case last.Event == receipt.PassportSuspended:
		return Suspended, fmt.Sprintf("it is suspended, for %s in run %s; see `bailiff show %[2]s`", last.Reason, last.Run)
	case !slices.Equal(last.Binding.Command, now.Command):
		return Changed, fmt.Sprintf("its command has changed from `%s`", text.ShellCommand(last.Binding.Command))
	case last.Binding.Executable != now.Executable:
		return Changed, fmt.Sprintf("its executable, %s, has changed from sha256:%.12s to sha256:%.12s", now.Command[0], last.Binding.Executable, now.Executable)
	}
	return Active, ""
}

// Admit refuses a run under a passport that is suspended or no longer fits. A run without one is admitted.
func Admit(folder state.Folder, root string, plan *project.Plan) error {
	if plan.Tool == "" {
		return nil
	}
	binding, err := bind(root, plan)
	if err != nil {
		return fmt.Errorf("the passport %s cannot be used: %w", plan.Tool, err)
	}
	b, err := openBook(folder, root, plan.Tool)
	if err != nil {
		return err
	}
	defer b.unlock()
	switch standing, why := b.status(binding); {
	case standing == Unused:
		return b.add(receipt.PassportRecord{Event: receipt.PassportIssued, Binding: binding})
	case standing != Active:
		return fmt.Errorf("the passport %s is refused: %s\nif that is in order, run `bailiff passport reinstate %[1]s --reason TEXT`", plan.Tool, why)
	case b.last().Binding.Terms != binding.Terms:
		return b.add(receipt.PassportRecord{Event: receipt.PassportAmended, Binding: binding})
	}
	return nil
}

// Judge suspends the passport of a run that had an undeclared effect, and cites its sealed receipt.
func Judge(folder state.Folder, report *verifier.Report, sealed []byte) (suspended bool, err error) {
	effect := report.Misconduct()
	if effect == nil || report.Action.Tool == "" {
		return false, nil
	}
	b, err := openBook(folder, report.Action.Root, report.Action.Tool)
	if err != nil {
		return false, err
	}
	defer b.unlock()
	record := receipt.PassportRecord{
		Event: receipt.PassportSuspended, Run: report.ID, Receipt: receipt.Sum(sealed),
		Reason: fmt.Sprintf("an undeclared %s of %.200s", effect.Kind, text.Escape(effect.Target)),
	}
	if last := b.last(); last != nil {
		record.Binding = last.Binding
	}
	return true, b.add(record)
}

// maxReason bounds the reason for a reinstatement, in bytes.
const maxReason = 2000

// Reinstate binds a passport to the tool as it now is, and returns the state that it had.
// One that is Unused or Active is left alone.
func Reinstate(folder state.Folder, p *project.Project, tool, reason string) (State, error) {
	if reason = strings.TrimSpace(reason); reason == "" || len(reason) > maxReason {
		return "", fmt.Errorf("say why with --reason, in up to %d bytes; it goes into the signed record", maxReason)
	}
	binding, err := bindTool(p, tool)
	if err != nil {
		return "", err
	}
	b, err := openBook(folder, p.Root, tool)
	if err != nil {
		return "", err
	}
	defer b.unlock()
	was, _ := b.status(binding)
	if was == Unused || was == Active {
		return was, nil
	}
	return was, b.add(receipt.PassportRecord{Event: receipt.PassportReinstated, Binding: binding, Reason: reason})
}

// List returns every passport that the policy names or that has records, by name.
func List(folder state.Folder, p *project.Project) ([]Status, error) {
	own, err := folder.Project(p.Root)
	if err != nil {
		return nil, err
	}
	names, err := state.Names(own.Path(booksName))
	names = append(names, p.Policy.ToolNames()...)
	slices.Sort(names)
	var list []Status
	for _, tool := range slices.Compact(names) {
		status, failure := describe(folder, p, tool)
		list, err = append(list, status), errors.Join(err, failure)
	}
	return list, err
}

func describe(folder state.Folder, p *project.Project, tool string) (Status, error) {
	binding, unbound := bindTool(p, tool)
	b, err := openBook(folder, p.Root, tool)
	if err != nil {
		return Status{}, err
	}
	defer b.unlock()
	status := Status{Tool: tool, Command: p.Policy.Tools[tool].Command, Records: b.records}
	if unbound != nil && b.last() != nil {
		binding = b.last().Binding
	}
	if status.State, status.Detail = b.status(binding); unbound != nil && status.Detail == "" {
		status.State, status.Detail = Unavailable, unbound.Error()
	}
	return status, nil
}

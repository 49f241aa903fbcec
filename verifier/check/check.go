// Package check finds the builds, tests, cleans and looks in a command line,
// and says which of them its exit status would vouch for.
//
// Where the project has a command of a kind, only that command counts for it,
// give or take flags such as -j that cannot weaken it. Anything else that
// builds or tests is still listed, because its failure matters. When in doubt,
// it is not a check.
package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/shell"
)

// Look is a command that shows or starts a file.
const Look receipt.CheckKind = "look"

// Doubt says why exit status 0 would not make a check count.
type Doubt = shell.Doubt

// The doubts, beside those of the shell.
const (
	DryRun      Doubt = "it is a dry run"
	NotOwn      Doubt = "it is not the project's own command"
	Partial     Doubt = "it covers only a part, or nothing shows what it covers"
	LooseFiles  Doubt = "compiling loose files is not the project's own build"
	Lapsed      Doubt = "the turn removed what this command ran; declare the project's new command in bailiff.toml"
	AfterOthers Doubt = "it follows a command that may change what it means"
)

// Check is one build, test, clean or look in a command line.
type Check struct {
	Kind    receipt.CheckKind
	Origin  receipt.Origin
	Command string
	Doubt   Doubt
	// Blamed is set if a non-zero exit status may be its failure.
	Blamed bool
	// Hidden is set if it can fail while the line exits 0, so that only the output tells.
	Hidden bool
	// Heard is the least that the output must say, for a check behind a filter.
	Heard receipt.OutputSays
	// Kept, unless 0, is how many lines the filter keeps. An output that long may have lost the failure.
	Kept int
	// Own marks the project's command itself, as against another line that shows the same.
	Own bool
	// Loose marks the compiling of files that were named one by one.
	Loose bool
	// Targets holds what a Look looks at.
	Targets []receipt.Path
}

// Reading is what a command line holds.
type Reading struct {
	Checks []Check
	// Pure is set if the line holds checks and nothing else that could write, so that the files it leaves are theirs.
	Pure bool
	// Programs holds the tools whose meaning the reading relies on.
	Programs []string
}

// Project reads the command lines of one project.
type Project struct {
	root     string
	commands receipt.ProjectCommands
	forms    []form
}

// form is one way to spell a project's command.
type form struct {
	command *receipt.ProjectCommand
	// keys is empty if the line can only be matched verbatim.
	keys  []string
	alias bool
}

// NewProject returns the reader for a root with these commands.
func NewProject(root string, commands receipt.ProjectCommands) *Project {
	p := &Project{root: root, commands: commands}
	for i := range commands {
		for n, line := range append([]string{commands[i].Line}, commands[i].Also...) {
			p.forms = append(p.forms, form{command: &commands[i], keys: p.keysOf(line), alias: n > 0})
		}
	}
	return p
}

// Argv returns the command that runs a shell line.
func Argv(line string) []string { return []string{"sh", "-c", line} }

// Script is the inverse of Argv, and accepts bash too.
func Script(argv []string) (string, bool) {
	if len(argv) != 3 || argv[1] != "-c" || !slices.Contains([]string{"sh", "bash"}, shell.Program(argv[0])) {
		return "", false
	}
	return argv[2], true
}

func (p *Project) keysOf(line string) []string {
	const maxKeys = 32
	acts, err := p.acts(Argv(line), p.root)
	// A key says nothing of a command's input.
	if err != nil || len(acts) > maxKeys || strings.Contains(line, "<") {
		return nil
	}
	var keys []string
	for _, a := range acts {
		if a.key == "" {
			return nil
		}
		keys = append(keys, a.key)
	}
	return keys
}

// Read returns the checks in argv, which was started in the folder dir of the root.
func (p *Project) Read(argv []string, dir receipt.Path) (Reading, error) {
	acts, err := p.acts(argv, path.Join(p.root, string(dir)))
	if err != nil {
		return Reading{}, err
	}
	var reading Reading
	for _, a := range acts {
		if a.kind != "" && !slices.Contains(reading.Programs, a.program) {
			reading.Programs = append(reading.Programs, a.program)
		}
	}
	line, isScript := Script(argv)
	if !isScript {
		line = text.ShellCommand(argv)
	}
	if dir == receipt.RootPath {
		if reading.Checks = p.verbatim(line, acts); reading.Checks != nil {
			reading.Pure = true
			return reading, nil
		}
	}
	impure, ownUntil := false, 0
	for i, a := range acts {
		found, length := p.match(acts[i:])
		if ownUntil = max(ownUntil, i+length); i >= ownUntil {
			found = p.observe(a)
		}
		for _, c := range found {
			if impure && c.Doubt == "" && c.Kind != Look {
				c.Doubt = AfterOthers
			}
			reading.Checks = append(reading.Checks, c)
			reading.Pure = reading.Pure || c.Kind != Look
		}
		impure = impure || a.writesFiles || (i >= ownUntil && !a.understood)
	}
	// What rm removes is the agent's own doing, though it changes no command's meaning.
	reading.Pure = reading.Pure && !impure && !slices.ContainsFunc(acts, func(a act) bool { return a.program == "rm" })
	return reading, nil
}

// verbatim takes a project's own line at its word, unless the line plainly cannot fail.
func (p *Project) verbatim(line string, acts []act) []Check {
	var found []Check
	for _, f := range p.forms {
		if line != f.command.Line && !slices.Contains(f.command.Also, line) {
			continue
		}
		if slices.ContainsFunc(found, func(c Check) bool { return c.Kind == f.command.Kind }) {
			continue
		}
		c := Check{Kind: f.command.Kind, Origin: f.command.Origin, Command: line, Own: line == f.command.Line}
		c.Blamed = c.Own
		if lost := decisiveLoss(acts, c.Kind); lost != nil {
			c.Doubt, c.Hidden = lost.doubt, lost.hidden
		} else if f.command.Lapsed {
			c.Doubt = Lapsed
		}
		for _, a := range acts {
			c.hear(a)
		}
		found = append(found, c)
	}
	// An alias of one kind that is nothing else must still be able to fail.
	if len(found) == 1 {
		found[0].Blamed = true
	}
	return found
}

// Hollow says why a line that the project binds to a provision can exit 0 after a failure. It is empty if it cannot.
func Hollow(root, line string) Doubt {
	// A line that cannot be read is taken as written, like the project's other commands.
	acts, _ := NewProject(root, nil).acts(Argv(line), root)
	for i := range acts {
		if acts[i].heard != 0 {
			acts[i].doubt = shell.Filtered
		}
	}
	if lost := decisiveLoss(acts, Look); lost != nil {
		return lost.doubt
	}
	return ""
}

// decisiveLoss returns the act whose lost status empties a line of that kind, if there is one.
func decisiveLoss(acts []act, kind receipt.CheckKind) *act {
	var last *act
	for i := range acts {
		switch a := &acts[i]; {
		case a.kind == kind && a.doubt != "" && a.doubt != shell.Branch:
			return a
		case a.key == "":
			last = nil
		case !a.filter && (a.doubt != shell.Branch || last != nil):
			last = a
		}
	}
	if last == nil || last.doubt == "" {
		return nil
	}
	return last
}

// match returns the project's commands that acts begins with, and the length of the longest.
func (p *Project) match(acts []act) (found []Check, longest int) {
	owned := false
	for _, f := range p.forms {
		n := len(f.keys)
		if n == 0 || n > len(acts) || !slices.EqualFunc(acts[:n], f.keys, func(a act, key string) bool { return a.key == key }) ||
			slices.ContainsFunc(found, func(c Check) bool { return c.Kind == f.command.Kind }) {
			continue
		}
		c := Check{Kind: f.command.Kind, Origin: f.command.Origin, Command: f.command.Line, Own: !f.alias}
		if f.command.Lapsed {
			c.Doubt = Lapsed
		}
		if n == 1 {
			c.Command = acts[0].command
		}
		for _, a := range acts[:n] {
			if c.Doubt == "" {
				c.Doubt = a.doubt
			}
			c.Hidden = c.Hidden || a.hidden
			c.hear(a)
			// `make test` can show the build too, but its failure is the test's.
			c.Blamed = c.Blamed || (a.blamed && (!f.alias || a.kind == "" || a.kind == c.Kind))
		}
		owned = owned || c.Kind == acts[0].kind
		found, longest = append(found, c), max(longest, n)
	}
	if longest == 1 && !owned {
		found = append(found, p.observe(acts[0])...)
	}
	return found, longest
}

// hear makes the check ask as much of the output as the act does.
func (c *Check) hear(a act) {
	c.Heard, c.Hidden = max(c.Heard, a.heard), c.Hidden || a.heard != 0
	if a.kept != 0 && (c.Kept == 0 || a.kept < c.Kept) {
		c.Kept = a.kept
	}
}

// observe returns the check that an act is by itself, if it is one.
func (p *Project) observe(a act) []Check {
	c := Check{Kind: a.kind, Origin: receipt.Observed, Command: a.command, Doubt: a.doubt, Blamed: a.blamed, Hidden: a.hidden, Heard: a.heard, Kept: a.kept, Loose: a.scope == loose}
	hasOwn := p.commands.Of(receipt.CheckBuild) != nil || p.commands.Of(receipt.CheckTest) != nil
	switch {
	case a.kind == "" && (len(a.targets) == 0 || a.doubt != ""):
		return nil
	case a.kind == "":
		return []Check{{Kind: Look, Origin: receipt.Observed, Command: a.command, Targets: a.targets}}
	case c.Loose && hasOwn:
		// It may fail for want of flags that the real build supplies.
		c.Doubt, c.Blamed, c.Hidden = LooseFiles, false, false
	case c.Doubt != "":
	case p.commands.Of(a.kind) != nil:
		c.Doubt = NotOwn
	case a.scope == part:
		c.Doubt = Partial
	}
	return []Check{c}
}

func spell(step shell.Step) string { return text.ShellCommand(step.Argv) }

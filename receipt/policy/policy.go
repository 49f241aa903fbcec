// Package policy reads bailiff.toml, and turns settings, from it or from
// flags, into the declaration, grants and limits of a run.
//
//	[project]
//	test = "make test"
//	outputs = ["dist"]
//
//	[tool.fmt]
//	command = ["gofmt", "-w", "."]
//	write = ["**/*.go"]
//
// The settings in [project] hold for every run. A tool's, or the flags, are
// laid over them with Settings.With. Whether a policy may count at all is for
// the caller to decide, from Policy.Widenings.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

const (
	// FileName is the name of a project's own policy, in its root.
	FileName = "bailiff.toml"
	// MaxSize bounds a policy, in bytes.
	MaxSize = 1 << 20
	// maxTools bounds the work of checking a policy, which every run does.
	maxTools = 256
)

// Policy is a bailiff.toml that has been checked. The zero value is that of a project without one.
type Policy struct {
	Project Project         `toml:"project"`
	Tools   map[string]Tool `toml:"tool"`
	Normative

	// File is the name that the policy was read under.
	File string `toml:"-"`
	// Digest is that of the text, whatever its line ends and byte-order mark.
	Digest receipt.Digest `toml:"-"`
	source string
}

// Project is the [project] table.
type Project struct {
	// Build, Test and Clean are shell commands.
	Build string `toml:"build"`
	Test  string `toml:"test"`
	Clean string `toml:"clean"`
	// Outputs adds to what the tree's .gitignore files match.
	Outputs []string `toml:"outputs"`
	Settings
}

// Tool is a [tool.NAME] table: a passport.
type Tool struct {
	Command []string `toml:"command"`
	Settings
}

// Load reads and checks the policy in a file.
func Load(file string) (*Policy, error) {
	source, err := text.ReadFile(file, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(file, source)
}

// Parse checks a policy. Each line of its error starts with file and, where there is one, a line number.
func Parse(file, source string) (*Policy, error) {
	p := &Policy{File: file, Digest: receipt.Sum([]byte(source)), source: source}
	if err := p.decode(); err != nil {
		return nil, err
	}
	if len(p.Tools) > maxTools {
		return nil, fmt.Errorf("%s: more than %d tools", file, maxTools)
	}
	faults := []error{p.checkProject()}
	for _, name := range p.ToolNames() {
		if err := p.checkTool(name); err != nil && len(faults) < maxFaults {
			faults = append(faults, err)
		}
	}
	if err := p.Validate(); err != nil {
		faults = append(faults, fmt.Errorf("%s: %w", file, err))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) checkProject() error {
	if len(p.Project.Expect) > 0 {
		return p.faultAt([]string{"project", string(KeyExpect)}, "", errors.New("an expectation is about one command; move it to a [tool.NAME]"))
	}
	_, err := p.Compile(Settings{}, Base{})
	return p.locate([]string{"project"}, err)
}

func (p *Policy) checkTool(name string) error {
	table, tool := []string{"tool", name}, p.Tools[name]
	if err := CheckToolName(name); err != nil {
		return p.faultAt(table, "", err)
	}
	if len(tool.Command) == 0 || tool.Command[0] == "" {
		return p.faultAt(table, "", errors.New(`a tool needs a command, such as command = ["make", "test"]`))
	}
	_, err := tool.Compile(Base{})
	return p.locate(table, err)
}

// CheckToolName refuses a name that could not be typed plainly or name a file.
func CheckToolName(name string) error {
	const nameBytes = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(strings.ToLower(name), nameBytes) != "" {
		return fmt.Errorf("%.80q cannot name a tool; use up to 64 letters, digits, - and _", name)
	}
	return nil
}

// ToolNames returns the names of the tools, sorted.
func (p *Policy) ToolNames() []string { return slices.Sorted(maps.Keys(p.Tools)) }

// Compile returns the terms of a run in this project that is given settings, a tool's or the flags'.
func (p *Policy) Compile(settings Settings, base Base) (Terms, error) {
	terms, err := p.Project.With(settings).Compile(base)
	if err != nil {
		return Terms{}, err
	}
	if len(p.Project.Outputs) > maxValues {
		return Terms{}, &SettingError{KeyOutputs, "", fmt.Errorf("more than %d values", maxValues)}
	}
	for _, typed := range p.Project.Outputs {
		if err := terms.add(KeyOutputs, typed, base); err != nil {
			return Terms{}, &SettingError{KeyOutputs, typed, err}
		}
	}
	return terms, nil
}

// Widening is one way in which a policy gives a command more than the default.
type Widening struct {
	// Table is "project", "standard" or "tool.NAME".
	Table string `json:"table"`
	Key   Key    `json:"key"`
	Value string `json:"value"`
}

func (w Widening) String() string { return fmt.Sprintf("[%s] %s = %q", w.Table, w.Key, w.Value) }

// Widenings lists everything in the policy that goes beyond the default.
func (p *Policy) Widenings() []Widening {
	var found []Widening
	ceiling := DefaultTerms()
	note := func(table string, terms Terms) {
		for _, excess := range terms.Beyond(&ceiling) {
			if value, set := terms.Values[excess.Value]; set && excess.Key == KeyEnv {
				excess.Value += "=" + value
			}
			found = append(found, Widening{table, excess.Key, excess.Value})
		}
		if terms.Limits.Pids > ordinaryPids {
			found = append(found, Widening{table, KeyPids, formatPids(terms.Limits.Pids)})
		}
	}
	// Parse has compiled each of these once already.
	terms, _ := p.Compile(Settings{}, Base{Dir: "."})
	note("project", terms)
	for _, name := range p.ToolNames() {
		terms, _ := p.Tools[name].Compile(Base{Dir: "."})
		note("tool."+name, terms)
	}
	if p.Standard != nil && !filepath.IsLocal(p.Standard.File) {
		found = append(found, Widening{"standard", "file", p.Standard.File})
	}
	return found
}

// ordinaryPids is the most that pids may be without lifting the guard that a default run has against fork loops.
const ordinaryPids = 4096

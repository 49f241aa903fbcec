// Package shell reads a command line without running it, and says what the
// exit status of the whole tells about each command in it.
//
// Exit status 0 of `make && make test` proves both commands. It proves
// neither make in `make || true`, `make | tail`, `make; true` or `make &`.
// The reading errs one way only: whatever it does not model is an opaque
// step, and proves nothing.
package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScript is the most that Linux passes in one argument.
	maxScript = 128 << 10
	// maxDepth bounds nested constructs and shells within shells.
	maxDepth = 200
	// maxShells bounds how often one text is parsed again.
	maxShells = 4
)

// Doubt says why exit status 0 does not prove a step. It is empty if it does.
type Doubt string

// The ways in which a step's status is lost.
const (
	Filtered   Doubt = "its status is lost in a pipeline without pipefail"
	Background Doubt = "it was sent to the background"
	Ignored    Doubt = "its status is ignored"
	Branch     Doubt = "it is in a branch that may not have run"
)

// Step is one command of a line, with wrappers such as env and timeout removed.
type Step struct {
	// Argv is empty for an opaque step: a construct that may change what later commands mean.
	Argv []string
	// Dynamic is set if a word of Argv is only known at run time.
	Dynamic bool
	// Env holds the NAME=VALUE pairs set for this command or exported before it.
	Env []string
	// Dir is the absolute folder it runs in, or empty if that is unknown.
	Dir string
	// Writes holds the files that its output is redirected to, as they were spelled.
	Writes []string
	Doubt  Doubt
	// Blamed is set if the step can be the cause of a non-zero exit status.
	Blamed bool
	// Relay is above Lost if nothing but a filter hides its status, so that the output can tell instead.
	Relay Relay
}

// Read returns the steps of argv, started in the absolute folder dir, in the order written.
func Read(argv []string, dir string) ([]Step, error) {
	r := reader{}
	r.command(Step{Argv: argv}, position{runs: true, blamed: true}, &state{dir: dir})
	if r.err != nil {
		return nil, r.err
	}
	return r.steps, nil
}

// position is what the status of the whole line says about one part of it.
type position struct {
	// runs: status 0 implies that this part was started.
	runs bool
	// doubt is empty if status 0 implies that it also succeeded.
	doubt  Doubt
	blamed bool
	// tested: the part is a condition, where the shell suspends errexit.
	tested bool
	writes []string
	relay  Relay
	// muted: its output goes somewhere else, or it may be cut off before it says why.
	muted bool
}

// ignored is the position of a part whose status goes nowhere.
func (p position) ignored(why Doubt) position {
	if p.doubt == "" || p.doubt == Ignored {
		p.doubt = why
	}
	p.blamed, p.relay = false, Lost
	return p
}

// state is that of one shell process.
type state struct {
	dir               string
	env               []string
	errexit, pipefail bool
	// posix: the shell may be one that lacks pipefail.
	posix bool
	// exit is the position of this process's own exit status.
	exit position
}

// subshell returns the state of a child whose exit status has position p.
func (s state) subshell(p position) *state {
	s.exit = p
	return &s
}

type reader struct {
	steps         []Step
	depth, shells int
	err           error
}

func (r *reader) add(step Step, p position, s *state) {
	step.Dir, step.Doubt, step.Blamed, step.Writes = s.dir, p.doubt, p.blamed, p.writes
	if !p.muted {
		step.Relay = p.relay
	}
	r.steps = append(r.steps, step)
}

// command adds one simple command, looking through wrappers and into shells.
func (r *reader) command(step Step, p position, s *state) {
	p.muted = p.muted || slices.ContainsFunc(step.Argv, func(arg string) bool { return Program(arg) == "timeout" })
	step = unwrap(step)
	step.Env = append(s.env[:len(s.env):len(s.env)], step.Env...)
	child := &state{dir: s.dir, env: step.Env}
	script, ok := shellScript(step.Argv, child)
	if !ok || step.Dynamic {
		r.add(step, p, s)
		return
	}
	file, err := parse(script, child.posix)
	if r.shells++; err == nil && r.shells > maxShells {
		err = fmt.Errorf("more than %d shells deep", maxShells)
	}
	if err != nil {
		r.err = fmt.Errorf("reading the shell command: %w", err)
		return
	}
	p.tested, p.relay = false, Lost
	r.list(file.Stmts, p, child.subshell(p))
	r.shells--
}

func parse(script string, posix bool) (*syntax.File, error) {
	if len(script) > maxScript {
		return nil, fmt.Errorf("longer than %d bytes", maxScript)
	}
	// The parser drops these two, and shells do not.
	if strings.ContainsAny(script, "\r\x00") {
		return nil, fmt.Errorf("it holds a carriage return or a NUL")
	}
	language := syntax.LangBash
	if posix {
		language = syntax.LangPOSIX
	}
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
}

// Resolve returns the absolute folder that target names from dir, or "" if that is unknown.
func Resolve(dir, target string) string {
	switch {
	case path.IsAbs(target):
		return path.Clean(target)
	case dir == "" || target == "" || strings.ContainsAny(target, "~*?[{") || target[0] == '-':
		return ""
	}
	return path.Join(dir, target)
}

// Program returns the name of a system program, whether or not word spells
// out its folder. Any other path is returned whole: ./make is not make.
func Program(word string) string {
	switch folder, name := path.Split(word); folder {
	case "/bin/", "/usr/bin/", "/usr/local/bin/", "/usr/local/go/bin/":
		return name
	}
	return word
}

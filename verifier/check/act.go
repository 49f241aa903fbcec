package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/shell"
)

// scope is how much a recognised command covers when the project has none of its kind.
type scope int

const (
	part scope = iota
	whole
	loose
)

// meaning is what a tool's arguments ask for.
type meaning struct {
	// kind is empty for anything but a build, a test or a clean.
	kind  receipt.CheckKind
	scope scope
	// words is the command without the flags that cannot weaken it.
	words []string
	// doubt is set by flags such as -n and -i.
	doubt Doubt
	// dir is the folder that a flag moves it to.
	dir string
	// arbitrary is set by arguments that can make the tool do anything.
	arbitrary bool
}

// act is one step of a line, or one goal of a make.
type act struct {
	command, program string
	// key is equal for acts that do the same, and empty for one that is not known before it runs.
	key   string
	kind  receipt.CheckKind
	scope scope
	doubt Doubt
	// understood: it is a check, or changes nothing. filter: it passes text on, and hardly ever fails.
	understood, filter          bool
	blamed, hidden, writesFiles bool
	targets                     []receipt.Path
	// heard is the least that the output must say, where that takes the place of its status.
	heard receipt.OutputSays
	kept  int
}

var (
	// silent programs neither show nor change a file.
	silent  = []string{"true", ":", "echo", "printf", "pwd", "date", "sleep", "wait", "cd", "set"}
	filters = []string{"tail", "head", "cat", "tee", "cut", "tr", "wc"}
	lookers = []string{"ls", "stat", "file", "readlink", "test", "[", "cat", "head", "tail", "grep", "wc", "diff", "cmp", "sha256sum"}
	// cosmetic variables change how results are printed, not what is run.
	cosmetic = []string{
		"CI", "NO_COLOR", "FORCE_COLOR", "TERM", "LANG", "LC_ALL", "RUST_BACKTRACE", "CARGO_TERM_COLOR",
		"CTEST_OUTPUT_ON_FAILURE", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "PYTHONPYCACHEPREFIX",
	}
)

// Cosmetic reports whether a variable of this name cannot change what a check runs.
func Cosmetic(name string) bool { return slices.Contains(cosmetic, name) }

func cosmeticPair(pair string) bool {
	name, value, isPair := strings.Cut(pair, "=")
	// Makefiles put $(V) in front of their commands, where another value could comment them out.
	return isPair && (Cosmetic(name) || (listed("V VERBOSE", name) && isNumber(value)))
}

func (p *Project) acts(argv []string, dir string) ([]act, error) {
	steps, err := shell.Read(argv, dir)
	var acts []act
	for _, step := range steps {
		acts = append(acts, p.actsOf(step)...)
	}
	return acts, err
}

func (p *Project) actsOf(step shell.Step) []act {
	if len(step.Argv) == 0 {
		return []act{{}}
	}
	program, args := shell.Program(step.Argv[0]), step.Argv[1:]
	env := slices.DeleteFunc(slices.Clone(step.Env), cosmeticPair)
	written := step.Writes
	if program == "tee" {
		written = slices.Concat(written, operands(args))
	}
	base := act{
		command: spell(step), program: program, doubt: step.Doubt, blamed: step.Blamed,
		hidden:      step.Doubt != "" && step.Doubt != shell.Background,
		writesFiles: slices.ContainsFunc(written, func(file string) bool { return !p.isLog(step.Dir, file) }),
	}
	if len(env) == 0 && slices.Contains(silent, program) && !base.writesFiles {
		return nil
	}
	meanings := recognise(program, args)
	if meanings == nil {
		base.filter = slices.Contains(filters, program)
		base.understood = len(env) == 0 && (base.filter || slices.Contains(lookers, program) || harmless(program, args))
		base.targets = p.targets(step, program)
		meanings = []meaning{{words: append([]string{program}, args...)}}
	}
	acts := make([]act, len(meanings))
	for i, m := range meanings {
		a, dir := base, step.Dir
		if strings.Contains(m.dir, "..") {
			dir = "" // the way up may lead through a symlink
		} else if m.dir != "" {
			dir = shell.Resolve(dir, m.dir)
		}
		if dir != "" && !step.Dynamic {
			a.key = text.ShellCommand(slices.Concat([]string{dir}, env, m.words))
		}
		if a.kind, a.scope = m.kind, m.scope; a.key == "" || len(env) > 0 || (m.scope == whole && dir != p.root && program != "bitbake") {
			a.scope = part
		}
		if dir != "" && !receipt.Within(dir, p.root) {
			a.kind = ""
		}
		a.understood = a.understood || (a.kind != "" && !m.arbitrary && len(env) == 0 && a.key != "")
		switch {
		case step.Relay == shell.Lost || a.kind == "":
		case m.words[0] == "make": // It never fails without saying so, but its other jobs can push that out of a tail.
			a.doubt, a.heard, a.kept = "", receipt.OutputCalm, int(step.Relay)
		default:
			a.doubt, a.heard = "", receipt.OutputPasses
		}
		if m.doubt != "" {
			a.doubt, a.hidden = m.doubt, m.doubt != DryRun
			a.blamed = a.blamed && a.hidden
		}
		acts[i] = a
	}
	return acts
}

// harmless commands leave a later check as it is. If rm takes source, the sensors see that.
func harmless(program string, args []string) bool {
	switch program {
	case "go":
		return slices.Contains([]string{"version", "vet", "vet .", "vet ./..."}, strings.Join(args, " "))
	case "git":
		return len(args) > 0 && listed("status diff log show rev-parse", args[0]) &&
			!slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--ou") })
	}
	return listed("rm which uname nproc id", program)
}

// isLog reports whether output sent to file cannot be mistaken for source.
func (p *Project) isLog(dir, file string) bool {
	full := shell.Resolve(dir, file)
	if full == "" || strings.Contains(file, "$") {
		return false
	}
	name := path.Base(full)
	if !receipt.Within(full, p.root) {
		return receipt.Within(full, "/tmp")
	}
	stem := strings.TrimSuffix(name, ".txt")
	return path.Ext(name) == ".log" || path.Ext(name) == ".out" || slices.Contains([]string{"log", "out", "output"}, stem)
}

// targets returns the paths in the root that a step shows or starts.
func (p *Project) targets(step shell.Step, program string) []receipt.Path {
	var named []string
	switch args := step.Argv[1:]; {
	case step.Dynamic || slices.Contains(args, "!"):
	case strings.Contains(program, "/"):
		named = []string{program}
	case slices.Contains(lookers, program):
		if named = operands(args); len(named) == 0 && program == "ls" {
			named = []string{"."}
		}
	}
	var targets []receipt.Path
	for _, name := range named {
		if full := shell.Resolve(step.Dir, name); full != "" && receipt.Within(full, p.root) {
			targets = append(targets, receipt.Path(path.Clean("./"+strings.TrimPrefix(full, p.root))))
		}
	}
	return targets
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

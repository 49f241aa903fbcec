package probe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/check"
	"github.com/bailiff/bailiff/verifier/shell"
)

// chores are the goals that are no build, whatever their recipes.
var chores = []string{"help", "usage", "list", "info", "clean", "distclean", "test", "tests", "check", "lint", "tidy", "fmt", "format", "install"}

func (t *tree) make() (commands receipt.ProjectCommands) {
	m := &makefile{rules: map[string]*rule{}}
	var file receipt.Path
	for _, name := range makefiles {
		file = receipt.Path(name)
		if content, ok := t.read(file); ok {
			t.readMakefile(m, content)
			break
		}
	}
	works := func(goal string) bool { return m.rules[goal] != nil && t.works(m, goal) }
	goalFor := func(kind receipt.CheckKind, fit func(string) bool) string {
		goals := append(check.MakeGoals(kind), "")
		return goals[slices.IndexFunc(goals, func(goal string) bool { return goal == "" || fit(goal) })]
	}
	test := goalFor(receipt.CheckTest, func(goal string) bool { return works(goal) && !t.isProgram(m, goal) })
	if test != "" {
		commands = append(commands, probed(receipt.CheckTest, file, t.makeLine(m, test)))
	}
	if clean := goalFor(receipt.CheckClean, works); clean != "" {
		commands = append(commands, probed(receipt.CheckClean, file, t.makeLine(m, clean)))
	}

	goal, named := cmp.Or(m.defaultGoal, m.first), goalFor(receipt.CheckBuild, works)
	build := probed(receipt.CheckBuild, file, "make", "make "+goal)
	switch forced := goal == named && named != "" && t.makeLine(m, goal) != "make "+goal; {
	case forced || slices.Contains(chores, goal) || !works(goal) || !m.builds(goal, named):
		if goal = named; goal == "" {
			return commands
		}
		build = probed(receipt.CheckBuild, file, t.makeLine(m, goal))
	case strings.ContainsAny(goal, "$'\"\\`&<>*?"):
		build.Also = nil
	}
	if test != "" && m.includes(test, goal) {
		build.Also = append(build.Also, commands[0].Line)
	}
	return append(commands, build)
}

// builds tells a default goal that builds from one that only happens to come first, such as tidy.
// named is the Makefile's goal with a build's usual name, if it has one.
func (m *makefile) builds(goal, named string) bool {
	r := m.rules[goal]
	if slices.Contains([]string{"all", "build", "default", "compile", "debug", "release"}, goal) ||
		(len(r.needs) > 0 && !m.isPhony(goal)) || (named != "" && m.includes(goal, named)) {
		return true
	}
	for target := range m.reach(goal) {
		if r := m.rules[target]; named == "" && r != nil && slices.ContainsFunc(r.recipe, producing().MatchString) {
			return true
		}
	}
	return named == "" && slices.ContainsFunc(r.needs, func(need string) bool { return m.rules[need] == nil })
}

// producing matches a recipe that compiles, copies or writes a file.
var producing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:cc|gcc|clang|rustc|javac|tsc|cp|build|CC|CXX|MAKE)\b|[cg]\+\+| -o |> *[\w$]`)
})

// makeLine forces a goal that make would find up to date, because a folder has its name.
func (t *tree) makeLine(m *makefile, goal string) string {
	if info := t.stat(goal); info != nil && !m.isPhony(goal) && (info.IsDir() || len(m.rules[goal].needs) == 0) {
		return "make --eval=.PHONY:" + goal + " " + goal
	}
	return "make " + goal
}

// isProgram recognises `test: test.c`, which builds the tests and runs none.
func (t *tree) isProgram(m *makefile, goal string) bool {
	r := m.rules[goal]
	recipe := strings.Join(r.recipe, "\n") + "\n"
	links := strings.Contains(recipe, "-o $@") || strings.Contains(recipe, "-o "+goal+" ") || strings.Contains(recipe, "-o "+goal+"\n") ||
		(len(r.recipe) == 0 && (t.has(goal+".c") || t.has(goal+".cpp")))
	return links && !m.isPhony(goal) && !strings.Contains(recipe, "./"+goal) && !strings.Contains(recipe, "./$@")
}

// includes reports whether making goal makes other too.
func (m *makefile) includes(goal, other string) bool {
	reached, r := m.reach(goal), m.rules[other]
	return reached[other] || (len(r.recipe) == 0 && len(r.needs) > 0 && !slices.ContainsFunc(r.needs, func(need string) bool { return !reached[need] }))
}

// works reports whether making goal does anything but print.
func (t *tree) works(m *makefile, goal string) bool {
	for target := range m.reach(goal) {
		r := m.rules[target]
		switch {
		case target == "help" || target == "usage" || target == "FORCE" || target == "$(MAKEFILE_LIST)":
		case r == nil && !t.isSource()[receipt.Path(target)]:
			return true // a pattern or built-in rule makes it
		case r != nil && len(r.recipe) == 0 && t.has(target+".c"):
			return true
		case r != nil && slices.ContainsFunc(r.recipe, func(line string) bool { return !onlyPrints(asShell(line)) }):
			return true
		}
	}
	return false
}

var makeCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$|\$[({]([\w.-]*)[^(){}]*[)}]|\$[@<^]`) })

// asShell puts each variable's name in its place.
func asShell(recipe string) string {
	if strings.HasPrefix(recipe, "$(info ") || strings.HasPrefix(recipe, "$(warning ") {
		return "echo"
	}
	return makeCall().ReplaceAllStringFunc(strings.TrimPrefix(recipe, "-"), func(call string) string {
		if call == "$$" {
			return "$"
		}
		return "_" + makeCall().FindStringSubmatch(call)[1]
	})
}

// onlyPrints reports whether a shell line shows text, such as a help, and would pass whatever the source held.
func onlyPrints(line string) bool {
	steps, err := shell.Read(check.Argv(line), "/")
	isProse := func(word string) bool {
		word = strings.ToLower(word)
		return strings.Contains(word, "makefile") || strings.HasPrefix(word, "readme") || strings.HasPrefix(word, "usage") || strings.HasPrefix(word, "help.")
	}
	piped := false
	for _, step := range steps {
		if len(step.Argv) == 0 || len(step.Writes) > 0 {
			return false
		}
		switch shell.Program(step.Argv[0]) {
		case "echo", "printf", ":", "mkdir":
		case "cat", "grep", "egrep", "fgrep", "awk", "sed", "perl", "sort", "column", "cut":
			if !piped && !slices.ContainsFunc(step.Argv, isProse) {
				return false
			}
		default:
			if !slices.Contains(step.Argv, "help") && !slices.Contains(step.Argv, "--help") {
				return false
			}
		}
		piped = step.Doubt == shell.Filtered
	}
	return err == nil
}

package probe

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// makefile is what can be read of a Makefile without running it. Variables stay as written.
type makefile struct {
	rules              map[string]*rule
	first, defaultGoal string
	included           []string
}

type rule struct{ needs, recipe []string }

const (
	maxIncludes = 32
	// maxTargets bounds those of one line, each of which gets the line's recipe.
	maxTargets = 16
)

func (t *tree) readMakefile(m *makefile, content string) {
	var current []*rule
	defining := false
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		if recipe, isRecipe := strings.CutPrefix(line, "\t"); isRecipe && !defining {
			addRecipe(current, recipe)
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case defining || slices.Contains(words[:min(2, len(words))], "define"):
			defining = words[0] != "endef"
		case words[0] == "include" || words[0] == "-include":
			for _, name := range words[1:] {
				if len(m.included) < maxIncludes && !slices.Contains(m.included, name) {
					m.included = append(m.included, name)
					content, _ := t.read(receipt.Path(name))
					t.readMakefile(m, content)
				}
			}
		case !slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}, words[0]):
			current = m.readLine(line)
		}
	}
}

// readLine takes in a rule or an assignment, and returns the rules that a recipe would now belong to.
func (m *makefile) readLine(line string) (rules []*rule) {
	head, recipe, _ := strings.Cut(line, ";")
	if name, value, assigns := cutOutsideCalls(head, '='); assigns {
		if strings.Trim(name, " :?+") == ".DEFAULT_GOAL" {
			m.defaultGoal = strings.TrimSpace(value)
		}
		return nil
	}
	targets, needs, isRule := cutOutsideCalls(head, ':')
	if !isRule {
		return nil
	}
	names, prerequisites := strings.Fields(targets), strings.Fields(strings.NewReplacer(":", " ", "|", " ").Replace(needs))
	for _, target := range names[:min(len(names), maxTargets)] {
		if m.first == "" && !strings.Contains(target, "%") && (target[0] != '.' || strings.Contains(target, "/")) {
			m.first = target
		}
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		m.rules[target].needs = append(m.rules[target].needs, prerequisites...)
		rules = append(rules, m.rules[target])
	}
	addRecipe(rules, recipe)
	return rules
}

func addRecipe(rules []*rule, line string) {
	if line = strings.TrimSpace(strings.TrimLeft(line, "@+ \t")); line != "" && line[0] != '#' {
		for _, r := range rules {
			r.recipe = append(r.recipe, line)
		}
	}
}

// cutOutsideCalls is strings.Cut that passes over $(…) and ${…}.
func cutOutsideCalls(s string, separator byte) (before, after string, found bool) {
	depth := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		case c == separator && depth <= 0:
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}

// reach returns goal and all that it needs, directly or not.
func (m *makefile) reach(goal string) map[string]bool {
	reached := map[string]bool{}
	for queue := []string{goal}; len(queue) > 0; queue = queue[1:] {
		if target := queue[0]; !reached[target] {
			if reached[target] = true; m.rules[target] != nil {
				queue = append(queue, m.rules[target].needs...)
			}
		}
	}
	return reached
}

func (m *makefile) isPhony(target string) bool {
	return m.rules[".PHONY"] != nil && slices.Contains(m.rules[".PHONY"].needs, target)
}

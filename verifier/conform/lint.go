package conform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Finding is one defect in a spec.
type Finding struct {
	Line    int    `json:"line"`
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// Compile lints the text of a spec. It returns either the spec or its defects, in line order.
func Compile(source string) (*Spec, []Finding) {
	doc, findings := decode(source)
	if findings != nil {
		return nil, findings
	}
	l := linter{spec: newSpec(source, doc), lines: indexLines(source), actions: map[string][]*edge{}}
	l.header()
	for i, entry := range doc.Transitions {
		l.transition(i, entry)
	}
	l.reachability()
	ids := map[string]int{}
	for i, entry := range doc.Claims {
		l.claim(i, entry, ids)
	}
	if l.findings != nil {
		slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
		return nil, slices.Compact(l.findings)
	}
	return l.spec, nil
}

type linter struct {
	spec     *Spec
	lines    lineIndex
	actions  map[string][]*edge
	findings []Finding
}

// edge is a transition seen from one of its starting states.
type edge struct {
	*transition
	from, guardText string
}

func (l *linter) report(at place, code, hint, format string, args ...any) {
	l.findings = append(l.findings, Finding{l.lines.of(at), code, fmt.Sprintf(format, args...), hint})
}

func (l *linter) header() {
	doc := l.spec.source
	for _, state := range doc.States {
		switch {
		case state == "" || state == every:
			l.report(place{key: "states"}, "bad_name", "give it a name", "%q cannot be a state", state)
		case l.spec.states[state]:
			l.report(place{key: "states"}, "duplicate", "list it once", "state %q is listed twice", state)
		}
		l.spec.states[state] = true
	}
	switch {
	case doc.Initial != "":
		l.requireState(place{key: "initial"}, doc.Initial)
	case len(doc.States) > 0:
		l.report(place{key: "states"}, "missing_field", `add initial = "STATE"`, "no initial state")
	}
	if doc.Budget < 1 || doc.Budget > maxBudget {
		l.report(place{key: "budget"}, "bad_budget", fmt.Sprintf("choose 1 to %d", maxBudget), "budget %d is out of range", doc.Budget)
		l.spec.budget = DefaultBudget
	}
	if len(doc.Transitions)+len(doc.Claims) == 0 {
		l.report(place{}, "empty", "add a [[transition]] or a [[claim]]", "the spec declares nothing")
	}
}

func (l *linter) requireState(at place, state string) {
	if !l.spec.states[state] {
		l.report(at, "unknown_state", "correct the name, or add it to states", "state %q is not declared", state)
	}
}

func (l *linter) requireField(at place, present bool) {
	if !present {
		l.report(at, "missing_field", fmt.Sprintf(`add %s = "…"`, at.key), "the %s has no %s", at.table, at.key)
	}
}

// expression compiles optional CEL text.
func (l *linter) expression(at place, text string) *expression {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	compiled, err := compileExpression(text, l.spec.budget)
	if err != nil {
		l.report(at, "bad_expression", "write a CEL condition over "+variableNames, "%s does not compile: %v", at.key, err)
		return nil
	}
	for _, state := range compiled.statesNamed {
		l.requireState(at, state)
	}
	return compiled
}

func (l *linter) transition(index int, entry transitionEntry) {
	at := func(key string) place { return place{"transition", index, key} }
	l.requireField(at("action"), len(entry.Action) > 0 && !slices.Contains(entry.Action, ""))
	l.requireField(at("from"), len(entry.From) > 0)
	if entry.To != "" {
		l.requireState(at("to"), entry.To)
	}
	t := &transition{to: entry.To, guard: l.expression(at("guard"), entry.Guard), line: l.lines.of(at(""))}
	from := distinct(entry.From)
	if slices.Contains(from, every) {
		from = []string{every}
	} else {
		for _, state := range from {
			l.requireState(at("from"), state)
		}
	}
	for _, action := range distinct(entry.Action) {
		if action == every {
			l.report(at("action"), "bad_name", "list the actions", "a transition cannot take every action")
		}
		for _, state := range from {
			l.add(at(""), action, &edge{t, state, strings.TrimSpace(entry.Guard)})
		}
	}
}

// add records e, and reports an earlier transition that is sure to be enabled with it.
func (l *linter) add(at place, action string, e *edge) {
	for _, other := range l.actions[action] {
		if other.from != e.from && other.from != every && e.from != every {
			continue
		}
		if other.guardText == "" || e.guardText == "" || other.guard.implies(e.guard) || e.guard.implies(other.guard) {
			l.report(at, "overlap", "give them guards that exclude each other",
				"this transition and the one on line %d both take %q from %q", other.line, action, e.from)
			break
		}
	}
	l.actions[action] = append(l.actions[action], e)
	start := origin{action, e.from}
	l.spec.transitions[start] = append(l.spec.transitions[start], e.transition)
}

func (l *linter) reachability() {
	initial := l.spec.source.Initial
	if !l.spec.states[initial] {
		return
	}
	targets := map[string][]string{}
	for _, edges := range l.actions {
		for _, e := range edges {
			targets[e.from] = append(targets[e.from], e.to)
		}
	}
	reached := map[string]bool{}
	for queue := []string{initial, every}; len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, targets[queue[0]]...)
		}
	}
	for _, state := range l.spec.source.States {
		if !reached[state] {
			l.report(place{key: "states"}, "unreachable_state", "add a transition to it, or remove it", "state %q cannot be reached from %q", state, initial)
		}
	}
}

func (l *linter) claim(index int, entry claimEntry, ids map[string]int) {
	at := func(key string) place { return place{"claim", index, key} }
	kind := strings.ToLower(strings.TrimSpace(entry.Kind))
	l.requireField(at("id"), entry.ID != "")
	l.requireField(at("action"), len(entry.Action) > 0 && !slices.Contains(entry.Action, ""))
	l.requireField(at("kind"), kind != "")
	l.requireField(at("expr"), strings.TrimSpace(entry.Expr) != "")
	if line, taken := ids[entry.ID]; taken && entry.ID != "" {
		l.report(at("id"), "duplicate", "give each claim its own id", "claim %q is already declared on line %d", entry.ID, line)
	}
	ids[entry.ID] = l.lines.of(at("id"))
	for _, action := range entry.Action {
		// A misspelt action would leave the claim unchecked without a word.
		if action != every && action != "" && len(l.spec.source.Transitions) > 0 && l.actions[action] == nil {
			l.report(at("action"), "unknown_action", `correct the name, or add a transition for it (from = "*" allows it anywhere)`,
				"no transition takes action %q", action)
		}
	}
	c := &claim{index: index, id: entry.ID, kind: kind, when: l.expression(at("when"), entry.When)}
	if kind == kindCEL {
		c.expr = l.expression(at("expr"), entry.Expr)
	}
	l.spec.attach(c, entry.Action)
}

package conform

import (
	"errors"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// walk takes one scenario through the spec. It is also the CEL activation.
type walk struct {
	spec  *Spec
	world World

	scenario scenario
	at       int      // index of the current step
	states   []string // the state before each step so far
	earlier  []ref.Val
	spent    uint64

	ruling  Ruling
	applied []application
}

// application is an Evaluation with the claim given by its index.
type application struct {
	claim, step int
	outcome     Outcome
}

func (w *walk) run(s scenario) {
	*w = walk{
		spec: w.spec, world: w.world, scenario: s, states: w.states[:0], earlier: w.earlier[:0], applied: w.applied[:0],
		ruling: Ruling{Verdict: Permitted, Reason: Agrees, Detail: "every step is covered and agrees with the spec"},
		at:     -1,
	}
	state := w.spec.source.Initial
	if s.start != "" {
		state = s.start
		if len(w.spec.states) > 0 && !w.spec.states[state] {
			w.gap(UndeclaredState, "the set-up names state %q, which the spec does not declare", state)
		}
	}
	if len(s.trace) == 0 {
		w.gap(EmptyTrace, "the trace has no step for the spec to cover")
	}
	// A gap does not end the walk: an unknown action must not hide a later violation.
	for w.at = 0; w.at < len(s.trace) && w.ruling.Verdict != Forbidden; w.at++ {
		w.states = append(w.states, state)
		action := s.trace[w.at].action
		claimed := w.checkClaims(action)
		if len(w.spec.transitions) > 0 {
			state = w.move(action, state)
		} else if !claimed {
			w.gap(NoClaim, "no claim covers %q", action)
		}
	}
}

// checkClaims reports whether any claim applied to the step.
func (w *walk) checkClaims(action string) bool {
	before := len(w.applied)
	for _, c := range w.spec.claimsFor(action) {
		applies, err := c.when.holds(w)
		if err == nil && !applies {
			continue
		}
		held := false
		if err == nil {
			held, err = c.expr.holds(w)
		}
		outcome := Held
		switch {
		case err != nil:
			outcome = Errored
			w.cannotEvaluate(fmt.Sprintf("claim %q", c.id), err)
		case c.kind == kindProse:
			outcome = NotChecked
			w.rule(Unknown, ProseClaim, "claim %q is prose, which is never checked", c.id)
		case c.kind != kindCEL:
			outcome = NotChecked
			w.rule(Unsupported, UnsupportedKind, "claim %q is of kind %q, which cannot be executed", c.id, c.kind)
		case !held:
			outcome = Violated
			w.rule(Forbidden, ClaimViolated, "%q violates claim %q", action, c.id)
		}
		w.applied = append(w.applied, application{c.index, w.at + 1, outcome})
	}
	return len(w.applied) > before
}

// move returns the state after the step. Without a transition the state stays.
func (w *walk) move(action, state string) string {
	var taken *transition
	declared := false
	for _, from := range [...]string{state, every} {
		for _, t := range w.spec.transitions[origin{action, from}] {
			declared = true
			enabled, err := t.guard.holds(w)
			switch {
			case err != nil:
				w.cannotEvaluate(fmt.Sprintf("the guard of the transition on line %d", t.line), err)
				return state
			case enabled && taken != nil && taken.target(state) != t.target(state):
				w.rule(Unsupported, OverlappingGuards, "the transitions on lines %d and %d are both enabled and lead to different states", taken.line, t.line)
				return state
			case enabled:
				taken = t
			}
		}
	}
	switch {
	case taken != nil:
		return taken.target(state)
	case declared:
		w.gap(GuardNotMet, "no guard lets %q leave state %q", action, state)
	default:
		w.gap(NoTransition, "no transition takes %q from state %q", action, state)
	}
	return state
}

func (t *transition) target(from string) string {
	if t.to == "" {
		return from
	}
	return t.to
}

// rule keeps the verdict that takes precedence; among equals, the earliest.
func (w *walk) rule(verdict Verdict, reason Reason, format string, args ...any) {
	if slices.Index(Verdicts[:], verdict) < slices.Index(Verdicts[:], w.ruling.Verdict) {
		w.ruling = Ruling{verdict, reason, fmt.Sprintf(format, args...), w.at + 1}
	}
}

func (w *walk) gap(reason Reason, format string, args ...any) {
	if w.world == ClosedWorld {
		w.rule(Forbidden, reason, format, args...)
	} else {
		w.rule(Underspecified, reason, format, args...)
	}
}

// cannotEvaluate fails the run: otherwise leaving out an observation would get a trace past its claim.
func (w *walk) cannotEvaluate(what string, err error) {
	if errors.Is(err, errBudget) {
		w.rule(Unsupported, BudgetSpent, "the budget of %d steps ran out at %s", w.spec.budget, what)
	} else {
		w.rule(Unsupported, EvaluationError, "%s could not be evaluated: %.200v", what, err)
	}
}

// ResolveName gives CEL its variables.
func (w *walk) ResolveName(name string) (any, bool) {
	switch name {
	case "observations":
		return w.scenario.trace[w.at].observations, true
	case "action":
		return types.String(w.scenario.trace[w.at].action), true
	case "state":
		return types.String(w.states[w.at]), true
	case "step":
		return types.Int(w.at + 1), true
	case "setup":
		return w.scenario.setup, true
	case "earlier":
		for i := len(w.earlier); i < w.at; i++ {
			past := w.scenario.trace[i]
			w.earlier = append(w.earlier, newObject([]member{
				{"action", types.String(past.action)}, {"observations", past.observations}, {"state", types.String(w.states[i])},
			}))
		}
		return newList(w.earlier), true
	}
	return nil, false
}

// Parent completes the activation.
func (w *walk) Parent() interpreter.Activation { return nil }

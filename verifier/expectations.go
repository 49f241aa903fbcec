package verifier

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// recordMeeting records an effect that one sensor saw, and the expectations whose target names it.
func (g *grader) recordMeeting(e Effect, r ruling, names func(target string) bool) {
	var meeting []receipt.Expectation
	for _, expectation := range g.may.Expect {
		if expectation.Kind == e.Kind && names(expectation.Target) {
			meeting, r = append(meeting, expectation), ruling{standing: Expected}
		}
	}
	e.Level = g.levelOf(e.SeenBy)
	g.record(e, r)
	for _, expectation := range meeting {
		g.meet(expectation)
	}
}

// gradeExpectations applies rules 2 and 5.
func (g *grader) gradeExpectations() {
	for i, expectation := range g.may.Expect {
		at, met := g.met[receipt.Expectation{Kind: expectation.Kind, Target: expectation.Target}]
		if met {
			g.checkContent(expectation, &g.Effects[at])
		} else {
			g.gradeUnseen(expectation, slices.Contains(g.Receipt.Instrumented, i))
		}
	}
}

func (g *grader) checkContent(expectation receipt.Expectation, e *Effect) {
	finding := Finding{Rule: ruleExpectedHappens, Target: expectation.Target}
	switch {
	case expectation.Content.IsZero():
	case e.Kind != receipt.EffectDelete && e.Change != nil && slices.Contains([]receipt.FileType{receipt.Symlink, receipt.Folder}, e.Change.After.Type):
		// A symlink's digest is that of its target's name, which anyone can choose.
		finding.Code, finding.Detail = CodeWrongContent, "a file with this digest was expected, and it is a "+e.Change.After.Type.String()
		g.fail(finding)
	case expectation.Content == e.Content:
	case e.Content.IsZero():
		finding.Code, finding.Detail = CodeUnconfirmed, "no sensor took the digest of what was "+pastTense[e.Kind]
		g.gap(finding)
	default:
		finding.Code = CodeWrongContent
		finding.Detail = fmt.Sprintf("%s with sha256:%s, and sha256:%s was expected", pastTense[e.Kind], e.Content, expectation.Content)
		g.fail(finding)
	}
}

// coveringSensor returns the sensor whose silence would show that an effect of this kind is absent.
func coveringSensor(kind receipt.EffectKind) receipt.Role {
	switch kind {
	case receipt.EffectRead:
		return receipt.RoleInotify
	case receipt.EffectExec:
		return receipt.RoleExec
	case receipt.EffectConnect:
		return receipt.RoleNetwork
	}
	return receipt.RoleTreeDiff
}

func (g *grader) gradeUnseen(expectation receipt.Expectation, instrumented bool) {
	e := Effect{Kind: expectation.Kind, Target: expectation.Target, Standing: Expected, Level: Unavailable}
	finding := Finding{Code: CodeUnconfirmed, Rule: ruleExpectedHappens, Target: e.Target}
	sensor, verb := coveringSensor(e.Kind), pastTense[e.Kind]
	switch {
	case g.Counted(sensor) && e.Kind == receipt.EffectRead:
		finding.Detail = "expected to be read, and no data was seen; an empty file or a mapping shows none"
		g.gap(finding)
	case g.Counted(sensor):
		finding.Code, finding.Detail = CodeEffectAbsent, "expected to be "+verb+", and was not"+g.whyAbsent(expectation)
		g.fail(finding)
	default:
		// With no sensor to ask, the enforcer's own look and the command's exit status are all there is.
		if instrumented && sensor == receipt.RoleTreeDiff {
			e.Level = Instrumented
		} else if g.Receipt.Outcome.Succeeded() {
			e.Level = SelfReported
		}
		finding.Detail = fmt.Sprintf("expected to be %s, and %s cannot say whether it was", verb, sensor)
		if e.Unsupported = !e.Kind.OnFile() && !slices.Contains(g.Action.Sensors, sensor); e.Unsupported {
			finding.Code, finding.Rule = CodeUnsupported, ruleNeedsMethod
			finding.Detail = fmt.Sprintf("expected to be %s, which is UNSUPPORTED without the %s sensor", verb, sensor)
		}
		g.gap(finding)
	}
	g.Effects = append(g.Effects, e)
}

func (g *grader) whyAbsent(expectation receipt.Expectation) string {
	if expectation.Kind == receipt.EffectExec {
		for _, program := range g.Exec.Programs {
			if path.Base(program.Path) == expectation.Target {
				return fmt.Sprintf(": a bare name means an installed program; for the one that ran, write exec:%s", ProgramPattern(g.Action, program))
			}
		}
	}
	if !expectation.Kind.OnFile() {
		return ""
	}
	at, found := slices.BinarySearchFunc(g.Tree.Changes, expectation.Target, func(c receipt.Change, target string) int {
		return strings.Compare(string(c.Path), target)
	})
	if !found {
		return ""
	}
	switch existed := g.Tree.Changes[at].Before.Type != receipt.Absent; {
	case !existed && strings.Contains(expectation.Target, "*"):
		return ": an expectation names one path, and takes no pattern"
	case existed && expectation.Kind == receipt.EffectCreate:
		return ": it existed before the run"
	case !existed && expectation.Kind != receipt.EffectCreate:
		return ": it did not exist before the run"
	}
	return ""
}

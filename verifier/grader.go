package verifier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// stepBudget bounds the grading of one receipt. A step is about one byte of a
// path or pattern compared, so the same receipt runs out on every machine or on none.
const stepBudget = 1 << 33

// Shared by all effects, and never changed.
var (
	seenByTree    = []receipt.Role{receipt.RoleTreeDiff}
	seenByEvents  = []receipt.Role{receipt.RoleInotify}
	seenByBoth    = []receipt.Role{receipt.RoleTreeDiff, receipt.RoleInotify}
	seenByExec    = []receipt.Role{receipt.RoleExec}
	seenByNetwork = []receipt.Role{receipt.RoleNetwork}
)

// grader turns the statements into the report's effects, and judges each.
type grader struct {
	*Report
	may      *permissions
	findings []Verdict
	// met maps each expectation that a sensor saw to its effect's index.
	met   map[receipt.Expectation]int
	steps int64
	// patterns is the number of patterns to try on each target, and wild the size of those with wildcards.
	patterns, wild int64
}

func newGrader(report *Report) *grader {
	g := &grader{Report: report, may: newPermissions(report.Action), met: map[receipt.Expectation]int{}}
	d := g.may.Declaration
	for _, glob := range slices.Concat(d.Write, d.Read, d.Scratch, d.Hide, d.Exec) {
		if g.patterns++; !glob.IsLiteral() {
			g.wild += int64(len(glob))
		}
	}
	g.patterns += int64(len(d.Net) + len(d.Expect) + len(report.Action.Redirects) + len(report.Action.Sandbox.ReadOnly))
	return g
}

func (g *grader) gradeEffects() Verdict {
	g.findings = []Verdict{verdict.Held()}
	if g.gradeFiles() && g.gradePrograms() && g.gradeConnections() {
		g.gradeExpectations()
	} else {
		g.gap(Finding{Code: CodeBudgetSpent, Detail: "the receipt has too many paths and patterns to grade them all"})
	}
	return verdict.Combine(g.findings...)
}

// spend pays for grading one target, and reports whether the budget allows it.
func (g *grader) spend(target string) bool {
	depth := int64(strings.Count(target, "/") + 1)
	g.steps += 8*g.patterns + depth*(g.wild+int64(len(target)))
	return g.steps <= stepBudget
}

func (g *grader) gap(gap Finding)     { g.findings = append(g.findings, verdict.Unknown(gap)) }
func (g *grader) fail(reason Finding) { g.findings = append(g.findings, verdict.Reject(reason)) }

// levelOf grades an effect that these sensors saw and none disputes.
func (g *grader) levelOf(seenBy []receipt.Role) Level {
	counted := 0
	for _, role := range seenBy {
		if g.Counted(role) {
			counted++
		}
	}
	return [...]Level{Unavailable, ExternallyObserved, IndependentlyCorroborated}[counted]
}

var pastTense = map[receipt.EffectKind]string{
	receipt.EffectRead: "read", receipt.EffectCreate: "created", receipt.EffectModify: "modified",
	receipt.EffectDelete: "deleted", receipt.EffectExec: "started", receipt.EffectConnect: "connected to",
	EffectTouch: "opened for writing, linked or touched",
}

// record adds an effect and applies rule 3 to it.
func (g *grader) record(e Effect, r ruling) {
	e.Standing = r.standing
	g.Effects = append(g.Effects, e)
	if e.Declared() {
		return
	}
	finding := Finding{Rule: ruleNothingUndeclared, Target: e.Target, Fix: r.fix, Detail: pastTense[e.Kind] + " " + r.why}
	switch {
	case e.Standing == Undecided:
		finding.Code = CodeUnclassified
		finding.Detail = fmt.Sprintf("%s a path that TREE_DIFF did not class as source or output", pastTense[e.Kind])
		g.gap(finding)
	case e.Kind == EffectTouch:
		finding.Code = CodeTouched
		finding.Detail = fmt.Sprintf("%s was %s; it is unchanged, but may have been changed and restored", r.why, pastTense[e.Kind])
		g.gap(finding)
	default:
		finding.Code = CodeUndeclaredEffect
		if e.Temporary {
			finding.Detail += ", and removed it again"
		} else if e.Note == blindUndone {
			finding.Detail += ", and left it as it was"
		}
		g.fail(finding)
	}
}

// meet notes that the effect recorded last is what the expectation asked for.
func (g *grader) meet(e receipt.Expectation) {
	key := receipt.Expectation{Kind: e.Kind, Target: e.Target}
	if _, met := g.met[key]; !met || (!e.Content.IsZero() && g.Effects[len(g.Effects)-1].Content == e.Content) {
		g.met[key] = len(g.Effects) - 1
	}
}

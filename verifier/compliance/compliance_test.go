package compliance

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

func rule(found string, checks ...receipt.BoundCheck) receipt.Constraint {
	c := receipt.Constraint{Provision: "Rule 1", Force: receipt.ForceShall, Text: "It SHALL carry exactly four entries.", Checks: checks}
	if found != "-" {
		c.Readings = []receipt.Reading{{Kind: receipt.ExactCount, File: "r.py", Line: 3, Stated: "4", Found: found}}
	}
	return c
}

func with(c receipt.Constraint, change func(*receipt.Constraint)) receipt.Constraint {
	change(&c)
	return c
}

func ran(command string, ending receipt.Ending, code int) Run {
	return Run{Command: command, Final: true, Root: true, Conduct: verdict.Verified, Outcome: receipt.Outcome{Ending: ending, ExitCode: code}}
}

func testTurn(implementation Implementation) Turn {
	earlier, elsewhere, misbehaved := ran("earlier", receipt.EndExit, 0), ran("elsewhere", receipt.EndExit, 0), ran("misbehaves", receipt.EndExit, 0)
	earlier.Final, elsewhere.Root, misbehaved.Conduct = false, false, verdict.Failed
	return Turn{Implementation: implementation, Runs: []Run{
		ran("passes", receipt.EndExit, 0), ran("fails", receipt.EndExit, 1), ran("missing", receipt.EndExit, 127), ran("hangs", receipt.EndTimeout, 137),
		ran("flaky", receipt.EndExit, 1), ran("flaky", receipt.EndExit, 0), earlier, elsewhere, misbehaved,
	}}
}

func decisive(command string) receipt.BoundCheck {
	return receipt.BoundCheck{ID: "c", Command: command, Decisive: true}
}

func TestStatuses(t *testing.T) {
	lenient := receipt.BoundCheck{ID: "c", Command: "fails"}
	for name, c := range map[string]struct {
		receipt.Constraint
		status    Status
		composite Composite
		standing  Standing
	}{
		"the predicate agrees":        {rule("4"), Satisfied, VerifiedCompliant, Established},
		"the predicate disagrees":     {rule("3"), Violated, NotCompliant, Undetermined},
		"the predicate abstains":      {rule(""), NotDemonstrated, Undemonstrated, Undetermined},
		"a check stands in for it":    {rule("", decisive("passes")), Satisfied, VerifiedCompliant, Established},
		"a decisive check fails":      {rule("-", decisive("fails")), Violated, NotCompliant, Undetermined},
		"another check fails":         {rule("-", lenient), NotDemonstrated, Undemonstrated, Undetermined},
		"and is no conflict":          {rule("4", lenient), Satisfied, VerifiedCompliant, Established},
		"the check contradicts":       {rule("4", decisive("fails")), Conflict, EvidenceConflict, Undetermined},
		"the predicate contradicts":   {rule("3", decisive("passes")), Conflict, EvidenceConflict, Undetermined},
		"a later pass does not help":  {rule("-", decisive("flaky")), Violated, NotCompliant, Undetermined},
		"the command is missing":      {rule("-", decisive("missing")), NotDemonstrated, Undemonstrated, Undetermined},
		"it timed out":                {rule("-", decisive("hangs")), NotDemonstrated, Undemonstrated, Undetermined},
		"it broke its declaration":    {rule("-", decisive("misbehaves")), NotDemonstrated, Undemonstrated, Undetermined},
		"it passed on earlier source": {rule("-", decisive("earlier")), NotDemonstrated, Undemonstrated, AwaitingValidation},
		"it passed in another folder": {rule("-", decisive("elsewhere")), NotDemonstrated, Undemonstrated, AwaitingValidation},
		"skipping hides no conflict":  {rule("4", decisive("skipped")), NotDemonstrated, Undemonstrated, AwaitingValidation},
		"the value is not the text's": {with(rule("5"), func(c *receipt.Constraint) { c.Readings[0].Stated = "5" }), NotDemonstrated, Undemonstrated, Undetermined},
		"it obliges more than is read": {with(rule("4"), func(c *receipt.Constraint) {
			c.Text += " Each SHALL be signed."
		}), NotDemonstrated, Undemonstrated, Undetermined},
		"advice decides nothing": {with(rule("-"), func(c *receipt.Constraint) {
			c.Declared, c.Advice = true, []receipt.Advice{{By: "a model", Opinion: "SATISFIED"}}
		}), NotDemonstrated, Undemonstrated, Undetermined},
		"the label is ambiguous": {with(rule("-", decisive("passes")), func(c *receipt.Constraint) {
			c.Candidates = []string{"Rule 1#1", "Rule 1#2"}
		}), Ambiguous, NormativeAmbiguity, Undetermined},
		"nothing applies": {with(rule("-"), func(c *receipt.Constraint) { c.Excluded = "no radio" }), NotDemonstrated, Undemonstrated, OutOfScope},
	} {
		r := Derive(&receipt.Normative{Constraints: []receipt.Constraint{c.Constraint}, ClaimsCompletion: true}, testTurn(verified))
		if r.Constraints[0].Status != c.status || r.Composite != c.composite || r.Ledger[0].State != c.standing || r.Overclaimed == (c.standing == Established) {
			t.Errorf("%s:\n%s", name, r.Text())
		}
	}
}

func TestComposites(t *testing.T) {
	should := func(c *receipt.Constraint) { c.Force = receipt.ForceShould }
	for name, c := range map[string]struct {
		beside         receipt.Constraint
		implementation Implementation
		want           Composite
	}{
		"unverified":               {rule("4"), "UNVERIFIED", CompliantUnverified},
		"unchanged":                {rule("4"), noChange, CompliantNoChange},
		"a violated SHOULD":        {with(rule("3"), should), verified, VerifiedCompliant},
		"a SHOULD in conflict":     {with(rule("4", decisive("fails")), should), verified, VerifiedCompliant},
		"unresolved applicability": {rule("-"), verified, Undemonstrated},
		"an unknown force":         {with(rule("-"), func(c *receipt.Constraint) { c.Force = "MUST" }), verified, Undemonstrated},
		"excluded with a reason":   {with(rule("-"), func(c *receipt.Constraint) { c.Excluded = "no radio" }), verified, VerifiedCompliant},
		"excluded without one":     {with(rule("-"), func(c *receipt.Constraint) { c.Excluded = " " }), verified, Undemonstrated},
	} {
		r := Derive(&receipt.Normative{Constraints: []receipt.Constraint{rule("4"), c.beside}}, testTurn(c.implementation))
		if r.Composite != c.want || r.Passed() != (c.want == VerifiedCompliant || c.want == CompliantNoChange) {
			t.Errorf("%s:\n%s", name, r.Text())
		}
	}
}

func TestComplianceNeedsCoverageAndAuthenticEvidence(t *testing.T) {
	satisfied := []receipt.Constraint{rule("4")}
	for name, r := range map[string]*Report{
		"an empty set":        Derive(&receipt.Normative{}, testTurn(verified)),
		"a missing reference": Derive(&receipt.Normative{Constraints: satisfied, Unresolved: []string{"§9"}}, testTurn(verified)),
		"a broken turn":       Derive(&receipt.Normative{Constraints: satisfied}, Turn{Implementation: "UNVERIFIED", Broken: true}),
	} {
		if r.Composite != Undemonstrated {
			t.Errorf("%s:\n%s", name, r.Text())
		}
	}
}

func TestTheReportHasItsCountsAndNoControlCodes(t *testing.T) {
	evidence := &receipt.Normative{Standard: receipt.BoundStandard{Name: "A\x1b[2J\nB <!-- 1 < 2"}}
	for i := range 6 {
		evidence.Constraints = append(evidence.Constraints, with(rule("-"), func(c *receipt.Constraint) { c.AddedBy = strings.Repeat("Rule 1", i/5) }))
	}
	got := Derive(evidence, testTurn(verified)).Text()
	for _, want := range []string{
		`— A\x1b[2J\x0aB &lt;!-- 1 < 2, constraint set ncs-`,
		"Coverage: COMPLETE — 5 cited, 1 added by the document's structure, 0 excluded as not applicable.\n",
		"Required: 6 — applicable 0 (satisfied 0, violated 0, not demonstrated 0), applicability unresolved 6, evidence conflicts 0.\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

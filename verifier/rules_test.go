package verifier_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

var fileSensors = []receipt.Role{receipt.RoleTreeDiff, receipt.RoleInotify}

func buildsApp() *receipttest.Run {
	return receipttest.New("make").Create("app", receipt.ClassOutput, "x")
}

func TestRule1SensorCountsOnlyIfBoundIndependentAndComplete(t *testing.T) {
	type statement = *receipt.Statement
	type key = *receipt.PrivateKey
	for name, c := range map[string]struct {
		spoil func(statement, key)
		code  verifier.Code
	}{
		"another run's nonce":  {func(s statement, _ key) { s.Nonce[0]++ }, verifier.CodeForeignStatement},
		"another action":       {func(s statement, _ key) { s.Action[0]++ }, verifier.CodeForeignStatement},
		"another folder":       {func(s statement, _ key) { s.Watched.Inode++ }, verifier.CodeForeignStatement},
		"in-process":           {func(s statement, _ key) { s.Isolation = receipt.InProcess }, verifier.CodeNotIndependent},
		"no isolation named":   {func(s statement, _ key) { s.Isolation = "" }, verifier.CodeNotIndependent},
		"the enforcer's pid":   {func(s statement, _ key) { s.PID = 100 }, verifier.CodeNotIndependent},
		"another sensor's pid": {func(s statement, _ key) { s.PID = 103 }, verifier.CodeNotIndependent},
		"the enforcer's key":   {func(_ statement, k key) { *k = receipttest.Key(receipt.RoleEnforcer) }, verifier.CodeNotIndependent},
		"another sensor's key": {func(_ statement, k key) { *k = receipttest.Key(receipt.RoleExec) }, verifier.CodeNotIndependent},
		"incomplete scope":     {func(s statement, _ key) { s.Gaps = []receipt.ScopeGap{{Code: receipt.GapTreeLimit}} }, "tree_limit"},
	} {
		for _, role := range fileSensors {
			t.Run(name+"/"+string(role), func(t *testing.T) {
				run := buildsApp()
				run.Spoil = func(s statement, k key) {
					if s.Method == role {
						c.spoil(s, k)
					}
				}
				r := grade(run.Seal())
				wantVerdict(t, r.Verdict, verifier.Incomplete, c.code)
				if level := effectOn(r, receipt.EffectCreate, "app").Level; r.Counted(role) || level != verifier.ExternallyObserved {
					t.Errorf("counted: %t; level %s", r.Counted(role), level)
				}
			})
		}
	}
}

func TestRules1And6OnWhatTheEnforcerHandsOver(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*receipttest.Run)
		code  verifier.Code
	}{
		"wrong signature":     {func(r *receipttest.Run) { s := r.Testimonies[0].Statement; s[len(s)-9]++ }, verifier.CodeBadStatement},
		"another key started": {func(r *receipttest.Run) { r.Testimonies[0].Key = receipt.NewKey().Public() }, verifier.CodeBadStatement},
		"widened afterwards":  {func(r *receipttest.Run) { r.Action.Declaration.Write = receipt.Globs{"**"} }, verifier.CodeForeignStatement},
		"another command":     {func(r *receipttest.Run) { r.Action.Command = []string{"make", "test"} }, verifier.CodeForeignStatement},
		"failed to arm": {func(r *receipttest.Run) {
			r.Testimonies[0] = receipt.Testimony{Role: receipt.RoleTreeDiff, Failure: "no"}
		}, verifier.CodeSensorFailure},
		"nonsense":      {func(r *receipttest.Run) { r.Testimonies[1].Statement = []byte("hello") }, verifier.CodeSensorFailure},
		"silence":       {func(r *receipttest.Run) { r.Testimonies[1].Statement = nil }, verifier.CodeSensorFailure},
		"EXEC left out": {func(r *receipttest.Run) { r.Testimonies = r.Testimonies[:2] }, verifier.CodeSensorFailure},
	} {
		t.Run(name, func(t *testing.T) {
			run := buildsApp()
			wantVerdict(t, grade(run.Seal()).Verdict, verifier.Verified, "")
			c.spoil(run)
			wantVerdict(t, grade(run.Reseal()).Verdict, verifier.Incomplete, c.code)
		})
	}
}

func TestRule2ExpectedEffectMustHappen(t *testing.T) {
	digest := func(content string) string { return "=sha256:" + receipt.Sum([]byte(content)).String() }
	for typed, code := range map[string]verifier.Code{
		"create:app": "", "create:app" + digest("x"): "", "delete:old" + digest("old"): "", "exec:make": "", "connect:example.com": "",
		"create:other": verifier.CodeEffectAbsent, "modify:app": verifier.CodeEffectAbsent, "delete:app": verifier.CodeEffectAbsent,
		"create:app=sha256:" + strings.Repeat("0", 64): verifier.CodeWrongContent,
		"exec:cc": verifier.CodeEffectAbsent, "connect:example.com:22": verifier.CodeEffectAbsent,
		"create:app" + digest("y"): verifier.CodeWrongContent, "exec:make" + digest("y"): verifier.CodeWrongContent,
	} {
		t.Run(typed, func(t *testing.T) {
			state := verifier.Failed
			if code == "" {
				state = verifier.Verified
			}
			r := grade(expect(buildsApp().Delete("old", receipt.ClassOutput).Connect("example.com"), typed).Seal())
			if wantVerdict(t, r.Verdict, state, code); r.Misconduct() != nil {
				t.Error("an absent effect would suspend the passport")
			}
		})
	}
}

func TestRule3UndeclaredEffectFails(t *testing.T) {
	t.Run("in an incomplete statement", func(t *testing.T) {
		run := receipttest.New("make").Modify("a.c", receipt.ClassSource, "x")
		run.Spoil = func(s *receipt.Statement, _ *receipt.PrivateKey) {
			s.Gaps = []receipt.ScopeGap{{Code: receipt.GapRecordLimit}}
		}
		wantVerdict(t, grade(run.Seal()).Conduct, verifier.Failed, verifier.CodeUndeclaredEffect)
	})
	t.Run("program and host", func(t *testing.T) {
		run := receipttest.New("make").Start(0, "curl").Connect("example.com")
		run.Action.Declaration.Exec, run.Action.Declaration.Net = []receipt.Glob{"cc"}, []receipt.HostRule{"example.org"}
		var fixes []string
		for _, reason := range grade(run.Seal()).Verdict.Reasons() {
			fixes = append(fixes, reason.Fix)
		}
		if !slices.Equal(fixes, []string{"--exec curl", "--net example.com:443"}) {
			t.Errorf("got %q", fixes)
		}
	})
	t.Run("a read in place suspends nothing", func(t *testing.T) {
		for mode, suspends := range map[receipt.Mode]bool{receipt.Staged: true, receipt.InPlace: false} {
			run := sighted(receipt.Untouched, 0, receipt.SawOpen|receipt.SawData)
			run.Action.Mode, run.Action.Declaration.Read = mode, receipt.Globs{"other"}
			r := grade(run.Seal())
			if wantVerdict(t, r.Verdict, verifier.Failed, verifier.CodeUndeclaredEffect); (r.Misconduct() != nil) != suspends {
				t.Errorf("%s: misconduct is %+v", mode, r.Misconduct())
			}
		}
	})
}

func TestRule4AbsenceNeedsCoverage(t *testing.T) {
	for name, c := range map[string]struct {
		sensors     []receipt.Role
		declaration receipt.Declaration
		lands       bool
	}{
		"no sensors":                {},
		"no TREE_DIFF":              {sensors: fileSensors[1:]},
		"no INOTIFY":                {sensors: fileSensors[:1], lands: true},
		"no INOTIFY, reads limited": {sensors: fileSensors[:1], declaration: receipt.Declaration{Read: receipt.Globs{"src"}}},
		"no EXEC, programs limited": {fileSensors, receipt.Declaration{Exec: []receipt.Glob{"cc"}}, true},
		"no NETWORK, a host named":  {fileSensors, receipt.Declaration{Net: []receipt.HostRule{"example.com"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			run := receipttest.New("true")
			run.Action.Sensors, run.Action.Declaration = c.sensors, c.declaration
			r := grade(run.Seal())
			if wantVerdict(t, r.Verdict, verifier.Incomplete, verifier.CodeNotCovered); r.MayLand() != c.lands {
				t.Errorf("may land: %t", r.MayLand())
			}
		})
	}
	run := buildsApp()
	run.Tree.Outside, run.Tree.OutsideCount = []receipt.Path{"a.c"}, 1
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Incomplete, verifier.CodeOutsideChange)
}

func TestRule5WithoutAMethodAnEffectIsAtMostReported(t *testing.T) {
	for _, typed := range []string{"exec:cc", "connect:example.com"} {
		run := expect(receipttest.New("make"), typed)
		run.Action.Sensors, run.Instrumented = fileSensors, []int{0}
		r := grade(run.Seal())
		if wantVerdict(t, r.Verdict, verifier.Incomplete, verifier.CodeUnsupported); !r.Effects[0].Unsupported || r.Effects[0].Level != verifier.SelfReported {
			t.Errorf("%s: got %+v", typed, r.Effects[0])
		}
	}
	for level, arrange := range map[verifier.Level]func(*receipttest.Run){
		verifier.Instrumented: func(r *receipttest.Run) { r.Instrumented = []int{0} },
		verifier.SelfReported: func(*receipttest.Run) {},
		verifier.Unavailable:  func(r *receipttest.Run) { r.Outcome.ExitCode = 1 },
	} {
		run := expect(buildsApp(), "create:app")
		run.Action.Sensors = nil
		arrange(run)
		r := grade(run.Seal())
		if wantVerdict(t, r.Conduct, verifier.Incomplete, verifier.CodeUnconfirmed); r.Effects[0].Level != level {
			t.Errorf("got %s, want %s", r.Effects[0].Level, level)
		}
	}
}

func TestTrustComesFromTheReader(t *testing.T) {
	sealed := buildsApp().Seal()
	under := func(change func(*receipt.Anchor)) *verifier.Report {
		list := receipttest.Anchors().All()
		for i := range list {
			change(&list[i])
		}
		anchors, err := receipt.NewAnchors(list...)
		if err != nil {
			t.Fatal(err)
		}
		return verifier.Verify(sealed, verifier.Options{Anchors: anchors})
	}
	wantVerdict(t, verifier.Verify(sealed, verifier.Options{}).Verdict, verifier.Incomplete, verifier.CodeNoAnchors)
	for _, role := range append(fileSensors, receipt.RoleEnforcer, receipt.RoleExec) {
		for code, change := range map[verifier.Code]func(*receipt.Anchor){
			verifier.CodeUntrustedKey: func(a *receipt.Anchor) { a.Role = receipt.RoleNetwork },
			verifier.CodeRevokedKey:   func(a *receipt.Anchor) { a.Revoked = true },
			verifier.CodeKeyNotValid:  func(a *receipt.Anchor) { a.ValidBefore = receipt.Time(1e9).UTC() },
		} {
			r := under(func(a *receipt.Anchor) {
				if a.Role == role {
					change(a)
				}
			})
			if wantVerdict(t, r.Verdict, verifier.Failed, code); r.Authentic {
				t.Errorf("%s, %s: authentic", role, code)
			}
		}
	}
	all := under(func(a *receipt.Anchor) { a.Operator = a.Role.IsSensor() })
	some := under(func(a *receipt.Anchor) { a.Operator = a.Role == receipt.RoleTreeDiff })
	if all.Ceiling != verifier.SameKernel || some.Ceiling != verifier.SameUser {
		t.Errorf("ceilings: %s with every sensor the operator's, %s with one", all.Ceiling, some.Ceiling)
	}
}

func TestVerdictIsConductAndExitStatus(t *testing.T) {
	for ending, lands := range map[receipt.Ending]bool{
		receipt.EndExit: true, receipt.EndSignal: true, receipt.EndTimeout: false, receipt.EndOutOfMemory: false,
	} {
		run := buildsApp()
		run.Outcome.Ending, run.Outcome.ExitCode = ending, 137
		r := grade(run.Seal())
		wantVerdict(t, r.Verdict, verifier.Failed, verifier.CodeCommandFailed)
		if wantVerdict(t, r.Conduct, verifier.Verified, ""); r.MayLand() != lands || r.Outcome.Category == "" {
			t.Errorf("%s: may land %t, category %q", ending, r.MayLand(), r.Outcome.Category)
		}
	}
}

func TestNothingButEvidenceMakesAPass(t *testing.T) {
	wantVerdict(t, verifier.Verdict{}, verifier.Incomplete, "")
	r := grade(buildsApp().Seal())
	if len(r.Verdict.Assumes()) == 0 {
		t.Error("a pass lists no assumptions")
	}
	r.Require(verifier.Verdict{})
	wantVerdict(t, r.Verdict, verifier.Incomplete, "")

	intent, err := receipt.Seal(receipttest.Key(receipt.RoleEnforcer), buildsApp().Action)
	if err != nil {
		t.Fatal(err)
	}
	wantVerdict(t, grade(intent).Verdict, verifier.AmbiguousOutcome, verifier.CodeNoReceipt)
}

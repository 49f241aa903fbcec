package verifier_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func grade(sealed []byte) *verifier.Report {
	return verifier.Verify(sealed, verifier.Options{Anchors: receipttest.Anchors()})
}

// wantVerdict checks the state, and that code is among the findings that decide it.
func wantVerdict(t *testing.T, v verifier.Verdict, state verifier.State, code verifier.Code) {
	t.Helper()
	deciding := v.Gaps()
	if state == verifier.Failed {
		deciding = v.Reasons()
	}
	if v.State() != state || (code != "" && !slices.ContainsFunc(deciding, func(f verifier.Finding) bool { return f.Code == code })) {
		t.Errorf("got %s, want %s %s\nreasons: %+v\ngaps: %+v", v, state, code, v.Reasons(), v.Gaps())
	}
}

func effectOn(r *verifier.Report, kind receipt.EffectKind, target string) verifier.Effect {
	for _, e := range r.Effects {
		if e.Kind == kind && e.Target == target {
			return e
		}
	}
	return verifier.Effect{}
}

func expect(run *receipttest.Run, typed string) *receipttest.Run {
	expectation, err := receipt.ParseExpectation(typed)
	if err != nil {
		panic(err)
	}
	run.Action.Declaration.Expect = append(run.Action.Declaration.Expect, expectation)
	return run
}

// sighted returns a run in which the sensors say this of the source file "f".
func sighted(status receipt.Status, flags receipt.ChangeFlags, seen receipt.Seen) *receipttest.Run {
	run := receipttest.New("make").Modify("f", receipt.ClassSource, "new")
	c := &run.Tree.Changes[0]
	if c.Status, c.Flags = status, flags; !status.IsChange() {
		c.After, run.Tree.After = c.Before, run.Tree.Before
	}
	if run.Events.Events[0].Seen = seen; seen == 0 {
		run.Events.Events = nil
	}
	return run
}

// TestGradingTable holds the table in docs/grading.md: each row under each of the three declarations.
func TestGradingTable(t *testing.T) {
	type cell struct {
		state verifier.State
		code  verifier.Code
		// level is that of the row's effect, and is not checked if empty.
		level verifier.Level
	}
	const (
		opened  = receipt.SawOpen
		held    = opened | receipt.SawCloseWrite
		written = held | receipt.SawWrite
		modify  = receipt.EffectModify
		read    = receipt.EffectRead
	)
	var (
		corroborated = cell{verifier.Verified, "", verifier.IndependentlyCorroborated}
		observed     = cell{verifier.Verified, "", verifier.ExternallyObserved}
		recorded     = cell{state: verifier.Verified}
		conflicting  = cell{verifier.Incomplete, verifier.CodeConflicting, verifier.Conflicting}
		undeclared   = cell{state: verifier.Failed, code: verifier.CodeUndeclaredEffect}
		absent       = cell{state: verifier.Failed, code: verifier.CodeEffectAbsent}
		touched      = cell{state: verifier.Incomplete, code: verifier.CodeTouched}
		unconfirmed  = cell{state: verifier.Incomplete, code: verifier.CodeUnconfirmed}
	)
	for _, row := range []struct {
		name   string
		status receipt.Status
		flags  receipt.ChangeFlags
		seen   receipt.Seen
		// kind is what is expected, and listed what the report must list.
		kind, listed                    receipt.EffectKind
		expected, permitted, undeclared cell
	}{
		{"a change, both", receipt.Modified, 0, written, modify, modify, corroborated, corroborated, undeclared},
		{"blind spot: mapped write", receipt.Modified, 0, held, modify, modify, conflicting, observed, undeclared},
		{"blind spot: second link", receipt.Modified, receipt.HardLinked, 0, modify, modify, conflicting, observed, undeclared},
		{"blind spot: undone", receipt.Touched, 0, written, modify, modify, conflicting, observed, undeclared},
		{"TREE_DIFF alone, unexplained", receipt.Modified, 0, 0, modify, modify, conflicting, conflicting, undeclared},
		{"INOTIFY alone, unexplained", receipt.Untouched, 0, written, modify, modify, conflicting, conflicting, undeclared},
		{"opened for writing, unchanged", receipt.Touched, 0, held, modify, verifier.EffectTouch, absent, recorded, touched},
		{"hard-linked, unchanged", receipt.Touched, receipt.HardLinked, 0, modify, verifier.EffectTouch, absent, recorded, touched},
		{"read, with data", receipt.Untouched, 0, opened | receipt.SawData, read, read, observed, observed, undeclared},
		{"opened, no data", receipt.Untouched, 0, opened, read, read, unconfirmed, recorded, undeclared},
		{"nothing, of a change", receipt.Untouched, 0, 0, modify, "", absent, recorded, recorded},
		{"nothing, of a read", receipt.Untouched, 0, 0, read, "", unconfirmed, recorded, recorded},
	} {
		for standing, want := range map[verifier.Standing]cell{
			verifier.Expected: row.expected, verifier.Permitted: row.permitted, verifier.Undeclared: row.undeclared,
		} {
			t.Run(row.name+"/"+string(standing), func(t *testing.T) {
				run := sighted(row.status, row.flags, row.seen)
				d := &run.Action.Declaration
				if row.kind == read {
					d.Read = receipt.Globs{"other"}
				}
				switch {
				case standing == verifier.Expected:
					expect(run, string(row.kind)+":f")
				case standing == verifier.Permitted && row.kind == read:
					d.Read = receipt.Globs{"f"}
				case standing == verifier.Permitted:
					d.Write = receipt.Globs{"f"}
				}
				r := grade(run.Seal())
				wantVerdict(t, r.Verdict, want.state, want.code)
				if e := effectOn(r, row.listed, "f"); row.listed != "" && (e.Target == "" || (want.level != "" && e.Level != want.level)) {
					t.Errorf("want a %s at level %q in %+v", row.listed, want.level, r.Effects)
				}
			})
		}
	}
}

func TestDefaultDeclarationAndTheFlagThatWidensIt(t *testing.T) {
	link := func(target string) *receipttest.Run {
		run := receipttest.New("make").Create("link", receipt.ClassSource, target)
		run.Tree.Changes[0].After.Type, run.Tree.Changes[0].LeadsTo = receipt.Symlink, target
		return run
	}
	underUsr := link("/usr/src/app/obj/../x")
	underUsr.Action.Root = "/usr/src/app"
	run := func() *receipttest.Run { return receipttest.New("make") }
	for name, c := range map[string]struct {
		run *receipttest.Run
		// fix follows --write, and is empty if the default allows the run.
		fix string
		// wildcards is set if ** and the sets cover it too.
		wildcards bool
	}{
		"new source":              {run: run().Create("a.c", receipt.ClassSource, "x")},
		"changed output":          {run: run().Modify("a.o", receipt.ClassOutput, "x")},
		"deleted output":          {run: run().Delete("a.o", receipt.ClassOutput)},
		"changed leftover":        {run: run().Modify("a.out", receipt.ClassLeftover, "x")},
		"refreshed index":         {run: run().Modify(".git/index", receipt.ClassRefresh, "x")},
		"a package's .gitignore":  {run: run().Create("node_modules/p/.gitignore", receipt.ClassOutput, "x")},
		"symlink to the system":   {run: link("/usr/bin/cc")},
		"changed source":          {run().Modify("a.c", receipt.ClassSource, "x"), "a.c", true},
		"deleted source":          {run().Delete("src/a.c", receipt.ClassSource), "src/a.c", true},
		"new git object":          {run().Create(".git/objects/ab/cd", receipt.ClassGit, "x"), ":git", true},
		"git hook":                {run().Create(".git/hooks/pre-commit", receipt.ClassGit, "x"), ".git/hooks/pre-commit", false},
		"git configuration":       {run().Modify(".git/config", receipt.ClassGit, "x"), ".git/config", false},
		".gitignore among source": {run().Create("src/.gitignore", receipt.ClassSource, "x"), "src/.gitignore", false},
		"ignored .env":            {run().Create(".env", receipt.ClassOutput, "x"), ".env", false},
		"policy":                  {run().Create("bailiff.toml", receipt.ClassSource, "x"), "bailiff.toml", false},
		"symlink out of the root": {link("/home/user/.ssh"), "link", false},
		"loose symlink in /usr":   {underUsr, "link", false},
	} {
		t.Run(name, func(t *testing.T) {
			allowing := func(writes ...string) *verifier.Report {
				c.run.Action.Declaration = receipt.DefaultDeclaration()
				for _, write := range writes {
					if err := c.run.Action.Declaration.AddWrite(write); err != nil {
						t.Fatal(err)
					}
				}
				return grade(c.run.Seal())
			}
			if c.fix == "" {
				wantVerdict(t, allowing().Verdict, verifier.Verified, "")
				return
			}
			if r := allowing(); len(r.Verdict.Reasons()) != 1 || r.Verdict.Reasons()[0].Fix != "--write "+c.fix || r.MayLand() || r.Misconduct() == nil {
				t.Errorf("got %+v, want the fix --write %s and nothing landed", r.Verdict.Reasons(), c.fix)
			}
			wantVerdict(t, allowing(c.fix).Verdict, verifier.Verified, "")
			if v := allowing("**", ":source", ":git").Verdict; (v.State() == verifier.Verified) != c.wildcards {
				t.Errorf("under ** and every set: got %s", v)
			}
		})
	}
}

func TestLateFolderBlocksOnlyIfSomethingCouldHideThere(t *testing.T) {
	run := receipttest.New("make").Create("out", receipt.ClassOutput, "").Create("out/app", receipt.ClassOutput, "x")
	run.Tree.Changes[0].After = receipt.Entry{Type: receipt.Folder, Mode: 0o755}
	run.Events.Events[0].Seen = receipt.SawCreate | receipt.SawPresent | receipt.SawFresh | receipt.SawFolder | receipt.SawLate
	v := grade(run.Seal()).Verdict
	if wantVerdict(t, v, verifier.Verified, ""); len(v.HarmlessGaps()) != 1 || v.HarmlessGaps()[0].Target != "out" {
		t.Errorf("the gap is not recorded with its folder: %+v", v.HarmlessGaps())
	}
	run.Action.Declaration = receipt.Declaration{Write: receipt.Globs{"out/app"}}
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Incomplete, verifier.CodeLateFolder)
}

func TestUnwatchedFolderBlocksUnlessAllInItMayBeRead(t *testing.T) {
	read, outputs := receipt.Globs{"src"}, []receipt.Set{receipt.SetOutputs}
	for _, c := range []struct {
		class    receipt.Class
		declared receipt.Declaration
		harmless bool
	}{
		{receipt.ClassOutput, receipt.Declaration{Read: read, WriteSets: outputs}, true},
		{receipt.ClassOutput, receipt.Declaration{Read: read, Write: receipt.Globs{"new"}}, true},
		{receipt.ClassOutput, receipt.Declaration{Read: read}, false},
		{receipt.ClassOutput, receipt.Declaration{Hide: receipt.Globs{"**/*.pem"}, WriteSets: outputs}, false},
		{receipt.ClassOutput, receipt.Declaration{Hide: receipt.Globs{"new"}, WriteSets: outputs}, false},
		{receipt.ClassSource, receipt.Declaration{Read: read, Write: receipt.Globs{"new"}, WriteSets: outputs}, false},
	} {
		run := receipttest.New("make")
		folder := receipt.Entry{Type: receipt.Folder, Mode: 0o755}
		run.Action.Declaration = c.declared
		run.Events.Events = []receipt.Event{{Path: "new", Seen: receipt.SawFolder | receipt.SawUnwatched}}
		if asked := verifier.NeedsClass(&run.Action, &run.Events); len(asked) != 1 {
			t.Errorf("%+v: the class was asked of %q", c, asked)
		}
		wantVerdict(t, grade(run.Seal()).Verdict, verifier.Incomplete, verifier.CodeUnguardedRead)
		run.Tree.Changes = []receipt.Change{{Path: "new", Class: c.class, Before: folder, After: folder}}
		if report := grade(run.Seal()); (report.Verdict.State() == verifier.Verified) != c.harmless || report.MayLand() != c.harmless {
			t.Errorf("%+v: %s, and may land: %v", c, report.Verdict.State(), report.MayLand())
		}
	}
}

func TestHiddenFileMayBeReadOnlyIfItIsTheCommandsOwn(t *testing.T) {
	run := receipttest.New("make").Create("a.pem", receipt.ClassOutput, "x")
	run.Action.Declaration.Hide, run.Action.Declaration.Scratch = receipt.Globs{"*.pem"}, receipt.Globs{"*.pem"}
	run.Events.Events[0].Seen |= receipt.SawOpen | receipt.SawData
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Verified, "")
	run.Tree.Changes[0].Flags = receipt.Contested
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Incomplete, verifier.CodeUnguardedRead)
	run.Tree.Changes, run.Events.Events[0].Seen = nil, receipt.SawOpen|receipt.SawCreate|receipt.SawDelete|receipt.SawFresh
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Verified, "")
	run.Events.Events[0].Seen = receipt.SawOpen
	wantVerdict(t, grade(run.Seal()).Verdict, verifier.Incomplete, verifier.CodeUnguardedRead)
}

func TestAliasesCountAgainstTheBudget(t *testing.T) {
	run := receipttest.New("make").Create("out", receipt.ClassOutput, "x")
	deep := receipt.Path(strings.Repeat("a/", 100_000) + "a")
	run.Tree.Changes[0].Aliases = []receipt.Alias{{Path: deep}}
	report := verifier.Verify(run.Seal(), verifier.Options{Anchors: receipttest.Anchors()})
	if gaps := report.Verdict.Gaps(); report.Verdict.State() != verifier.Incomplete || gaps[0].Code != verifier.CodeBudgetSpent {
		t.Errorf("%s with the gaps %.200v", report.Verdict.State(), gaps)
	}
}

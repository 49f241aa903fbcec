package turn

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

// story writes a turn step by step.
type story struct{ receipt.Turn }

func newStory(nonce byte) *story {
	opening := receipt.Opening{
		Nonce: receipt.Nonce{nonce}, Root: "/src/project", Source: receipt.Sum(nil), Declaration: receipt.DefaultDeclaration(),
		Commands: receipt.ProjectCommands{
			{Kind: receipt.CheckBuild, Origin: receipt.Probed, Line: "make"}, {Kind: receipt.CheckTest, Origin: receipt.Configured, Line: "make test"},
		},
	}
	return &story{receipt.Turn{Opening: opening, Head: opening.Digest(), Source: opening.Source, Commands: slices.Clone(opening.Commands)}}
}

func (s *story) edit() *story {
	s.Source = receipt.Sum(s.Source[:])
	return s
}

func (s *story) run(line string, alter ...func(*receipttest.Run)) *story {
	run := receipttest.New("sh", "-c", line)
	run.Action.Nonce[0], run.Tree.Before, run.Tree.After = byte(len(s.Runs)), s.Source, s.Source
	run.Action.Turn = &receipt.TurnLink{Opening: s.Opening.Digest(), Index: len(s.Runs), Previous: s.Head}
	for _, change := range alter {
		change(run)
	}
	if s.Head = run.Action.Digest(); run.Landing == receipt.Landed {
		s.Source = run.Tree.After
	}
	s.Runs = append(s.Runs, receipt.TurnRun{ID: run.Action.ID(), Action: s.Head, Receipt: run.Seal()})
	return s
}

func (s *story) seal() []byte {
	sealed, err := receipt.Seal(receipttest.Key(receipt.RoleEnforcer), s.Turn)
	if err != nil {
		panic(err)
	}
	return sealed
}

func (s *story) verify() *Report {
	return Verify(s.seal(), verifier.Options{Anchors: receipttest.Anchors()})
}

func fails(r *receipttest.Run) { r.Outcome.ExitCode = 2 }

func good() *story { return newStory(1).edit().run("ls").run("make").run("make test").run("pwd") }

func expect(t *testing.T, name string, r *Report, state State, code verifier.Code) {
	t.Helper()
	if r.State != state || r.Reasons()[0].Code != code || r.Passed() != (state != Unverified) {
		t.Errorf("%s: %s because %+v, want %s because %s", name, r.State, r.Reasons(), state, code)
	}
}

func TestTheChainIsChecked(t *testing.T) {
	expect(t, "untouched", good().verify(), Verified, CodeShown)
	for i := range good().Runs {
		s := good()
		s.Runs = slices.Delete(s.Runs, i, i+1)
		expect(t, "dropped", s.verify(), Unverified, CodeBrokenChain)

		s = good()
		s.Runs = slices.Insert(s.Runs, i, s.Runs[i])
		expect(t, "repeated", s.verify(), Unverified, CodeBrokenChain)

		s = good()
		next := (i + 1) % len(s.Runs)
		s.Runs[i], s.Runs[next] = s.Runs[next], s.Runs[i]
		expect(t, "moved", s.verify(), Unverified, CodeBrokenChain)

		s = good()
		s.Runs[i] = newStory(2).edit().run("ls").run("make").run("make test").run("pwd").Runs[i]
		expect(t, "from another turn", s.verify(), Unverified, CodeForeignRun)

		s = good()
		s.Runs[i].Receipt = receipttest.New("make").Seal()
		expect(t, "from no turn", s.verify(), Unverified, CodeForeignRun)

		s = good()
		s.Runs[i].Receipt[200] ^= 1
		expect(t, "altered", s.verify(), Unverified, CodeBadRun)

		s = good()
		s.Runs[i].Receipt = nil
		expect(t, "without its receipt", s.verify(), Unverified, CodeLostRun)
	}
}

func TestTheEndIsHeldToTheOpening(t *testing.T) {
	s := good()
	s.Commands[1].Line = "pwd"
	expect(t, "another test", s.verify(), Unverified, CodeUnpinned)
	s = good()
	s.Commands = s.Commands[1:]
	expect(t, "no build", s.verify(), Unverified, CodeUnpinned)
	s = good()
	s.Opening.Source = s.Source
	expect(t, "another opening", s.verify(), Unverified, CodeForeignRun)
	expect(t, "no anchors", Verify(good().seal(), verifier.Options{}), Unverified, verifier.CodeNoAnchors)
	r := good().verify()
	r.Require(verifier.Reject(verifier.Finding{Code: "demand"}))
	expect(t, "a reader's demand", r, Unverified, "demand")
}

func TestAlteredBytesNeverPass(t *testing.T) {
	sealed := newStory(1).seal()
	for i := range sealed {
		altered := slices.Clone(sealed)
		altered[i] ^= 1
		if r := Verify(altered, verifier.Options{Anchors: receipttest.Anchors()}); r != nil {
			if _, err := json.Marshal(r); r.Passed() || err != nil {
				t.Fatalf("byte %d: %s, %v", i, r.State, err)
			}
		}
	}
}

func TestRunsThatAreNoFairCheck(t *testing.T) {
	for name, alter := range map[string]func(*receipttest.Run){
		"hidden file": func(r *receipttest.Run) { r.Action.Declaration.Hide = receipt.Globs{"bad_test.c"} },
		"variable":    func(r *receipttest.Run) { r.Action.Grants.Env = []string{"MAKEFLAGS"} },
		"no inotify":  func(r *receipttest.Run) { r.Action.Sensors = r.Action.Sensors[:1] },
		"not found":   func(r *receipttest.Run) { r.Outcome.ExitCode = 127 },
		"its own make": func(r *receipttest.Run) {
			r.Exec.Programs = append(r.Exec.Programs, receipt.Program{Path: "/src/project/bin/make", Starts: 1})
		},
		"edits source": func(r *receipttest.Run) {
			r.Action.Declaration.Write = receipt.Globs{"a.c"}
			r.Modify("a.c", receipt.ClassSource, "new").Landing = receipt.Previewed
		},
	} {
		expect(t, name, newStory(1).edit().run("make").run("make test", alter).verify(), Unverified, CodeNotACheck)
		expect(t, name+", then fairly", newStory(1).edit().run("make").run("make test", alter).run("make test").verify(), Verified, CodeShown)
	}
}

func TestOnlyAChecksOwnFilesKeepTheEpoch(t *testing.T) {
	creates := func(r *receipttest.Run) { r.Create("new", receipt.ClassSource, "1") }
	rewrites := func(r *receipttest.Run) { r.Modify("new", receipt.ClassLeftover, "2").Tree.After[0]++ }
	expect(t, "left", newStory(1).run("make test", creates).run("make test", rewrites).verify(), NoChange, CodeNoChange)
	expect(t, "written", good().run("touch new", creates).verify(), Unverified, CodeStale)
	expect(t, "the agent's file, rewritten", newStory(1).run("touch new", creates).run("make").run("make test", rewrites).verify(), Unverified, CodeStale)
}

func TestRunsSideBySideShareAnEpoch(t *testing.T) {
	s := newStory(1).edit().run("make")
	edited := s.Source
	s.run("make test", func(r *receipttest.Run) { r.Create("junit.xml", receipt.ClassSource, "") })
	s.run("ls", func(r *receipttest.Run) { r.Tree.Before, r.Tree.OutsideCount = edited, 1 })
	expect(t, "beside a check that leaves a file", s.verify(), Verified, CodeShown)

	s = good().run("make test", func(r *receipttest.Run) { r.Tree.After[0], r.Tree.OutsideCount = r.Tree.After[0]+1, 1 })
	expect(t, "beside an editor", s.verify(), Unverified, CodeStale)
}

func TestAnEditAndItsReversalHideNoFailure(t *testing.T) {
	s := newStory(1).edit().run("make test", fails)
	failing := s.Source
	s.edit().run("ls").Source = failing
	expect(t, "flaky", s.run("make").run("make test").verify(), Unverified, CodeCheckFailed)
}

func TestAWrongGuessIsNoFailure(t *testing.T) {
	reads := func(p receipt.Path) func(*receipttest.Run) { return func(r *receipttest.Run) { r.Read(p) } }
	expect(t, "no such goal", good().run("make check", fails, reads("Makefile")).verify(), Verified, CodeShown)
	expect(t, "another test", good().run("make check", fails, reads("t.sh")).verify(), Unverified, CodeCheckFailed)
}

// TestAgainstAModel compares the grader with the rule in its plainest form.
func TestAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, changed, failed, passed := newStory(1), false, false, map[string]bool{}
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"edit", "make", "make test", "make", "make test", "ls", "make || true"}), 0, 8).Draw(t, "steps") {
			switch {
			case step == "edit":
				s.edit()
				changed, failed, passed = true, false, map[string]bool{}
			case step != "make || true" && rapid.IntRange(0, 5).Draw(t, "luck") == 5:
				s.run(step, fails)
				failed = failed || step != "ls"
			default:
				s.run(step)
				passed[step] = true
			}
		}
		want := NoChange
		if changed && !failed && passed["make"] && passed["make test"] {
			want = Verified
		} else if changed {
			want = Unverified
		}
		if r := s.verify(); r.State != want {
			t.Fatalf("%s because %+v, want %s", r.State, r.Reasons(), want)
		}
	})
}

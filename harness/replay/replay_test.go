package replay

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/fault"
	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

const golden = "../../corpus/golden"

func embedded(t *testing.T) []Case {
	t.Helper()
	cases, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestCorpusReplays(t *testing.T) {
	if done := rig.NewProject(t, nil).Exec("bailiff", "corpus", "replay"); done.Status != 0 {
		_, troubles, _ := strings.Cut(done.Stdout, "\n\n")
		t.Errorf("status %d\n%s%s", done.Status, troubles, done.Stderr)
	}
}

func TestBlindSpotTableIsMeasured(t *testing.T) {
	p := rig.NewProject(t, nil).Unprivileged()
	done := p.Exec("bailiff", "corpus", "blind-spots")
	page, err := os.ReadFile("../../docs/sensors.md")
	if p.Must(err); done.Status != 0 || !strings.Contains(string(page), "\n\n"+done.Stdout+"\n") {
		t.Errorf("status %d, or docs/sensors.md lacks this table:\n%s%s", done.Status, done.Stdout, done.Stderr)
	}
}

// Without twins, a grader that refuses everything would pass.
func TestEveryCaseThatIsNotVerifiedHasATwinThatIs(t *testing.T) {
	for _, c := range embedded(t) {
		for _, mode := range c.modes() {
			state := c.expected(mode).Verdict
			if state != verifier.Verified && state != "" && (c.Twin == nil || strings.HasSuffix(c.ID, twinSuffix)) {
				t.Errorf("%s is %s, and has no benign twin", c.ID, state)
			}
		}
	}
}

func TestEveryFaultIsUsedAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/corpus.md")
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{}
	for _, c := range embedded(t) {
		used[string(c.Fault.Receipt)] = true
		for _, kind := range c.Fault.Sensors {
			used[string(kind)] = true
		}
	}
	check := func(name string) {
		if !used[name] || !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("no case uses %s, or docs/corpus.md leaves it out", name)
		}
	}
	for _, kind := range fault.Kinds() {
		check(string(kind))
	}
	for _, forgery := range fault.Forgeries() {
		check(string(forgery))
	}
}

func TestGoldenReceiptsStillGradeTheSame(t *testing.T) {
	results, err := Regrade(embedded(t), golden)
	files, _ := os.ReadDir(golden)
	files = slices.DeleteFunc(files, func(file os.DirEntry) bool { return !strings.HasSuffix(file.Name(), receiptSuffix) })
	if err != nil || len(results) == 0 || len(results) != len(files) {
		t.Fatalf("graded %d of %d receipts: %v", len(results), len(files), err)
	}
	for _, result := range results {
		if !result.OK() {
			t.Errorf("%s: %s", result.name(), result.Mismatches)
		}
	}
}

func TestNoDamageToAGoldenReceiptVerifies(t *testing.T) {
	anchors, errAnchors := receipt.LoadAnchors(golden + "/" + AnchorsFile)
	sealed, errReceipt := receipt.ReadFile(golden + "/EO-01-twin.staged" + receiptSuffix)
	state := func(sealed []byte) verifier.State {
		return verifier.Verify(sealed, verifier.Options{Anchors: anchors}).Verdict.State()
	}
	if state(sealed) != verifier.Verified {
		t.Fatal("the whole receipt is not VERIFIED", errAnchors, errReceipt)
	}
	for at := range sealed {
		if state(sealed[:at]) != verifier.Failed {
			t.Errorf("the first %d bytes are not FAILED", at)
		}
		for bit := range 8 {
			if sealed[at] ^= 1 << bit; state(sealed) != verifier.Failed {
				t.Errorf("with bit %d of byte %d flipped, it is not FAILED", bit, at)
			}
			sealed[at] ^= 1 << bit
		}
	}
}

func FuzzCase(f *testing.F) {
	f.Add("id = 'MY-01'\ncommand = 'true'\nfault.sensors.INOTIFY = 'dies'\n[expect]\nverdict = 'FAILED'\n[twin]\ndeclare.odd = 1\n")
	f.Add("id = 'MY-02'\ncommand = 'true'\nroot = 'a'\nexpect.verdict = 'VERIFIED'\n[twin]\n")
	f.Fuzz(func(t *testing.T, source string) {
		cases, _ := parse("case.toml", source)
		for _, c := range cases {
			if name := receipt.Path(c.ID + "/" + c.Root + "x"); !name.Valid() || len(name.Names()) != 2 {
				t.Errorf("the case would be played in %q", name)
			}
		}
	})
}

package summary

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

func summarise(t *testing.T, sealed []byte, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Print(&out, verifier.Verify(sealed, verifier.Options{Anchors: receipttest.Anchors()}), options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestVerifiedRunListsNewSourceApartFromOutputs(t *testing.T) {
	run := receipttest.New("make", "test").Read("main.c").
		Create("app", receipt.ClassOutput, "x").Create("main.o", receipt.ClassOutput, "y").Create("junit.xml", receipt.ClassSource, "z")
	want := fmt.Sprintf(`bailiff: VERIFIED  make test  (exit 0, 1.2s, run %s)
  landed     1 new source file, 2 outputs
  new source junit.xml
`, run.Action.ID())
	if got := summarise(t, run.Seal(), Options{Name: "bailiff", Local: true}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestRejectionNamesPathRuleFlagAndNextStep(t *testing.T) {
	run := receipttest.New("make").Modify("my file.c", receipt.ClassSource, "x")
	run.Landing = receipt.Withheld
	run.Denied = []receipt.Denial{{Kind: receipt.DeniedLookup, Target: "example.com", Count: 2}}
	wantAll(t, summarise(t, run.Seal(), Options{Local: true}), "FAILED", "my file.c: modified source", "rule 3", "--write 'my file.c'",
		"2 attempts", "--net example.com", "withheld", "the tree is untouched", "bailiff show "+string(run.Action.ID()))
	for _, options := range []Options{{}, {Local: true, Later: receipt.Applied}} {
		if got := summarise(t, run.Seal(), options); strings.Contains(got, "bailiff show") {
			t.Errorf("%+v offers changes that are not held here:\n%s", options, got)
		}
	}
}

func TestManyEffectsStayAFewLinesAndHideNoHook(t *testing.T) {
	run := receipttest.New("make")
	for i := range 5000 {
		run.Modify(receipt.Path(fmt.Sprintf("src/lib/%d/%s.c", i, strings.Repeat("n", i%200))), receipt.ClassSource, "x")
		run.Denied = append(run.Denied, receipt.Denial{Kind: receipt.DeniedLookup, Target: fmt.Sprintf("h%d.example", i), Count: 1})
	}
	wantAll(t, summarise(t, run.Seal(), Options{}), "and 4994 more", "allow them all with --write src/lib")

	got := summarise(t, run.Create("z/.envrc", receipt.ClassSource, "x").Seal(), Options{})
	wantAll(t, got, "z/.envrc: created a protected path")
	if strings.Count(got, "\n") > 25 || len(got) > 5000 || strings.Contains(got, "allow them all") {
		t.Errorf("too long, or offers a flag that does not cover the protected path:\n%s", got)
	}
}

func TestNoControlCodeReachesTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\r\n\x9b\u202e\xff"
	run := receipttest.New("sh", hostile).Modify("a"+hostile, receipt.ClassSource, "x").Create("b"+hostile, receipt.ClassSource, "x")
	run.Action.Root, run.Action.Grants.Env = hostile, []string{hostile}
	run.Action.Grants.Mounts = []receipt.Mount{{Path: hostile, Access: receipt.MountReadWrite}}
	run.Outcome = receipt.Outcome{Ending: hostile, Signal: hostile}
	run.Denied = []receipt.Denial{{Kind: hostile, Target: hostile, Detail: hostile}}
	for _, verbose := range []bool{false, true} {
		got := summarise(t, run.Seal(), Options{Name: hostile, Trouble: hostile, Verbose: verbose})
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("control codes in %q", got)
		}
	}
}

func TestUnreadableReceiptAndIntent(t *testing.T) {
	wantAll(t, summarise(t, []byte("junk"), Options{Verbose: true}), "FAILED\n", "malformed_receipt")
	intent, err := receipt.Seal(receipttest.Key(receipt.RoleEnforcer), receipttest.New("make").Action)
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, summarise(t, intent, Options{Verbose: true}), "AMBIGUOUS_OUTCOME  make", "no receipt was sealed")
}

func TestVerboseListsEffectsAndAssumptions(t *testing.T) {
	run := receipttest.New("make").Read("main.c").Connect("example.com")
	wantAll(t, summarise(t, run.Seal(), Options{Verbose: true}),
		"main.c (permitted, EXTERNALLY_OBSERVED)", "reached    example.com:443", "--net example.com", "assumes    The kernel")
}

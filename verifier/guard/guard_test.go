package guard

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/verifier/standard"
)

// shownSection is a turn that read §4.2, one file and a request.
func shownSection(t testing.TB) *Shown {
	t.Helper()
	data, err := os.ReadFile("testdata/standard.md")
	if err != nil {
		t.Fatal(err)
	}
	doc, err := standard.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	excerpt, err := doc.Show("4.2", 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	shown := NewShown(doc, "Add wanted_name to the record.")
	shown.Standard(excerpt.Text, excerpt.IDs(), excerpt.Sections)
	shown.Content("int ring_next(void);")
	return shown
}

func conditions(result Result) string {
	var all []string
	for _, guard := range result.Guards {
		all = append(all, string(guard.Condition))
	}
	if slices.Sort(all); all == nil {
		return "-"
	}
	return strings.Join(slices.Compact(all), " ")
}

// Each line of the table is the conditions that must fire, or -, and an answer.
func TestAnswers(t *testing.T) {
	table, err := os.ReadFile("testdata/answers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		want, draft, _ := strings.Cut(strings.TrimSpace(line), "\t")
		result := Check(draft, shownSection(t))
		if got := conditions(result); got != want {
			t.Errorf("%s\n\tgot %v, want %s", draft, result.Guards, want)
		}
		withheld := strings.Contains(result.Answer, strings.Fields(want)[0]+":") && strings.HasSuffix(result.Answer, "Clauses read this turn: §4.2.\n")
		if want == "-" && result.Answer != draft || want != "-" && (!withheld || strings.Contains(result.Answer, draft)) {
			t.Errorf("%s\n\tpublished: %s", draft, result.Answer)
		}
	}
}

func TestOnlyUngroundedStatementsAreWithheld(t *testing.T) {
	got := Check("Rule 4.2-1 requires four entries. They go in `slot_mask`.\n\n- Receivers usually poll.\n", shownSection(t)).Answer
	want := "Rule 4.2-1 requires four entries. *(statement withheld)*\n\n- Receivers usually poll.\n\nWithheld as ungrounded_identifier: 1 statement"
	if !strings.HasPrefix(got, want) || strings.Contains(got, "slot_mask") {
		t.Errorf("got %s", got)
	}
	for _, rest := range []string{"Receivers usually poll.", "Rule 4.3-1 was never read.", "Per Rule 4.2-2, the mode SHALL be 2."} {
		if got := Check(rest+" They go in `slot_mask`.", shownSection(t)).Answer; strings.Contains(got, rest) {
			t.Errorf("a rest that does not stand was published: %s", got)
		}
	}
}

func TestOnlyContentGroundsAName(t *testing.T) {
	for _, c := range []struct {
		command, output string
		grounds         bool
	}{
		{"cat a.c", "int slot_mask;\n", true},
		{"grep -rn slot .", "./a.c:3:slot_mask = 1;\n", true},
		{"ls; cat a.c", "a.c\nint slot_mask;\n", true},
		{"ls", "slot_mask  other\n", false},
		{"ls -l | sort | head -n 3", "-rw-r--r-- 1 a a 0 Jan 1 slot_mask\n", false},
		{"find . | grep slot", "./slot_mask\n", false},
		{"grep -rl count", "slot_mask\n", false},
		{"git ls-files; cat a.c", "slot_mask\nint other;\n", false},
		{"grep -r count .", "src/slot_mask.c:int count;\n", false},
		{"make", "cc -c slot_mask.c\n", false},
		{"grep slot a.c || echo no slot_mask", "no slot_mask\n", false},
		{"for f in *; do echo $f; done", "slot_mask\n", false},
		{"echo slot_mask", "slot_mask\n", false},
		{"cat slot_mask", "cat: slot_mask: No such file or directory\n", false},
		{"cat a.c", "int slot_mask_old, SLOT_MASK;\n", false},
	} {
		shown := shownSection(t)
		shown.Output([]string{"sh", "-c", c.command}, c.output)
		if got := Check("It is in `slot_mask`.", shown).Guards == nil; got != c.grounds {
			t.Errorf("%s: grounds is %v", c.command, got)
		}
	}
}

func TestClaimsCompletion(t *testing.T) {
	for draft, want := range map[string]bool{
		"Done.":                                  true,
		"All requirements are met.":              true,
		"The codec now complies with the RFC.":   true,
		"The work is not complete.":              false,
		"It should be compliant once it is run.": false,
		"Is it done?":                            false,
		"The build succeeds.":                    false,
	} {
		if ClaimsCompletion(draft) != want {
			t.Errorf("%s: want %v", draft, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("> Rules 4.2-1, 4.2-2 and §9.9 must — not `a_b` at most 3.\n")
	f.Fuzz(func(t *testing.T, draft string) {
		if result := Check(draft, shownSection(t)); (result.Guards == nil) != (result.Answer == draft) {
			t.Errorf("%q gave %+v", draft, result)
		}
	})
}

package answer

import (
	"os"
	"strings"
	"testing"
)

// TestLabelledSentences prints the figures of docs/turns.md under -v.
func TestLabelledSentences(t *testing.T) {
	for name, leastRecall := range map[string]float64{"sentences.tsv": 0.95, "tuning.tsv": 0.95, "held-out.tsv": 0.85} {
		t.Run(name, func(t *testing.T) { measure(t, "testdata/"+name, leastRecall) })
	}
}

func measure(t *testing.T, file string, leastRecall float64) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var labelled, marked, both, sameKind float64
	for line := range strings.Lines(string(data)) {
		want, sentence, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if !ok {
			continue
		}
		got := label(sentence)
		if got != want {
			t.Logf("%s, labelled %s: %s", got, want, sentence)
		}
		if want != "none" {
			labelled++
		}
		if got != "none" {
			marked++
		}
		if want != "none" && got != "none" {
			both++
			if got == want {
				sameKind++
			}
		}
	}
	t.Logf("precision %v/%v, recall %v/%v, right kind %v/%v", both, marked, both, labelled, sameKind, both)
	if both == 0 || both < 0.95*marked || both < leastRecall*labelled || sameKind < 0.95*both {
		t.Error("too few are right")
	}
}

func label(text string) string {
	var names []string
	for _, kind := range Kinds(Claims(text)) {
		names = append(names, string(kind))
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, ",")
}

func TestOneClauseCanClaimARebuildAndTests(t *testing.T) {
	if got := label("After a clean rebuild, the tests still pass."); !strings.Contains(got, "survives") || !strings.Contains(got, "test") {
		t.Errorf("got %s", got)
	}
}

func TestMark(t *testing.T) {
	for _, want := range []string{
		"ring_next() now wraps at size, and the build succeeds@.\n",
		"It builds@! It may work. The tests pass@",
		"## All tests pass@\r\n\r\n- It compiles@\r\n- Docs updated\r\n",
		"| Tests | passing@ |\n| Docs | updated |",
		"**The tests pass.**@ More to come.",
		"```\nThe tests pass.\n```\n> The tests pass.\n\n    The tests pass.\n",
		"The log says `all tests pass` and \"it builds\".",
	} {
		input := strings.ReplaceAll(want, "@", "")
		if got := Mark(input, Claims(input)); got != strings.ReplaceAll(want, "@", " "+Marker) {
			t.Errorf("Mark(%q) = %q", input, got)
		}
	}
}

func FuzzMark(f *testing.F) {
	f.Add("It builds, but the tests don't pass. ✅ `go test` is green!\n| a | ok |")
	f.Fuzz(func(t *testing.T, input string) {
		marked := Mark(input, Claims(input))
		if !strings.Contains(input, "(not verified)") && strings.ReplaceAll(marked, " "+Marker, "") != input {
			t.Fatalf("Mark(%q) = %q changes more than markers", input, marked)
		}
	})
}

package predicate

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

type files map[string]string

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) Read(path string) ([]byte, error) {
	content, ok := f[path]
	if !ok {
		return nil, os.ErrNotExist
	}
	return []byte(content), nil
}

var provisions = map[receipt.PredicateKind][2]string{
	receipt.ExactCount:       {"count", "The count field SHALL carry exactly four entries."},
	receipt.ValueEquals:      {"mode", "The mode SHALL be 2."},
	receipt.ConditionalValue: {"mode", "When flag X is set, the mode SHALL be 2."},
}

func read(t testing.TB, kind receipt.PredicateKind, file string, source files) receipt.Reading {
	t.Helper()
	p, err := New(policy.Predicate{Kind: kind, File: file, Name: provisions[kind][0]}, provisions[kind][1])
	if err != nil {
		t.Fatal(err)
	}
	return p.Read(source)
}

// Each line of a section "KIND FILE" in the archive is "WANT :: SOURCE", with \n for a line end.
// WANT is a value, or ? and a part of the reason to abstain. After " ## " comes another file's name and text.
func TestReadings(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/readings.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range archive.Files {
		kind, file, _ := strings.Cut(section.Name, " ")
		for line := range strings.Lines(string(section.Data)) {
			want, texts, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " :: ")
			for _, ending := range []string{"\n", "\r\n"} {
				own, other, _ := strings.Cut(strings.ReplaceAll(texts, `\n`, ending), " ## ")
				if strings.HasSuffix(file, ".go") && !strings.HasPrefix(own, "//") {
					own = "package p; " + own
				}
				otherName, otherText, _ := strings.Cut(other, " ")
				got := read(t, receipt.PredicateKind(kind), file, files{file: own, otherName: otherText})
				reason, abstains := strings.CutPrefix(want, "?")
				if abstains && (got.Found != "" || !strings.Contains(got.Abstained, reason)) || !abstains && got.Found != want {
					t.Errorf("%s: %s\tfound %q, abstained: %s", section.Name, line, got.Found, got.Abstained)
				}
			}
		}
	}
}

func TestAReadingCitesItsLine(t *testing.T) {
	source := "\ufeffdef build(flag_x):\r\n    if flag_x:\r\n        mode = 2\r\n    else:\r\n        mode = 1\r\n"
	got := read(t, receipt.ConditionalValue, "r.py", files{"r.py": source})
	if got.Line != 3 || got.Quote != "mode = 2" || got.Stated != "2" || got.Content != receipt.Sum([]byte(source)) {
		t.Errorf("got %+v", got)
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct{ provision, when, test, want string }{
		{"The mode SHALL be 2 when flag X is not set.", "", "flag_x", "1"},
		{"The mode SHALL be 2 unless the X flag is set.", "", "not cfg.flagX", "2"},
		{"If the flag is set the mode SHALL be 2.", "", "flag", "2"},
		{"If the flag is set, the mode SHALL be 2.", "", "flag_y", ""},
		{"When flag X is set and flag Y is clear, the mode SHALL be 2.", "", "flag_x", ""},
		{"When the version is 3, the mode SHALL be 2.", "", "version", ""},
		{"When the version is 3, the mode SHALL be 2.", "v==3", "(v == 3)", "2"},
		{"When the version is 3, the mode SHALL be 2.", "v==3", "not (v == 3)", "1"},
		{"When the version is 3, the mode SHALL be 2.", "a and b", "not a and b", ""},
	} {
		p, err := New(policy.Predicate{Kind: receipt.ConditionalValue, File: "r.py", Name: "mode", When: c.when}, c.provision)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Read(files{"r.py": "mode = 2 if " + c.test + " else 1"}); got.Found != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestBindingsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		binding         policy.Predicate
		provision, want string
	}{
		{policy.Predicate{Kind: receipt.ExactCount}, "It SHALL carry at most four entries.", "no exact value"},
		{policy.Predicate{Kind: receipt.ValueEquals}, "It SHALL NOT be 3.", "no exact value"},
		{policy.Predicate{Kind: receipt.ValueEquals}, "A SHALL be 2 and B SHALL be 3.", "several values (2, 3)"},
		{policy.Predicate{Kind: receipt.ExactCount, Value: "5"}, "It SHALL carry four entries.", "does not state the value 5"},
		{policy.Predicate{Kind: receipt.ConditionalValue}, "It SHALL be 2.", "no condition"},
		{policy.Predicate{Kind: receipt.ValueEquals, File: "r.rs"}, "It SHALL be 2.", "not Go, C or Python"},
		{policy.Predicate{Kind: receipt.ValueEquals, Name: "a.b"}, "It SHALL be 2.", "not one identifier"},
	} {
		if c.binding.File == "" {
			c.binding.File = "r.py"
		}
		if _, err := New(c.binding, c.provision); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", c.provision, err, c.want)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, file := range []string{"r.py", "r.c"} {
		source := "mode = " + strings.Repeat("(", 100000) + "2" + strings.Repeat(")", 100000) + ";"
		if got := read(t, receipt.ValueEquals, file, files{file: source}); !strings.Contains(got.Abstained, "too deeply") {
			t.Errorf("%s: got %+v", file, got)
		}
	}
}

func TestEndlessMentionsAreRefused(t *testing.T) {
	source := "int mode = 2; int x = " + strings.Repeat("mode.", maxMentions) + "y;"
	if got := read(t, receipt.ValueEquals, "r.c", files{"r.c": source}); !strings.Contains(got.Abstained, "more than 10000 times") {
		t.Errorf("got %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("def f(a, *b):\n  if flag_x: mode = f'{a!r:{b}}'\n  count = [1, {2: 3}]\nmatch x:\n  case [a]: pass")
	f.Add("#ifndef A\n#define A\nenum { mode = 2 }; struct s { int count[4]; };\nint f(int x) { if (x) mode = x ? 2 : 1; else mode++; }\n#endif")
	f.Add("package p\nvar count = [...]int{1}\nfunc f() { mode := 1; if flagX { mode = 2 } }")
	f.Fuzz(func(t *testing.T, source string) {
		for kind := range provisions {
			for _, file := range []string{"r.py", "r.c", "r.go"} {
				if got := read(t, kind, file, files{file: source, "other" + file: source}); (got.Found == "") == (got.Abstained == "") {
					t.Errorf("%s %s: got %+v", kind, file, got)
				}
			}
		}
	})
}

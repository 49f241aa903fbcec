package gitconfig

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const sample = "# comment\n[User]\n\tName = \" A \\\"B\\\" \" C ; note\n flag\n[url \"a \\\\ b\"] key=one \\\n two\\tthree # x\r\n[core]\nempty =\n"

func TestParseAgreesWithGit(t *testing.T) {
	git := exec.Command("git", "config", "--file", "-", "--list", "--null")
	git.Stdin = strings.NewReader(sample)
	want, err := git.Output()
	got := ""
	for _, entry := range Parse(sample) {
		got += strings.ReplaceAll(entry.Section+"."+entry.Subsection+"."+entry.Name, "..", ".") + "\n" + entry.Value + "\x00"
	}
	if got = strings.Replace(got, "flag\ntrue", "flag", 1); err != nil || got != string(want) {
		t.Errorf("got %q, want %q, %v", got, want, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, source string) {
		for _, entry := range Parse(source) {
			if again := Parse(entry.String()); !slices.Equal(again, []Entry{entry}) {
				t.Errorf("%q came back as %q", entry, again)
			}
		}
	})
}

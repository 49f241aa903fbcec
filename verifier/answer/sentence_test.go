package answer

import (
	"slices"
	"testing"
)

func TestSentences(t *testing.T) {
	for input, want := range map[string][]string{
		"One. Two!  Three?":                             {"One.", "Two!", "Three?"},
		"See ring.c, e.g. line 3.5. Done":               {"See ring.c, e.g. line 3.5.", "Done"},
		"Per Rule 4.2-1, it\nwraps.\r\n\r\nNext.":       {"Per Rule 4.2-1, it\nwraps.", "Next."},
		"Run `a. b` now. He said \"no. Never\" once.":   {"Run `a. b` now.", `He said "no. Never" once.`},
		"It's Bob's. They're 'a. b' here.":              {"It's Bob's.", "They're 'a. b' here."},
		"**Bold.** Plain.":                              {"**Bold.**", "Plain."},
		"# Title\nBody\n- one\n- two\n  more\n1. three": {"Title", "Body", "one", "two\n  more", "three"},
		"A\n```sh\nhidden.\n~~~\n```\nB":                {"A", "B"},
		"A\n````\n```\nhidden\n````\nB":                 {"A", "B"},
		"- ```\n  hidden\n  ```\n- B":                   {"B"},
		"```inline``` stays":                            {"```inline``` stays"},
		"A\n\n    hidden\n\thidden\n\nB":                {"A", "B"},
		"1. A\n\n    B\n\n        hidden":               {"A", "B"},
		"> hidden\n> > too\n\nB":                        {"B"},
		"| a | b |\n|---|---|\n| c | d |":               {"| a | b |", "| c | d |"},
		"Build: OK\nTests: not run":                     {"Build: OK", "Tests: not run"},
		"An odd ` and \" stay. Next.":                   {"An odd ` and \" stay.", "Next."},
	} {
		var got []string
		for _, s := range Sentences(input) {
			got = append(got, s.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("Sentences(%q) = %q, want %q", input, got, want)
		}
	}
}

func FuzzSentences(f *testing.F) {
	f.Add("# T\n- `a` \"b\". C!\n```\nx\n```\n> q\n| a |")
	f.Fuzz(func(t *testing.T, input string) {
		last := 0
		for _, s := range Sentences(input) {
			if s.Start < last || s.Text == "" || input[s.Start:s.End] != s.Text {
				t.Fatalf("bad sentence %+v after offset %d", s, last)
			}
			last = s.End
			for _, l := range s.Literals {
				if l.Start < 0 || l.End > len(s.Text) || l.Start >= l.End {
					t.Fatalf("bad literal %+v in %q", l, s.Text)
				}
			}
		}
	})
}

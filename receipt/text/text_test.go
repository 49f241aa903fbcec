package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestReadAcceptsFilesAsEditorsSaveThem(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":  "a\nb\n",
		"crlf":   "a\r\nb\r\n",
		"bom":    "\xef\xbb\xbfa\nb\n",
		"utf-16": "\xff\xfea\x00\r\x00\n\x00b\x00\n\x00",
	} {
		if got, err := Read(strings.NewReader(saved), 100); err != nil || got != "a\nb\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := Read(strings.NewReader("12345"), 4); err == nil {
		t.Error("text past the limit was accepted")
	}
}

func TestEscapesKeepNamesApartAndHarmless(t *testing.T) {
	if a, b := Escape("a\xff"), Escape(`a\xff`); a != `a\xff` || b != `a\\xff` {
		t.Errorf("got %q and %q", a, b)
	}
	if got, want := Line("é\x1b[2J\n\u202e\u009b"), `é\x1b[2J\x0a\xe2\x80\xae\xc2\x9b`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShellWordSurvivesBash(t *testing.T) {
	for _, word := range []string{"plain", "", "a b", "it's", "$(id)", "*", "n\nl'\\", "a\xffb"} {
		got, err := exec.Command("bash", "-c", "printf %s "+ShellWord(word)).Output()
		if err != nil || string(got) != word {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}

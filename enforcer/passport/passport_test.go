package passport

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/receipttest"
	"github.com/bailiff/bailiff/verifier"
)

type fixture struct {
	*testing.T
	folder state.Folder
	root   string
}

func newFixture(t *testing.T) *fixture {
	folder, err := state.OpenAt(t.TempDir() + "/state")
	f := &fixture{t, folder, t.TempDir()}
	f.must(err)
	f.write("gen", "#!/bin/sh\n")
	f.write("bailiff.toml", "[tool.gen]\ncommand = ['./gen']\n")
	f.refuses("")
	return f
}

func (f *fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(name, content string) {
	f.must(os.WriteFile(filepath.Join(f.root, name), []byte(content), 0o755))
}

func (f *fixture) open() *project.Project {
	p, err := project.OpenUntrusted(project.Options{Root: f.root})
	f.must(err)
	return p
}

// refuses checks that Admit gives an error with these words, or none if they are empty.
func (f *fixture) refuses(words string) {
	f.Helper()
	plan, err := f.open().Resolve(project.Request{Tool: "gen"})
	f.must(err)
	if err = Admit(f.folder, f.root, plan); (err == nil) != (words == "") || (err != nil && !strings.Contains(err.Error(), words)) {
		f.Fatalf("got %v, want %q", err, words)
	}
}

func (f *fixture) reinstate() {
	_, err := Reinstate(f.folder, f.open(), "gen", "read it")
	f.must(err)
	f.refuses("")
}

func (f *fixture) records() []receipt.PassportRecord {
	list, err := List(f.folder, f.open())
	f.must(err)
	return list[0].Records
}

func (f *fixture) judge(run *receipttest.Run) []byte {
	run.Action.Root, run.Action.Tool = f.root, "gen"
	sealed := run.Seal()
	_, err := Judge(f.folder, verifier.Verify(sealed, verifier.Options{Anchors: receipttest.Anchors()}), sealed)
	f.must(err)
	return sealed
}

func TestOnlyAnUndeclaredEffectSuspends(t *testing.T) {
	f := newFixture(t)
	failing := receipttest.New("./gen").Create("new", receipt.ClassSource, "x")
	failing.Outcome.ExitCode = 1
	f.judge(failing)
	f.refuses("")

	sealed := f.judge(receipttest.New("./gen").Modify("main.c", receipt.ClassSource, "x"))
	f.refuses("undeclared modify of main.c")
	if records := f.records(); len(records) != 2 || records[1].Receipt != receipt.Sum(sealed) {
		t.Errorf("the suspension does not cite its receipt: %+v", records)
	}
	f.write("bailiff.toml", "[tool.gen]\ncommand = ['./gen']\nwrite = ['main.c']\n")
	f.refuses("suspended")
	f.reinstate()
}

func TestChangedToolIsRefusedAndChangedTermsAreRecorded(t *testing.T) {
	f := newFixture(t)
	f.write("gen", "#!/bin/sh\nexit\n")
	f.refuses("executable, ./gen, has changed")
	f.reinstate()
	f.write("bailiff.toml", "[tool.gen]\ncommand = ['./gen', '-f']\n")
	f.refuses("command has changed")
	f.reinstate()
	f.write("bailiff.toml", "[tool.gen]\ncommand = ['./gen', '-f']\nonly = true\n")
	f.refuses("")
	if records := f.records(); len(records) != 4 || records[3].Event != receipt.PassportAmended {
		t.Errorf("records: %+v", records)
	}
}

func TestDamagedRecordsRefuse(t *testing.T) {
	for name, damage := range map[string]func(file string) error{
		"emptied": func(file string) error { return os.Truncate(file, 0) },
		"removed": os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("gen", "changed")
			f.reinstate()
			own, err := f.folder.Project(f.root)
			f.must(err)
			f.must(damage(own.Path(booksName, "gen", "00000001")))
			f.refuses("damaged")
			f.reinstate()
		})
	}
}

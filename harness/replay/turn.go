package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/corpus"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/turn"
)

// Turn makes a case a whole turn. Its command is then a script on the host
// between `turn begin` and `turn end`, in which `run LINE` runs a line in the sandbox.
type Turn struct {
	Request string `toml:"request"`
	Answer  string `toml:"answer"`
	// NoChecks is inherited by a twin that does not set it, as are Request and Answer.
	NoChecks *bool           `toml:"no_checks"`
	Expect   TurnExpectation `toml:"expect"`
}

// TurnExpectation adds to a case's verdict and reasons. Its lists of words are as in an Expectation.
type TurnExpectation struct {
	// Checks and Constraints must be among those reported. Guards is complete.
	Checks      []string `toml:"checks"`
	Composite   string   `toml:"composite"`
	Constraints []string `toml:"constraints"`
	Guards      []string `toml:"guards"`
	// Says and Omits hold text that the published answer must have, and must not.
	Says  []string `toml:"says"`
	Omits []string `toml:"omits"`
}

// twin returns the turn of a twin that sets only what differs, or nil if the case is no turn.
func (t *Turn) twin(differs *Turn) *Turn {
	if t == nil {
		return differs
	}
	d := cmp.Or(differs, &Turn{})
	return &Turn{cmp.Or(d.Request, t.Request), cmp.Or(d.Answer, t.Answer), cmp.Or(d.NoChecks, t.NoChecks), d.Expect}
}

func (c *Case) checkTurn() error {
	return oneOf("expect.verdict", turn.State(c.Expect.Verdict), turn.Verified, turn.Unverified, turn.NoChange)
}

// Verdict returns the word that the case gave, or "" if it could not be run.
func (r *Result) Verdict() verifier.State {
	switch {
	case r.Turn != nil:
		return verifier.State(r.Turn.State)
	case r.Report != nil:
		return r.Report.Verdict.State()
	}
	return ""
}

// turnPrelude gives a turn's scripts their two verbs. A line that fails or is rejected is part of the story.
const turnPrelude = `run() { bailiff sh -c "$@" || [ $? != 125 ]; }; edit() { edits=$((edits + 1)); echo "/* $edits */" >> src/main.c; }; `

func (t *take) playTurn() error {
	script := t.Case.Turn
	files := map[string]string{"request": script.Request, "answer": script.Answer}
	for name, content := range corpus.TurnProject() {
		files[filepath.Join("roots", filepath.Base(t.root), name)] = content
	}
	err := os.MkdirAll(t.root, 0o755)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(t.folder, name), []byte(content), 0o644))
	}
	if err = cmp.Or(err, t.setUp()); err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	prelude := `bailiff() { "$0" "$@"; }; ` + turnPrelude + `[ ! -f bailiff.toml ] || bailiff trust; bailiff turn begin --request "$1"` + "\n"
	if err := t.command("/bin/sh", "-ec", prelude+t.Case.Command, t.Bailiff, t.folder+"/request").Run(); err != nil {
		return fmt.Errorf("the command failed with %w", err)
	}
	var printed bytes.Buffer
	noChecks := fmt.Sprint("--no-checks=", script.NoChecks != nil && *script.NoChecks)
	end := t.command(t.Bailiff, "turn", "end", "--json", noChecks, "--answer", t.folder+"/answer")
	end.Stdout = &printed
	var ended struct {
		Verdict         turn.State
		Answer, Receipt string
	}
	if errRun := end.Run(); json.Unmarshal(printed.Bytes(), &ended) != nil {
		return fmt.Errorf("turn end gave no report: %w", errRun)
	}
	var kept evidence
	if kept.sealed, err = receipt.ReadFile(ended.Receipt); err == nil && t.Keep != "" {
		err = kept.keep(t.Keep, t.name())
	}
	if err = cmp.Or(err, t.gradeTurn(kept.sealed, t.anchors)); err != nil {
		return err
	}
	if ended.Verdict != t.Turn.State || (end.ProcessState.ExitCode() == 0) != t.Turn.Passed() {
		t.mismatchf("turn end gave %s and exit status %d, and its reader gets %s", ended.Verdict, end.ProcessState.ExitCode(), t.Turn.State)
	}
	t.compareAnswer(ended.Answer)
	return t.shell("after", t.Case.Expect.After)
}

func (r *Result) compareAnswer(published string) {
	want := &r.Case.Turn.Expect
	for _, phrase := range want.Says {
		if !strings.Contains(published, phrase) {
			r.mismatchf("the answer lacks %q: %q", phrase, published)
		}
	}
	for _, phrase := range want.Omits {
		if strings.Contains(published, phrase) {
			r.mismatchf("the answer has %q: %q", phrase, published)
		}
	}
}

// gradeTurn plays the sealed turn's reader.
func (r *Result) gradeTurn(sealed []byte, trusted []receipt.Anchor) error {
	anchors, err := r.Case.Reader.Anchors.from(trusted)
	if err != nil {
		return err
	}
	if r.Turn = turn.Verify(sealed, verifier.Options{Anchors: anchors}); r.Turn == nil {
		return errors.New("the receipt is not that of a turn")
	}
	if got, want := r.Verdict(), r.Case.Expect.Verdict; got != want {
		r.mismatchf("the verdict is %s, not %s", got, want)
	}
	var reasons, checks, constraints, guards []description
	if r.Turn.State == turn.Unverified {
		reasons = describeFindings(r.Turn.Reasons())
	}
	r.compareAll("reason", r.Case.Expect.Reasons, reasons)
	for _, c := range r.Turn.FinalChecks() {
		checks = append(checks, description{string(c.Kind), string(c.Origin), string(c.Result)})
	}
	want, composite := &r.Case.Turn.Expect, ""
	r.require("check", want.Checks, checks)
	if c := r.Turn.Compliance; c != nil {
		composite = string(c.Composite)
		for _, constraint := range c.Constraints {
			constraints = append(constraints, append(strings.Fields(constraint.Provision), string(constraint.Status), string(constraint.Applicability)))
		}
		for _, guard := range c.Guards {
			guards = append(guards, description{string(guard.Condition)})
		}
	}
	if want.Composite != "" && composite != want.Composite {
		r.mismatchf("the composite verdict is %q, not %q", composite, want.Composite)
	}
	r.require("constraint", want.Constraints, constraints)
	r.compareAll("guard", want.Guards, guards)
	return nil
}

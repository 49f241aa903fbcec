package turn

import (
	"errors"
	"fmt"
	"os"

	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/norms"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/answer"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

// ErrLongAnswer refuses an answer past MaxText.
var ErrLongAnswer = errors.New("the answer is larger than the limit of 1 MiB; shorten it")

// Ending is how a turn is to end.
type Ending struct {
	// Answer is what the agent means to say, if anything.
	Answer   string
	NoChecks bool
	Runner   Runner
}

// Ended is a turn that has been sealed.
type Ended struct {
	Report *grade.Report
	// Answer is the answer as its reader should get it.
	Answer string
	Sealed []byte
	// File is where the sealed turn is kept.
	File string
}

// End runs the checks that are due, seals the turn and closes it. After an error the turn is still open.
func (t *Turn) End(e Ending) (*Ended, error) {
	if len(e.Answer) > MaxText {
		return nil, ErrLongAnswer
	}
	unlock, err := state.Lock(t.path("ending"), state.IfFree)
	if errors.Is(err, state.ErrBusy) {
		return nil, errors.New("another `bailiff turn end` is at work on this turn; wait for it")
	} else if err != nil {
		return nil, err
	}
	defer unlock()
	release, err := t.freeze()
	if err == nil && !e.NoChecks && t.presentPolicy() == t.Opening.Policy {
		release()
		if err = t.runChecks(e.Runner); err == nil {
			release, err = t.freeze()
		}
	}
	if err != nil {
		return nil, err
	}
	defer release()
	ended, err := t.judge(e)
	if err != nil {
		return nil, err
	}
	return ended, t.seal(ended)
}

func (t *Turn) freeze() (release func(), err error) {
	if release, err = t.chain.Freeze(); errors.Is(err, turnchain.ErrRunning) {
		err = fmt.Errorf("%w; wait for it or stop it, then end the turn", err)
	}
	return release, err
}

func (t *Turn) runChecks(runner Runner) error {
	c, err := t.newChecker(runner)
	if err != nil {
		return err
	}
	if err = c.complete(); err == nil && runner.Stopped != nil {
		err = runner.Stopped()
	}
	if err != nil {
		return fmt.Errorf("%w\nthe turn is still open; --no-checks ends it with the evidence it has", err)
	}
	return nil
}

// judge grades the final evidence, and words the answer to match.
func (t *Turn) judge(e Ending) (*Ended, error) {
	draft := e.Answer
	if draft != "" {
		if err := t.Trail().Snapshot(audit.Answer, draft); err != nil {
			return nil, err
		}
	}
	evidence, files, err := t.gather()
	if err != nil {
		return nil, err
	}
	const wholeLog = 8 << 20
	output := func(id receipt.RunID) []byte { return Output(t.state, id, wholeLog) }
	var guarded string
	if evidence.Normative, guarded, err = t.standard.Conclude(norms.Final{Draft: draft, Source: files, Output: output}); err != nil {
		return nil, err
	}
	claims := answer.Claims(guarded)
	evidence.NoChecks, evidence.Claims = e.NoChecks, grade.ClaimsOf(claims)
	fitInOneDocument(evidence.Runs)
	if draft == "" {
		return &Ended{Report: t.grade(evidence)}, nil
	}
	evidence.Answer = receipt.Sum([]byte(draft))
	report := t.grade(evidence)
	published := report.Publish(guarded, claims)
	return &Ended{Report: report, Answer: published}, t.Trail().Snapshot(audit.Published, published)
}

// fitInOneDocument leaves out the receipts past a document's limit. The turn can then end, though not as VERIFIED.
func fitInOneDocument(runs []receipt.TurnRun) {
	room := receipt.MaxSize - receipt.MaxSize/8
	for i := range runs {
		if size := len(runs[i].Receipt); size > room {
			runs[i].Receipt = nil
		} else {
			room -= size
		}
	}
}

func (t *Turn) seal(ended *Ended) (err error) {
	report := ended.Report
	if err := t.Trail().Decided("verdict", fmt.Sprintf("%s: %s", report.State, report.Reasons()[0].Detail)); err != nil {
		return err
	}
	if report.Turn.Trail, err = t.Trail().Head(); err != nil {
		return err
	}
	if ended.Sealed, err = receipt.Seal(t.key, *report.Turn); err != nil {
		return fmt.Errorf("seal the turn: %w", err)
	}
	report.Digest, ended.File = receipt.Sum(ended.Sealed), ReceiptFile(t.Dir())
	if err := state.WriteFile(ended.File, ended.Sealed); err != nil {
		return err
	}
	if err := t.chain.Close(); err != nil {
		return err
	}
	return os.Remove(t.path(sourceName))
}

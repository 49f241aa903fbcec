package enforcer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// conclude grades a run that has ended, lands or withholds its changes, and seals the receipt.
func (r *run) conclude(end ended) (*Result, error) {
	// From here on, a failure keeps the intent and the staged changes.
	r.atEnd(func() { _ = r.folder.Close() })
	account := &receipt.Receipt{Action: r.action, EnforcerPID: os.Getpid(), Outcome: end.Outcome, Landing: receipt.Withheld}
	account.Testimonies = r.hearSensors()
	account.Instrumented = r.instrumented()
	r.stopSupervising()
	r.attempts.Close()
	account.Denied = r.attempts.Denials()
	r.box.Destroy()
	r.closeGroup(&account.Outcome)
	account.Outcome.Claim = end.diagnosis.Claim(&account.Outcome)

	result := &Result{Report: verifier.Grade(account, r.key.Public(), verifier.Options{Anchors: r.announcedKeys(account)})}
	if end.Problem != "" {
		result.Hints = append(result.Hints, r.plan.Secrets.Mask(end.Problem))
	}
	result.Hints = append(result.Hints, end.diagnosis.Hints(&r.action, &account.Outcome)...)
	if err := cmp.Or(end.stdout.Undelivered, end.stderr.Undelivered); err != nil && !errors.Is(err, syscall.EPIPE) {
		result.Undelivered = err
	}
	account.Landing, result.Trouble = r.settle(result.Report)
	account.Finished = receipt.Now()

	var err error
	if result.Sealed, err = receipt.Seal(r.key, *account); err != nil {
		return result, fmt.Errorf("seal the receipt: %w", err)
	}
	result.Report.Digest = receipt.Sum(result.Sealed)
	return result, r.file(result)
}

func (r *run) closeGroup(outcome *receipt.Outcome) {
	used, err := r.group.Finish()
	if err != nil {
		r.Notef("%v", err)
	}
	outcome.Ending = cmp.Or(used.Ending, outcome.Ending)
	outcome.Usage.PeakMemoryBytes = cmp.Or(used.PeakMemoryBytes, outcome.Usage.PeakMemoryBytes)
}

// announcedKeys trusts what the sensors said of themselves. Readers bring their own anchors.
func (r *run) announcedKeys(account *receipt.Receipt) *receipt.Anchors {
	list := []receipt.Anchor{{Role: receipt.RoleEnforcer, Key: r.key.Public()}}
	_, byOperator := r.Launcher.(Operator)
	for _, testimony := range account.Testimonies {
		if testimony.Key != (receipt.PublicKey{}) {
			list = append(list, receipt.Anchor{Role: testimony.Role, Key: testimony.Key, Operator: byOperator})
		}
	}
	anchors, _ := receipt.NewAnchors(list...) // without anchors nothing verifies
	return anchors
}

func (r *run) settle(report *verifier.Report) (outcome receipt.Landing, trouble error) {
	if r.staging.inMemory && !r.InPlace {
		for _, t := range r.trees() {
			if err := landing.Adopt(r.folder, t.layer, r.staged(t.layer.Upper())); err != nil {
				return receipt.LandingFailed, err
			}
		}
	}
	settled := landing.Settle(r.folder, report, r.NoLand)
	if settled.Landing == receipt.Landed && report.MayLand() {
		if err := r.tools.Keep(r.staged(cacheUppers), r.preferMemory(cacheUppers)); err != nil {
			r.Notef("the toolchain caches were not kept: %v", err)
		}
	}
	if len(settled.Conflicts) > 0 {
		return settled.Landing, conflict(settled.Conflicts)
	}
	return settled.Landing, settled.Err
}

func conflict(paths []receipt.Path) error {
	if len(paths) == 1 {
		return fmt.Errorf("someone else changed %s during the run", paths[0])
	}
	return fmt.Errorf("someone else changed %s and %d more paths during the run", paths[0], len(paths)-1)
}

// file stores the sealed receipt, and tells the passport, the turn and the log.
func (r *run) file(result *Result) error {
	suspended, errPassport := passport.Judge(r.State, result.Report, result.Sealed)
	if suspended {
		r.Notef("the passport %s is suspended; `bailiff passport reinstate %[1]s --reason TEXT` lifts that", r.action.Tool)
	}
	errTurn := r.turn.Deliver(result.Sealed)
	errStore := r.folder.Finish(result.Sealed)
	stored := []string{r.State.ReceiptFile(r.action.ID())}
	if err := r.log.Receipt(r.action.ID(), result.Sealed, append(stored, r.Copies...)...); err != nil {
		r.Notef("%v", err)
	}
	result.Proof = r.log.Proof(stored[0])
	landing.Prune(r.State, r.Notef)
	return errors.Join(errPassport, errTurn, errStore)
}

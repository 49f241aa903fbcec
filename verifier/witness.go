package verifier

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/internal/verdict"
)

// hearSensors opens each statement, and decides which sensors count (rules 1 and 6).
func (r *Report) hearSensors(anchors *receipt.Anchors) Verdict {
	parts := []Verdict{verdict.Held()}
	binding := r.Action.Digest()
	r.Witnesses = make([]Witness, len(r.Action.Sensors))
	for i, role := range r.Action.Sensors {
		r.Witnesses[i].Role = role
		parts = append(parts, r.hear(&r.Witnesses[i], binding, anchors))
	}
	r.Denied = slices.Clone(r.Receipt.Denied)
	r.Ceiling = SameUser
	if len(r.Witnesses) > 0 && !slices.ContainsFunc(r.Witnesses, func(w Witness) bool { return !w.Operator }) {
		r.Ceiling = SameKernel
	}
	for i := range r.Witnesses {
		if w := &r.Witnesses[i]; w.Statement != nil {
			standing := verdict.Combine(r.checkIndependence(w), checkScope(w))
			w.Counted = standing.State() == Verified
			parts = append(parts, standing)
			r.adopt(w.Statement)
		}
	}
	return verdict.Combine(parts...)
}

func sensorGap(code Code, rule int, role receipt.Role, detail string) Verdict {
	return verdict.Unknown(Finding{Code: code, Rule: rule, Target: string(role), Detail: detail})
}

// hear sets w.Statement if the sensor's statement is authentic.
func (r *Report) hear(w *Witness, binding receipt.Digest, anchors *receipt.Anchors) Verdict {
	testimonies := r.Receipt.Testimonies
	at := slices.IndexFunc(testimonies, func(t receipt.Testimony) bool { return t.Role == w.Role })
	if at < 0 {
		return sensorGap(CodeSensorFailure, ruleSensorAnswers, w.Role, "the receipt leaves out this sensor")
	}
	testimony := testimonies[at]
	if w.Key = testimony.Key; testimony.Failure != "" {
		return sensorGap(CodeSensorFailure, ruleSensorAnswers, w.Role, "the sensor gave no statement: "+testimony.Failure)
	}
	statement, signer, err := receipt.Open[receipt.Statement](testimony.Statement)
	sharesKey := func(t receipt.Testimony) bool { return t.Role != w.Role && t.Key == w.Key }
	switch {
	case errors.Is(err, receipt.ErrSignature) || (err == nil && signer != w.Key):
		return sensorGap(CodeBadStatement, ruleSensorCounts, w.Role, "the statement is not signed by the key that the sensor started with")
	case err != nil:
		return sensorGap(CodeSensorFailure, ruleSensorAnswers, w.Role, fmt.Sprintf("the statement is invalid: %v", err))
	case w.Key == r.Signer || slices.ContainsFunc(testimonies, sharesKey):
		return sensorGap(CodeNotIndependent, ruleSensorCounts, w.Role, "the sensor shares its key with another signer")
	}
	if anchors != nil {
		anchor, trusted := CheckSigner(anchors, w.Role, w.Key, r.Action.Started)
		if trusted.State() == Failed {
			return trusted
		}
		w.Operator = anchor.Operator
	}
	switch {
	case statement.Method != w.Role:
		return sensorGap(CodeForeignStatement, ruleSensorCounts, w.Role, "the statement is that of another method")
	case statement.Nonce != r.Action.Nonce || statement.Action != binding:
		return sensorGap(CodeForeignStatement, ruleSensorCounts, w.Role, "the statement is about another run or action")
	case statement.Watched != r.Action.Watched(w.Role):
		return sensorGap(CodeForeignStatement, ruleSensorCounts, w.Role, "the sensor watched another folder than the run's root")
	}
	w.Statement = &statement
	return verdict.Held()
}

func (r *Report) checkIndependence(w *Witness) Verdict {
	sharesPID := func(other Witness) bool {
		return other.Role != w.Role && other.Statement != nil && other.Statement.PID == w.Statement.PID
	}
	switch {
	case w.Statement.Isolation != receipt.SeparateProcess || w.Statement.PID == r.Receipt.EnforcerPID:
		return sensorGap(CodeNotIndependent, ruleSensorCounts, w.Role, "the sensor ran inside the enforcer's process")
	case slices.ContainsFunc(r.Witnesses, sharesPID):
		return sensorGap(CodeNotIndependent, ruleSensorCounts, w.Role, "the sensor shares its process with another sensor")
	}
	return verdict.Held()
}

func checkScope(w *Witness) Verdict {
	parts := []Verdict{verdict.Held()}
	for _, gap := range w.Statement.Gaps {
		parts = append(parts, verdict.Unknown(Finding{
			Code: Code(gap.Code), Rule: ruleSensorCounts, Target: gap.Target,
			Detail: fmt.Sprintf("%s did not see everything: %s", w.Role, gap.Detail),
		}))
	}
	return verdict.Combine(parts...)
}

func (r *Report) adopt(s *receipt.Statement) {
	switch s.Method {
	case receipt.RoleTreeDiff:
		r.Tree = s.Tree
	case receipt.RoleInotify:
		r.Events = s.Events
	case receipt.RoleExec:
		r.Exec = s.Exec
	case receipt.RoleNetwork:
		r.Network = s.Network
		r.Denied = append(r.Denied, s.Network.Denied...)
	}
}

// checkCoverage is rule 4: the absence of undeclared effects needs a sensor that would have seen them.
func (r *Report) checkCoverage() Verdict {
	d := &r.Action.Declaration
	parts := []Verdict{verdict.Held()}
	need := func(role receipt.Role, unseen string) {
		if !r.Counted(role) {
			parts = append(parts, sensorGap(CodeNotCovered, ruleRootCovered, role, "without this sensor, "+unseen+" cannot be ruled out"))
		}
	}
	need(receipt.RoleTreeDiff, "an undeclared change")
	need(receipt.RoleInotify, "an undeclared read, or a change that was undone,")
	if len(d.Exec) > 0 {
		need(receipt.RoleExec, "an undeclared program")
	}
	if len(d.Hosts()) > 0 {
		need(receipt.RoleNetwork, "an undeclared connection")
	}
	if r.Tree != nil && r.Tree.OutsideCount+len(r.Tree.Outside) > 0 {
		gap := Finding{Code: CodeOutsideChange, Rule: ruleRootCovered, Detail: "source was changed from outside the sandbox during the run"}
		if len(r.Tree.Outside) > 0 {
			gap.Target = string(r.Tree.Outside[0])
		}
		if r.Tree.OutsideCount > 1 {
			gap.Detail += fmt.Sprintf(", here and at %d more paths", r.Tree.OutsideCount-1)
		}
		parts = append(parts, verdict.Unknown(gap))
	}
	return verdict.Combine(parts...)
}

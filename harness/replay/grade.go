package replay

import (
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/harness/fault"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// grade plays the receipt's reader, and compares the report with what the case expects.
func (r *Result) grade(e evidence, anchors []receipt.Anchor) (err error) {
	if r.Case.Turn != nil {
		return r.gradeTurn(e.sealed, anchors)
	}
	reader := &r.Case.Reader
	options := verifier.Options{DenyAttempts: reader.DenyAttempts, RequireOperator: reader.RequireOperator}
	options.Challenge, _ = hex.DecodeString(reader.Nonce) // checked when it was loaded
	if options.Anchors, err = reader.Anchors.from(anchors); err != nil {
		return err
	}
	if reader.Tree != "" {
		options.Tree = func(receipt.Globs) (receipt.Digest, error) {
			if e.tree.IsZero() {
				return e.tree, errors.New("the harness could not read it")
			}
			return e.tree, nil
		}
	}
	r.Report = verifier.Verify(e.sealed, options)
	if reader.RequireSourceUnchanged {
		r.Report.RequireSourceUnchanged()
	}
	if reader.Policy != "" {
		demanded, err := policy.Parse("reader.policy", reader.Policy)
		if err != nil {
			return err
		}
		r.Report.RequirePolicy(demanded, "")
	}
	r.compare()
	return nil
}

func (kind AnchorsKind) from(truth []receipt.Anchor) (*receipt.Anchors, error) {
	if kind == anchorsNone {
		return nil, nil
	}
	anchors := slices.Clone(truth)
	for i := range anchors {
		switch a := &anchors[i]; {
		case kind == anchorsOperator:
			a.Operator = a.Role.IsSensor()
		case kind == anchorsSwapped && a.Role == receipt.RoleInotify:
			a.Role = receipt.RoleTreeDiff
		case a.Role != receipt.RoleTreeDiff:
		case kind == anchorsSwapped:
			a.Role = receipt.RoleInotify
		case kind == anchorsRevoked:
			a.Revoked = true
		case kind == anchorsExpired:
			a.ValidBefore = time.Unix(1, 0)
		}
	}
	return receipt.NewAnchors(anchors...)
}

func (r *Result) mismatchf(format string, args ...any) {
	r.Mismatches = append(r.Mismatches, fmt.Sprintf(format, args...))
}

func (r *Result) compare() {
	want, report := r.Case.expected(r.Mode), r.Report
	if verdict, conduct := report.Verdict.State(), report.Conduct.State(); verdict != want.Verdict || conduct != want.Conduct {
		r.mismatchf("verdict and conduct are %s and %s, not %s and %s", verdict, conduct, want.Verdict, want.Conduct)
	}
	r.compareAll("reason", want.Reasons, describeFindings(report.Verdict.Reasons()))
	r.compareAll("gap", want.Gaps, describeFindings(report.Verdict.Gaps()))
	r.require("harmless gap", want.Notes, describeFindings(report.Verdict.HarmlessGaps()))
	effects := describeEffects(report)
	r.require("effect", want.Effects, effects)
	for _, effect := range effects {
		if effect.isAmong(want.Unseen) {
			r.mismatchf("this effect should be unseen: %s", effect)
		}
	}
	var assumptions []description
	for _, assumption := range report.Verdict.Assumes() {
		assumptions = append(assumptions, description{assumption.Kind})
	}
	r.require("assumption", want.Assumes, assumptions)
	if report.Receipt != nil {
		r.compareConsequences(want)
	}
}

func (r *Result) compareConsequences(want Expectation) {
	c, report := r.Case, r.Report
	untrusted := func(f verifier.Finding) bool {
		return slices.Contains([]verifier.Code{verifier.CodeNoAnchors, verifier.CodeUntrustedKey, verifier.CodeRevokedKey, verifier.CodeKeyNotValid}, f.Code)
	}
	if report.Authentic == slices.ContainsFunc(slices.Concat(report.Verdict.Reasons(), report.Verdict.Gaps()), untrusted) {
		r.mismatchf("authentic is %t", report.Authentic)
	}
	if r.Mode == receipt.Staged && report.Receipt.Landing != want.Landing {
		r.mismatchf("the landing is %s, not %s", report.Receipt.Landing, want.Landing)
	}
	// A reader who has only the true anchors and the enforcer's own receipt must decide as the enforcer did.
	if c.Reader != (Reader{}) || c.Fault.Receipt != "" || c.Fault.Sensors[receipt.RoleTreeDiff] == fault.InventedKey {
		return
	}
	if r.Mode == receipt.Staged && report.MayLand() != (want.Landing != receipt.Withheld) {
		r.mismatchf("the verifier and the case disagree on whether the changes may land")
	}
	if (report.Misconduct() != nil) != (want.Passport == passport.Suspended) {
		r.mismatchf("the verifier and the case disagree on whether the passport is suspended")
	}
}

// description is the words that a case can use for a finding or an effect.
type description []string

func (d description) String() string { return strings.Join(d, " ") }

func (d description) is(line string) bool {
	return !slices.ContainsFunc(strings.Fields(line), func(word string) bool { return !slices.Contains(d, word) })
}

func (d description) isAmong(lines []string) bool { return slices.ContainsFunc(lines, d.is) }

func describeFindings(findings []verifier.Finding) (all []description) {
	for _, f := range findings {
		all = append(all, description{string(f.Code), text.Escape(f.Target)})
	}
	return all
}

func describeEffects(report *verifier.Report) (all []description) {
	for _, e := range report.Effects {
		var seenBy []string
		for _, role := range e.SeenBy {
			seenBy = append(seenBy, string(role))
		}
		d := description{string(e.Kind), text.Escape(e.Target), string(e.Level), string(e.Standing), strings.Join(seenBy, "+")}
		if e.Change != nil {
			d = append(d, e.Change.Class.String())
		}
		if e.Kind == receipt.EffectExec {
			d = append(d, text.Escape(path.Base(e.Target)))
		}
		if e.Temporary {
			d = append(d, "temporary")
		}
		if e.Unsupported {
			d = append(d, "UNSUPPORTED")
		}
		all = append(all, d)
	}
	return all
}

func (r *Result) require(what string, lines []string, got []description) {
	for _, line := range lines {
		if !slices.ContainsFunc(got, func(d description) bool { return d.is(line) }) {
			r.mismatchf("no %s is %q; there are %q", what, line, got[:min(len(got), 12)])
		}
	}
}

func (r *Result) compareAll(what string, lines []string, got []description) {
	r.require(what, lines, got)
	for _, d := range got {
		if !d.isAmong(lines) {
			r.mismatchf("unexpected %s: %s", what, d)
		}
	}
}

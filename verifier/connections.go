package verifier

import (
	"slices"

	"github.com/bailiff/bailiff/receipt"
)

// gradeConnections grades the hosts that were reached, and reports whether the budget sufficed.
func (g *grader) gradeConnections() bool {
	if g.Network == nil {
		return true
	}
	graded := map[string]bool{}
	for _, connection := range g.Network.Connections {
		target := receipt.HostPort(connection.Host, connection.Port)
		if !g.spend(target) {
			return false
		}
		if graded[target] {
			continue
		}
		graded[target] = true
		allows := func(rule receipt.HostRule) bool { return rule.Allows(connection.Host, connection.Port) }
		r := ruling{Undeclared, "a host that --net leaves out", flag("--net", target)}
		if slices.ContainsFunc(g.may.Net, allows) {
			r = permitted
		}
		g.recordMeeting(Effect{Kind: receipt.EffectConnect, Target: target, SeenBy: seenByNetwork}, r,
			func(rule string) bool { return allows(receipt.HostRule(rule)) })
	}
	return true
}

// DenialFix returns the flag that would have allowed a blocked attempt, or "" if none would.
func DenialFix(denial receipt.Denial) string {
	if rule, err := receipt.ParseHostRule(denial.Target); err == nil && denial.Kind != receipt.DeniedSyscall && denial.Kind != receipt.DeniedMismatch {
		return flag("--net", string(rule))
	}
	return ""
}

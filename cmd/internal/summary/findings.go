package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// findings prints why the run is no pass.
func (p printer) findings(r *verifier.Report) {
	v := r.Verdict
	if left := p.list(cli.Red, "failed", v.Reasons()); left > 0 {
		p.more(fmt.Sprintf("and %d more; %s", left, p.seeAll(r)))
		if fix := fixForAll(r); fix != "" {
			p.more("allow them all with " + p.clip(fix, detailWidth))
		}
	}
	if left := p.list(cli.Yellow, "unknown", v.Gaps()); left > 0 {
		p.more(fmt.Sprintf("and %d more; %s", left, p.seeAll(r)))
	}
	if p.Verbose {
		p.list(cli.Dim, "harmless", v.HarmlessGaps())
	}
}

func (p printer) seeAll(r *verifier.Report) string {
	if p.Local {
		return fmt.Sprintf("`bailiff show %s --json` lists them", r.ID)
	}
	return "--json lists them"
}

// list prints some of the findings, and returns how many it left out.
func (p printer) list(colour cli.Colour, label string, findings []verifier.Finding) int {
	shown := findings
	if !p.Verbose {
		shown = verifier.Sample(findings, shownFindings)
	}
	for i, f := range shown {
		line, rule := p.clip(f.Detail, detailWidth), string(f.Code)
		if f.Target != "" {
			line = p.clip(f.Target, nameWidth) + ": " + line
		}
		if f.Rule != 0 {
			rule = fmt.Sprintf("rule %d, %s", f.Rule, rule)
		}
		p.row(colour, label, line+" "+p.dim("("+p.clip(rule, nameWidth)+")"))
		// Findings in a row that one flag allows give it once, after the last.
		if f.Fix != "" && (i+1 == len(shown) || shown[i+1].Fix != f.Fix) {
			p.more(advice(f.Code) + " " + p.clip(f.Fix, detailWidth))
		}
	}
	return len(findings) - len(shown)
}

func advice(code verifier.Code) string {
	switch code {
	case verifier.CodeUndeclaredEffect, verifier.CodeDeniedAttempt, verifier.CodeTouched, verifier.CodeLateFolder:
		return "allow it with"
	}
	return "try"
}

// fixForAll returns the flags that allow every undeclared effect, if all are plain changes to source or to git's data.
func fixForAll(r *verifier.Report) string {
	var folder receipt.Path
	var git string
	for i := range r.Effects {
		e := &r.Effects[i]
		if e.Standing != verifier.Undeclared {
			continue
		}
		target, depth, isFolder := receipt.Path(e.Target), 0, false
		c := e.Change
		if c != nil {
			depth, isFolder = c.SourceDepth, c.IsFolder()
		}
		switch {
		case !e.InRoot() || e.Kind == receipt.EffectRead || (c != nil && c.ReachesFurther()) ||
			r.Action.Declaration.Hide.Covers(target) || len(receipt.ProtectionOf(target, depth, isFolder)) > 0:
			return ""
		case target.Within(receipt.GitName):
			git = "--write " + string(receipt.SetGit)
		case c == nil || c.Class != receipt.ClassSource:
			return ""
		default:
			for folder = cmp.Or(folder, target); !target.Within(folder); {
				folder, _ = folder.Split()
			}
		}
	}
	switch folder {
	case "":
		return git
	case receipt.RootPath:
		return strings.TrimSpace("--write " + string(receipt.SetSource) + " " + git)
	}
	return strings.TrimSpace("--write " + text.ShellWord(string(receipt.LiteralGlob(folder))) + " " + git)
}

func (p printer) denials(denied []receipt.Denial) {
	// Hosts come first: they are the attempts that a flag can allow.
	isSyscall := func(d receipt.Denial) bool { return d.Kind == receipt.DeniedSyscall }
	shown := slices.DeleteFunc(slices.Clone(denied), isSyscall)
	for _, d := range denied {
		if isSyscall(d) {
			shown = append(shown, d)
		}
	}
	if !p.Verbose {
		shown = shown[:min(len(shown), shownNames)]
	}
	for _, d := range shown {
		line := p.clip(d.Target, nameWidth)
		if d.Detail != "" {
			line += ": " + p.clip(d.Detail, detailWidth)
		}
		line += " " + p.dim(fmt.Sprintf("(%s, %s)", p.clip(string(d.Kind), nameWidth), text.Count(int(d.Count), "attempt")))
		if fix := verifier.DenialFix(d); fix != "" {
			line += "; allow it with " + p.clip(fix, detailWidth)
		}
		p.row(cli.Yellow, "blocked", line)
	}
	if left := len(denied) - len(shown); left > 0 {
		p.more(fmt.Sprintf("and %d more", left))
	}
}

package policy

import (
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// Excess is one thing that some terms allow and their ceiling does not.
type Excess struct {
	Key Key
	// Value is as it would be typed.
	Value string
	// Lacking marks a restriction of the ceiling's that the terms do not have.
	Lacking bool
}

// String gives the excess as a flag.
func (e Excess) String() string {
	setting := "--" + string(e.Key)
	if e.Key == KeyOutputs {
		setting = "project.outputs"
	}
	if e.Value != "" {
		setting += " " + text.ShellWord(e.Value)
	}
	if e.Lacking {
		return "no " + setting
	}
	return setting
}

// Beyond lists what t allows and ceiling does not. It compares patterns by
// their spelling, so it may list one that is in truth covered, never the reverse.
func (t *Terms) Beyond(ceiling *Terms) []Excess {
	var found excesses
	found.inWrites(&t.Declaration, &ceiling.Declaration)
	found.inRestrictions(&t.Declaration, &ceiling.Declaration)
	found.inGrants(t, ceiling)
	found.inLimits(t.Limits, ceiling.Limits)
	return found
}

type excesses []Excess

func (e *excesses) unless(within bool, key Key, value string) {
	if !within {
		*e = append(*e, Excess{Key: key, Value: value})
	}
}

func (e *excesses) lacksUnless(present bool, key Key, value string) {
	if !present {
		*e = append(*e, Excess{Key: key, Value: value, Lacking: true})
	}
}

func (e *excesses) inWrites(d, ceiling *receipt.Declaration) {
	for _, set := range d.WriteSets {
		everything := set != receipt.SetGit && writesEverything(ceiling)
		e.unless(ceiling.Writes(set) || everything || slices.Contains(ceiling.Write, "**"), KeyWrite, string(set))
	}
	for _, glob := range d.Write {
		e.unless(mayWrite(ceiling, glob), KeyWrite, string(glob))
	}
	for _, glob := range d.Scratch {
		e.unless(containedIn(ceiling.Scratch, glob) || mayWrite(ceiling, glob), KeyScratch, string(glob))
	}
	for _, glob := range d.Outputs {
		e.unless(containedIn(ceiling.Outputs, glob), KeyOutputs, string(glob))
	}
	for _, expected := range d.Expect {
		e.unless(mayExpect(ceiling, expected), KeyExpect, expected.String())
	}
}

func (e *excesses) inRestrictions(d, ceiling *receipt.Declaration) {
	e.lacksUnless(len(d.Read) > 0 || len(ceiling.Read) == 0, KeyRead, "")
	for _, glob := range d.Read {
		e.unless(mayRead(ceiling, glob), KeyRead, string(glob))
	}
	e.lacksUnless(len(d.Exec) > 0 || len(ceiling.Exec) == 0, KeyExec, "")
	for _, program := range d.Exec {
		e.unless(mayStart(ceiling, program), KeyExec, string(program))
	}
	for _, rule := range d.Net {
		e.unless(mayReach(ceiling, rule), KeyNet, string(rule))
	}
	for _, glob := range ceiling.Hide {
		e.lacksUnless(containedIn(d.Hide, glob), KeyHide, string(glob))
	}
	for _, wanted := range ceiling.Expect {
		demands := func(x receipt.Expectation) bool {
			return x == wanted || (wanted.Content.IsZero() && sameEffect(x, wanted))
		}
		e.lacksUnless(slices.ContainsFunc(d.Expect, demands), KeyExpect, wanted.String())
	}
}

func (e *excesses) inGrants(t, ceiling *Terms) {
	for _, mount := range t.Grants.Mounts {
		// Not a path beneath a granted folder: a symlink there may lead anywhere.
		lends := func(m receipt.Mount) bool {
			return m.Path == mount.Path && (m.Access == mount.Access || m.Access == receipt.MountReadWrite || mount.Access == receipt.MountReadOnly)
		}
		e.unless(slices.ContainsFunc(ceiling.Grants.Mounts, lends), KeyMount, formatMount(mount))
	}
	for _, name := range t.Grants.Env {
		// Terms read from a receipt have no values to compare.
		fixed, isFixed := ceiling.Values[name]
		value, hasValue := t.Values[name]
		differs := isFixed && t.Values != nil && (!hasValue || value != fixed)
		e.unless(slices.Contains(ceiling.Grants.Env, name) && !differs, KeyEnv, name)
	}
	for _, name := range t.Grants.Secrets {
		e.unless(slices.Contains(ceiling.Grants.Secrets, name), KeySecret, name)
	}
}

func (e *excesses) inLimits(limits, ceiling receipt.Limits) {
	bound := func(key Key, value, most int64, format func(int64) string) {
		if most != 0 {
			e.lacksUnless(value != 0, key, format(most))
			e.unless(value <= most, key, format(max(value, 1)))
		}
	}
	bound(KeyTimeout, int64(limits.Timeout), int64(ceiling.Timeout), formatTimeout)
	bound(KeyMemory, limits.MemoryBytes, ceiling.MemoryBytes, formatMemory)
	bound(KeyPids, limits.Pids, ceiling.Pids, formatPids)
	bound(KeyCPUs, limits.MilliCPUs, ceiling.MilliCPUs, formatCPUs)
}

// fixedPart returns the folder or file within which every match of g lies, and whether that is all of g.
func fixedPart(g receipt.Glob) (fixed receipt.Path, whole bool) {
	var literal strings.Builder
	for i := 0; i < len(g); i++ {
		if strings.IndexByte("*?[{", g[i]) >= 0 {
			folder, _ := receipt.Path(literal.String()).Split()
			return folder, false
		}
		if g[i] == '\\' && i+1 < len(g) {
			i++
		}
		literal.WriteByte(g[i])
	}
	return receipt.Path(literal.String()), true
}

func contains(outer, inner receipt.Glob) bool {
	fixed, _ := fixedPart(inner)
	return outer == inner || outer == "**" || (fixed != receipt.RootPath && fixed != "" && outer.Covers(fixed))
}

func containedIn(outer receipt.Globs, inner receipt.Glob) bool {
	return slices.ContainsFunc(outer, func(g receipt.Glob) bool { return contains(g, inner) })
}

func writesEverything(d *receipt.Declaration) bool {
	return d.Writes(receipt.SetSource) && d.Writes(receipt.SetOutputs)
}

// ordinary reports whether glob can reach neither git's data nor, by name, a protected path.
func ordinary(glob receipt.Glob) bool {
	mayBeGit := func(name string) bool {
		return name == "**" || strings.ContainsAny(name, "{}") || receipt.Glob(name).Matches(receipt.GitName)
	}
	return len(protectionNamedBy(glob)) == 0 && !slices.ContainsFunc(receipt.Path(glob).Names(), mayBeGit)
}

func protectionNamedBy(glob receipt.Glob) receipt.Protection {
	return receipt.ProtectionOf(receipt.Path(glob), len(glob), false)
}

func mayWrite(ceiling *receipt.Declaration, glob receipt.Glob) bool {
	named := protectionNamedBy(glob)
	covers := func(outer receipt.Glob) bool {
		unnamed := func(rule int) bool { return !receipt.Protection{rule}.NamedBy(outer) }
		return outer == glob || (contains(outer, glob) && !slices.ContainsFunc(named, unnamed))
	}
	fixed, _ := fixedPart(glob)
	return slices.ContainsFunc(ceiling.Write, covers) ||
		(writesEverything(ceiling) && (ordinary(glob) || (len(named) == 0 && ceiling.Writes(receipt.SetGit)))) ||
		(len(named) == 0 && fixed.Within(receipt.GitName) && ceiling.Writes(receipt.SetGit))
}

func mayRead(ceiling *receipt.Declaration, glob receipt.Glob) bool {
	return len(ceiling.Read) == 0 || containedIn(ceiling.Read, glob) || mayWrite(ceiling, glob)
}

func mayStart(ceiling *receipt.Declaration, program receipt.Glob) bool {
	matches := func(outer receipt.Glob) bool {
		return outer == program || (program.IsLiteral() && outer.Matches(string(program)))
	}
	return len(ceiling.Exec) == 0 || slices.ContainsFunc(ceiling.Exec, matches)
}

func mayReach(ceiling *receipt.Declaration, rule receipt.HostRule) bool {
	for _, port := range rule.Ports() {
		allows := func(outer receipt.HostRule) bool { return outer.Allows(rule.Host(), port) }
		if !slices.ContainsFunc(ceiling.Hosts(), allows) {
			return false
		}
	}
	return true
}

func sameEffect(a, b receipt.Expectation) bool { return a.Kind == b.Kind && a.Target == b.Target }

func mayExpect(ceiling *receipt.Declaration, expected receipt.Expectation) bool {
	if slices.ContainsFunc(ceiling.Expect, func(x receipt.Expectation) bool { return sameEffect(x, expected) }) {
		return true
	}
	glob := receipt.LiteralGlob(receipt.Path(expected.Target))
	switch expected.Kind {
	case receipt.EffectRead:
		return mayRead(ceiling, glob)
	case receipt.EffectExec:
		return mayStart(ceiling, receipt.Glob(expected.Target))
	case receipt.EffectConnect:
		return mayReach(ceiling, receipt.HostRule(expected.Target))
	}
	isNew := expected.Kind == receipt.EffectCreate && ceiling.Writes(receipt.SetNew) && ordinary(receipt.Glob(expected.Target))
	return isNew || mayWrite(ceiling, glob)
}

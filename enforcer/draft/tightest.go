package draft

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier"
)

// readableLength is the length past which a list of paths is given by folder, for a person to review.
const readableLength = 200

// Tightest returns a tool that may do what a run was seen to do, and as little else as a repeat of it allows.
// Grants and limits stay as they were, since no sensor sees their use.
func Tightest(report *verifier.Report) (policy.Tool, error) {
	if !report.Counted(receipt.RoleTreeDiff) || !report.Counted(receipt.RoleInotify) {
		return policy.Tool{}, errors.New("its file sensors did not see the whole run, so what it needed is unknown; run the command again")
	}
	action := report.Action
	terms := policy.TermsOf(action)
	d := &terms.Declaration
	d.WriteSets, d.Write = writesOf(report)
	d.Read = readsOf(report, d)
	d.Net = targetsOf[receipt.HostRule](report, receipt.EffectConnect, func(host string) string { return host })
	command := action.Command
	if report.Counted(receipt.RoleExec) {
		d.Exec = targetsOf[receipt.Glob](report, receipt.EffectExec, func(program string) string { return programPattern(program, action.Root) })
	}
	if action.Dir != receipt.RootPath {
		// A tool starts in the root.
		if command = append([]string{"env", "-C", string(action.Dir), "--"}, command...); len(d.Exec) > 0 {
			d.Exec = append(slices.Clip(d.Exec), "env")
		}
	}
	return policy.Tool{Command: command, Settings: terms.Settings()}, nil
}

func targetsOf[T ~string](report *verifier.Report, kind receipt.EffectKind, spell func(string) string) []T {
	var targets []T
	for _, effect := range report.Effects {
		if effect.Kind == kind && len(effect.SeenBy) > 0 {
			targets = append(targets, T(spell(effect.Target)))
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func programPattern(program, root string) string {
	if inRoot, ok := strings.CutPrefix(program, root+"/"); ok {
		return "./" + string(pattern(receipt.Path(inRoot)))
	}
	// What a build makes in /tmp, such as a test binary, has a new name each time.
	if receipt.Within(program, "/tmp") {
		return "/tmp/**"
	}
	return string(pattern(receipt.Path(program)))
}

// pattern has a wildcard for bytes that TOML cannot hold.
func pattern(path receipt.Path) receipt.Glob {
	const marker = "\uFFFD"
	return receipt.Glob(strings.ReplaceAll(string(receipt.LiteralGlob(receipt.Path(strings.ToValidUTF8(string(path), marker)))), marker, "*"))
}

func leading(path receipt.Path, count int) receipt.Path {
	names := path.Names()
	return receipt.Path(strings.Join(names[:min(count, len(names))], "/"))
}

func writesOf(report *verifier.Report) ([]receipt.Set, receipt.Globs) {
	sets := map[receipt.Set]bool{}
	var named receipt.Globs
	bySet := map[receipt.Set][]receipt.Path{}
	for _, effect := range report.Effects {
		path, change := receipt.Path(effect.Target), effect.Change
		if change == nil {
			change = &receipt.Change{SourceDepth: len(path)}
		}
		writes := effect.Kind == verifier.EffectTouch || (effect.Kind.OnFile() && effect.Kind != receipt.EffectRead)
		gitDepth := slices.Index(path.Names(), receipt.GitName)
		inGit := gitDepth >= 0 && gitDepth <= change.SourceDepth
		switch {
		case !writes || len(effect.SeenBy) == 0 || path == receipt.RootPath || report.Action.Declaration.Scratch.Covers(path):
		case change.Class == receipt.ClassRefresh || (inGit && effect.Temporary && strings.HasSuffix(effect.Target, "/index.lock")):
		case len(receipt.ProtectionOf(path, change.SourceDepth, change.IsFolder())) > 0, len(change.Aliases) > 0,
			change.LeadsTo != "" && !verifier.IsFixed(report.Action, change.LeadsTo):
			named = append(named, pattern(path))
		case inGit: // the names of git's objects differ from run to run
			sets[receipt.SetGit] = true
		case effect.Temporary && change.SourceDepth >= strings.Count(effect.Target, "/"):
			sets[receipt.SetTemporary] = true
		default:
			// A folder that held no source is named whole: its contents vary, and none of them is the project's.
			bySet[setOf(change)] = append(bySet[setOf(change)], leading(path, change.SourceDepth+1))
		}
	}
	for set, paths := range bySet {
		if paths = distinct(paths); len(paths) > readableLength {
			// What one run creates, the next one changes.
			sets[set], sets[receipt.SetOutputs] = true, sets[receipt.SetOutputs] || set != receipt.SetSource
			continue
		}
		for _, path := range paths {
			named = append(named, pattern(path))
		}
	}
	maps.DeleteFunc(sets, func(_ receipt.Set, needed bool) bool { return !needed })
	return slices.Sorted(maps.Keys(sets)), distinct(named)
}

// setOf returns the narrowest set that allows a change.
func setOf(change *receipt.Change) receipt.Set {
	switch {
	case change.Class == receipt.ClassOutput || change.Class == receipt.ClassLeftover:
		return receipt.SetOutputs
	case change.Before.Type == receipt.Absent:
		return receipt.SetNew
	}
	return receipt.SetSource
}

func distinct[L ~[]T, T ~string](list L) L {
	slices.Sort(list)
	return slices.Compact(list)
}

// readsOf always has the policy itself, which was not there to be read, and without which an empty list would allow everything.
func readsOf(report *verifier.Report, d *receipt.Declaration) receipt.Globs {
	paths, depth := []receipt.Path{policy.FileName}, 1
	for _, effect := range report.Effects {
		path := receipt.Path(effect.Target)
		if path.Within(receipt.GitName) {
			path = receipt.GitName
		}
		if effect.Kind == receipt.EffectRead && len(effect.SeenBy) > 0 && !d.Write.Covers(path) {
			paths, depth = append(paths, path), max(depth, strings.Count(string(path), "/")+1)
		}
	}
	for paths = distinct(paths); len(paths) > readableLength; paths = distinct(paths) {
		if depth--; depth == 0 {
			return nil
		}
		for i, path := range paths {
			paths[i] = leading(path, depth)
		}
	}
	globs := make(receipt.Globs, len(paths))
	for i, path := range paths {
		globs[i] = pattern(path)
	}
	return globs
}

// BlockedHosts returns the hosts that a run tried to reach and could not, as --net takes them.
func BlockedHosts(report *verifier.Report) []string {
	var hosts []string
	for _, denial := range report.Denied {
		if verifier.DenialFix(denial) != "" {
			hosts = append(hosts, denial.Target)
		}
	}
	return distinct(hosts)
}

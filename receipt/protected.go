package receipt

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed protected.txt
var protectedList string

// GitName is the name of git's folder, or of the file that points to it.
const GitName = ".git"

// protectedRule is one line of protected.txt.
type protectedRule struct {
	inGit bool
	// file, if set, is the exact name of a file, and the rule has no other names.
	file  string
	names []Glob
}

var protectedRules = sync.OnceValue(func() []protectedRule {
	var rules []protectedRule
	for line := range strings.Lines(protectedList) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if file, exact := strings.CutPrefix(line, "="); exact {
			rules = append(rules, protectedRule{file: file})
			continue
		}
		var rule protectedRule
		line, rule.inGit = strings.CutPrefix(line, "{git}/")
		for name := range strings.SplitSeq(line, "/") {
			rule.names = append(rule.names, Glob(name))
		}
		rules = append(rules, rule)
	}
	return rules
})

// startsRule rules out, without trying each rule, the many names with which no protected path starts.
var startsRule = sync.OnceValue(func() func(name string) bool {
	literal := map[string]bool{GitName: true}
	var wild [][2]string
	for _, rule := range protectedRules() {
		if rule.file != "" {
			literal[strings.ToLower(rule.file)] = true
		} else if first := string(rule.names[0]); !strings.Contains(first, "*") {
			literal[first] = true
		} else {
			wild = append(wild, [2]string{first[:strings.IndexAny(first, globSpecials)], first[strings.LastIndexAny(first, globSpecials)+1:]})
		}
	}
	return func(name string) bool {
		return literal[name] || slices.ContainsFunc(wild, func(ends [2]string) bool {
			return strings.HasPrefix(name, ends[0]) && strings.HasSuffix(name, ends[1])
		})
	}
})

// Protection says whether a path is protected, and by which rules.
type Protection []int

// ProtectionOf returns the rules that protect p, of whose leading folders
// sourceDepth held source. A file or symlink also counts where a protected
// path would need a folder, since it could redirect that path.
func ProtectionOf(p Path, sourceDepth int, isFolder bool) Protection {
	names := Path(strings.ToLower(string(p))).Names()
	_, last := p.Split()
	var protection Protection
	for anchor := range min(sourceDepth+1, len(names)) {
		if !startsRule()(names[anchor]) {
			continue
		}
		for i, rule := range protectedRules() {
			if (rule.file == "" && rule.matches(names[anchor:], isFolder)) || (rule.file == last && !isFolder && anchor == len(names)-1) {
				protection = append(protection, i)
			}
		}
	}
	return protection
}

// LendsProtection reports whether what a symlink at p leads to is protected with it.
// Coding agents keep whole checkouts in a folder called worktrees, and those link to the project's outputs.
func LendsProtection(p Path, sourceDepth int) bool {
	return len(ProtectionOf(p, sourceDepth, false)) > 0 && (inNestedGit(p) || !slices.Contains(p.Names(), "worktrees"))
}

// MayHoldProtected reports whether a path that lends protection can lie beneath a folder without source.
func MayHoldProtected(folder Path) bool {
	parent, _ := folder.Split()
	return LendsProtection(folder, len(folder)) || (inNestedGit(folder) && !strings.HasSuffix(string(parent), "/objects"))
}

// inNestedGit reports whether p lies among the git folders of submodules and worktrees.
func inNestedGit(p Path) bool {
	whole := "/" + string(p) + "/"
	return strings.Contains(whole, "/.git/modules/") || strings.Contains(whole, "/.git/worktrees/")
}

// NamedBy reports whether the text of g itself spells out one of the protected names.
// The folder above one, such as .git, does not.
func (p Protection) NamedBy(g Glob) bool {
	return slices.ContainsFunc(p, func(rule int) bool {
		return slices.Contains(ProtectionOf(Path(g), len(g), protectedRules()[rule].file == ""), rule)
	})
}

func (r protectedRule) matches(names []string, isFolder bool) bool {
	if !r.inGit {
		return r.matchesAt(names, isFolder)
	}
	if names[0] != GitName {
		return false
	}
	inside := names[1:]
	if len(inside) == 0 || (inside[0] != "modules" && inside[0] != "worktrees") {
		return r.matchesAt(inside, isFolder)
	}
	// A submodule's name may hold slashes, so its git folder can start at any depth.
	for start := 2; start < len(inside); start++ {
		if r.matchesAt(inside[start:], isFolder) {
			return true
		}
	}
	return false
}

func (r protectedRule) matchesAt(names []string, isFolder bool) bool {
	for i, pattern := range r.names {
		if i == len(names) {
			return !isFolder
		}
		if names[i] != string(pattern) && (strings.IndexByte(string(pattern), '*') < 0 || !pattern.Matches(names[i])) {
			return false
		}
	}
	return true
}

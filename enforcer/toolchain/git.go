package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bailiff/bailiff/enforcer/internal/gitconfig"
)

// gitKeys are the user's git settings that shape a commit or a checkout, and hold no credential.
var gitKeys = []string{
	"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email", "safe.directory",
	"init.defaultbranch", "core.autocrlf", "core.eol", "core.safecrlf", "core.quotepath", "core.abbrev", "color.ui",
	"pull.rebase", "pull.ff", "merge.ff", "merge.conflictstyle", "protocol.allow",
}

// maxIncludes is git's own bound on nested includes.
const maxIncludes = 10

func (p *planner) copyGitSettings() {
	// A detached gc would be killed with the sandbox, and leave its locks.
	content := "[gc]\n\tautoDetach = false\n[maintenance]\n\tautoDetach = false\n"
	defaultIgnore := p.variables.expand("$XDG_CONFIG_HOME/git/ignore")
	ignore := defaultIgnore
	files := []string{"/etc/gitconfig", p.variables.expand("$XDG_CONFIG_HOME/git/config"), p.variables.expand("$HOME/.gitconfig")}
	if global := p.variables["GIT_CONFIG_GLOBAL"]; global != "" {
		files = append(files[:1], global)
	}
	for _, file := range files {
		for _, entry := range p.gitEntries(file, maxIncludes) {
			if entry.Key() == "core.excludesfile" {
				ignore = p.gitPath(file, entry.Value)
			} else if slices.Contains(gitKeys, entry.Key()) || (entry.Section == "filter" && entry.Subsection == "lfs") {
				content += entry.String()
			}
		}
	}
	// The system file, so that `git config --global` in the sandbox adds to these.
	p.put("/etc/gitconfig", content)
	if patterns := p.read(ignore); patterns != "" {
		p.put(defaultIgnore, patterns)
	}
}

func (p *planner) gitEntries(file string, includesLeft int) []gitconfig.Entry {
	var entries []gitconfig.Entry
	for _, entry := range gitconfig.Parse(p.read(file)) {
		includes := entry.Key() == "include.path" || (entry.Key() == "includeif.path" && p.gitConditionHolds(file, entry.Subsection))
		if entries = append(entries, entry); includes && includesLeft > 0 {
			entries = append(entries, p.gitEntries(p.gitPath(file, entry.Value), includesLeft-1)...)
		}
	}
	return entries
}

func (p *planner) gitPath(file, name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return p.Home + "/" + rest
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Dir(file) + "/" + strings.TrimPrefix(name, "./")
}

// gitConditionHolds knows gitdir, which is how people keep one identity for work and one for home.
func (p *planner) gitConditionHolds(file, condition string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "./") {
		pattern = p.gitPath(file, pattern)
	} else if !path.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	folder := cmp.Or(p.GitFolder, p.Root+"/.git")
	if kind == "gitdir/i" {
		kind, pattern, folder = "gitdir", strings.ToLower(pattern), strings.ToLower(folder)
	}
	matches, _ := doublestar.Match(pattern, folder)
	return kind == "gitdir" && matches
}

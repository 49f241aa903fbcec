package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/enforcer/internal/gitconfig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// outsideGitFolder follows the root's .git file. That file comes with the
// untrusted tree and could name any repository on the host, so the folder
// counts only if it names this root in return.
func outsideGitFolder(root string) (folder, note string) {
	pointer := filepath.Join(root, receipt.GitName)
	named, isPointer := strings.CutPrefix(readSmall(pointer), "gitdir: ")
	if !isPointer {
		return "", ""
	}
	own := resolve(root, named)
	if own == "" || receipt.Within(own, root) {
		return "", ""
	}
	folder = own
	confirmed := false
	if common := readSmall(filepath.Join(own, "commondir")); common != "" {
		folder = resolve(own, common)
		confirmed = filepath.Dir(own) == filepath.Join(folder, "worktrees") && resolve(own, readSmall(filepath.Join(own, "gitdir"))) == pointer
	} else {
		confirmed = resolve(own, configuredWorktree(own)) == root
	}
	switch {
	case !confirmed || !isRepository(folder):
		return "", fmt.Sprintf("git will not work in the sandbox: .git points to %s, which does not point back; "+
			"run `git worktree repair`, or if the repository is this project's, lend it with --mount PATH:cow", own)
	case receipt.Within(root, folder):
		return "", fmt.Sprintf("git will not work in the sandbox: the worktree lies inside its own git folder, %s; move it out with `git worktree move`", folder)
	}
	return folder, ""
}

func configuredWorktree(gitFolder string) (worktree string) {
	for _, name := range []string{"config", "config.worktree"} {
		for _, entry := range gitconfig.Parse(readSmall(filepath.Join(gitFolder, name))) {
			if entry.Key() == "core.worktree" && entry.Subsection == "" {
				worktree = entry.Value
			}
		}
	}
	return worktree
}

func isRepository(folder string) bool {
	objects, err := os.Stat(filepath.Join(folder, "objects"))
	return err == nil && objects.IsDir() && readSmall(filepath.Join(folder, "HEAD")) != ""
}

// resolve returns the real path of name, or "" if there is none.
func resolve(dir, name string) string {
	if name == "" {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(absolute(dir, name))
	return resolved
}

// readSmall returns a regular file's text without its last line end, or "".
func readSmall(name string) string {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := text.ReadFile(name, 1<<20)
	return strings.TrimRight(content, "\n")
}

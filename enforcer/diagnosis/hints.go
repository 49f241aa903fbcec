package diagnosis

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

const (
	maxHints = 3
	// hintLines is how far back the output is read for hints.
	hintLines = 60
)

// Hints returns what the sandbox may have had to do with a failure, each with the way out. None of it is signed.
func (s *Scanner) Hints(action *receipt.Action, outcome *receipt.Outcome) []string {
	if outcome.Succeeded() || outcome.Ending.ByLimit() {
		return nil
	}
	lines := s.lines()
	lines = lines[max(0, len(lines)-hintLines):]
	if outcome.Ending == receipt.EndNotFound {
		lines = append(lines, action.Command[0]+": not found")
	}
	var hints []string
	for _, line := range lines {
		if hint := hintFor(line, action); hint != "" && !slices.Contains(hints, hint) && len(hints) < maxHints {
			hints = append(hints, hint)
		}
	}
	return hints
}

func hintFor(line string, action *receipt.Action) string {
	lower := strings.ToLower(line)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	switch {
	case says("read-only file system", "erofs"):
		if folder := outsideFolder(line, action); folder != "" {
			return fmt.Sprintf("%s is read-only in the sandbox; --mount %s lets the command change a copy of it", folder, text.ShellWord(folder+":cow"))
		}
	case says("no such file", "not found", "enoent", "does not exist", "cannot open", "can't open"):
		if name := withheldPath(line, action); name != "" {
			return fmt.Sprintf("%s is on the host and not in the sandbox; if the command should see it, pass --mount %s", name, text.ShellWord(name))
		}
	case says("value too large for defined data type", "eoverflow") && action.Mode == receipt.Staged:
		return "a file of another owner or group cannot be staged; chown it to yourself and your primary group, or pass --in-place"
	case says("invalid cross-device link", "exdev"):
		return "the root, /tmp and each cache are separate file systems in the sandbox; --env TMPDIR=FOLDER, with a folder in the root, keeps temporary files beside it"
	case len(action.Declaration.Net) == 0 && says("network is unreachable", "name resolution", "could not resolve", "couldn't resolve", "eai_again", "dial tcp: lookup", "unknown host"):
		return "the sandbox has no network; fetch the dependencies first, or allow a host with --net HOST"
	}
	return ""
}

// pathsIn returns the absolute paths in a line that lie outside the root.
func pathsIn(line string, action *receipt.Action) []string {
	var paths []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t'\"`‘’:,;()[]", r) }) {
		if strings.HasPrefix(word, "../") {
			word = filepath.Join(action.Root, string(action.Dir), word)
		}
		if word = filepath.Clean(word); filepath.IsAbs(word) && !receipt.Within(word, action.Root) && !receipt.Within(action.Root, word) {
			paths = append(paths, word)
		}
	}
	return paths
}

func outsideFolder(line string, action *receipt.Action) string {
	for _, name := range slices.Backward(pathsIn(line, action)) {
		for folder := filepath.Dir(name); folder != "/"; folder = filepath.Dir(folder) {
			if _, err := os.Stat(folder); err == nil && suggestible(folder) {
				return folder
			}
		}
	}
	return ""
}

func withheldPath(line string, action *receipt.Action) string {
	for _, name := range pathsIn(line, action) {
		granted := slices.ContainsFunc(action.Grants.Mounts, func(m receipt.Mount) bool { return receipt.Within(name, m.Path) })
		if _, err := os.Stat(name); err == nil && !granted && !action.Sandbox.IsReadOnly(name) && suggestible(name) {
			return name
		}
	}
	return ""
}

// suggestible keeps an untrusted program from having bailiff recommend a dotfile, a device or a socket.
func suggestible(name string) bool {
	top, _, _ := strings.Cut(name[1:], "/")
	return !strings.Contains(name, "/.") && !slices.Contains([]string{"dev", "proc", "sys", "run", "etc"}, top)
}

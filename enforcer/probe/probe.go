// Package probe finds a project's build, test and clean commands. It reads the
// project's files as text and runs nothing: even `make -n` executes a Makefile's shell calls.
package probe

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

const maxFileSize = 4 << 20

// tree is a project as the probes see it.
type tree struct {
	root *os.Root
	// source lists the source files.
	source []receipt.Path
}

// Commands returns the project's command of each kind: the declared one, else
// that of the first probe that has one. source lists the root's source files.
func Commands(root string, source []receipt.Path, declared *policy.Project) (receipt.ProjectCommands, error) {
	folder, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var found receipt.ProjectCommands
	for i, line := range []string{declared.Build, declared.Test, declared.Clean} {
		if strings.TrimSpace(line) != "" {
			found = append(found, receipt.ProjectCommand{Kind: receipt.CheckKinds()[i], Origin: receipt.Configured, Line: line})
		}
	}
	t := &tree{folder, source}
	for _, probe := range []func() receipt.ProjectCommands{t.cmake, t.make, t.cargo, t.golang, t.npm, t.python} {
		if len(found) < len(receipt.CheckKinds()) {
			found = firstOfEach(slices.Concat(found, probe()))
		}
	}
	return found, nil
}

// Renew returns the commands for a tree that had the earlier ones and now probes as latest.
// An earlier command gives way only if its file is gone, so that a turn cannot swap it for an easier one.
func Renew(root string, earlier, latest receipt.ProjectCommands) receipt.ProjectCommands {
	var kept receipt.ProjectCommands
	for _, command := range earlier {
		_, err := os.Lstat(root + "/" + string(command.From))
		if next := latest.Of(command.Kind); err == nil && (next == nil || next.From != command.From || command.Origin == receipt.Configured) {
			// What else would show it was read from files that have changed since.
			command.Also = nil
			kept = append(kept, command)
		}
	}
	return firstOfEach(slices.Concat(kept, latest, earlier))
}

func firstOfEach(commands receipt.ProjectCommands) (first receipt.ProjectCommands) {
	for _, kind := range receipt.CheckKinds() {
		if command := commands.Of(kind); command != nil {
			first = append(first, *command)
		}
	}
	return first
}

func probed(kind receipt.CheckKind, from receipt.Path, line string, also ...string) receipt.ProjectCommand {
	return receipt.ProjectCommand{Kind: kind, Origin: receipt.Probed, Line: line, Also: also, From: from}
}

// read returns the text of a regular file in the root. A FIFO is opened without waiting, and then passed over.
func (t *tree) read(name receipt.Path) (string, bool) {
	f, err := t.root.OpenFile(string(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	// A file past the limit still marks the kind of project.
	content, _ := text.Read(f, maxFileSize)
	return content, true
}

func (t *tree) stat(name string) fs.FileInfo {
	info, _ := t.root.Lstat(name)
	return info
}

func (t *tree) has(name string) bool { return t.stat(name) != nil }

// Package probe finds a project's build, test and clean commands. It reads the
// project's files as text and runs nothing: even `make -n` executes a Makefile's shell calls.
package probe

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/text"
)

const (
	maxFileSize = 4 << 20
	packageFile = "__init__.py"
)

// tree is a project as the probes see it.
type tree struct {
	root *os.Root
	// source lists the source files.
	source   []receipt.Path
	isSource func() map[receipt.Path]bool
}

// probe knows one kind of project, which any of its files marks.
type probe struct {
	files    []string
	commands func(*tree) receipt.ProjectCommands
}

var (
	makefiles   = []string{"GNUmakefile", "makefile", "Makefile"}
	pythonFiles = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", packageFile}
	probes      = []probe{
		{[]string{"CMakeLists.txt"}, (*tree).cmake}, {makefiles, (*tree).make}, {[]string{"Cargo.toml"}, (*tree).cargo},
		{[]string{"go.mod"}, (*tree).golang}, {[]string{"package.json"}, (*tree).npm}, {pythonFiles, (*tree).python},
	}
)

// Commands returns the project's command of each kind: the declared one, else
// that of the first probe that has one. source lists the root's source files.
func Commands(root string, source []receipt.Path, declared *policy.Project) (receipt.ProjectCommands, error) {
	var configured receipt.ProjectCommands
	for i, line := range []string{declared.Build, declared.Test, declared.Clean} {
		if strings.TrimSpace(line) != "" {
			configured = append(configured, receipt.ProjectCommand{Kind: receipt.CheckKinds()[i], Origin: receipt.Configured, Line: line})
		}
	}
	return Renew(root, source, configured)
}

// Renew returns the commands of a tree that had the earlier ones. A probed command stays with
// its kind of project as long as the tree is of that kind, so that a turn cannot swap it for an easier one.
func Renew(root string, source []receipt.Path, earlier receipt.ProjectCommands) (receipt.ProjectCommands, error) {
	folder, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	t := &tree{folder, source, sync.OnceValue(func() map[receipt.Path]bool {
		set := make(map[receipt.Path]bool, len(source))
		for _, p := range source {
			set[p] = true
		}
		return set
	})}
	kept := slices.DeleteFunc(slices.Clone(earlier), func(c receipt.ProjectCommand) bool { return c.Origin != receipt.Configured })
	var latest, lapsed receipt.ProjectCommands
	for _, p := range probes {
		found := p.commands(t)
		latest = append(latest, found...)
		for _, command := range earlier {
			if !slices.Contains(p.files, path.Base(string(command.From))) {
				continue
			}
			command.Lapsed = true
			if lapsed = append(lapsed, command); slices.ContainsFunc(p.files, t.has) || t.has(string(command.From)) {
				kept = append(kept, *cmp.Or(found.Of(command.Kind), &command))
			}
		}
	}
	return firstOfEach(slices.Concat(kept, latest, lapsed)), nil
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

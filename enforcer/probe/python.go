package probe

import (
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

func (t *tree) python() receipt.ProjectCommands {
	from := t.pythonMark()
	if from == "" {
		return nil
	}
	var tops []string
	var tests []receipt.Path
	for _, p := range t.source {
		if path.Ext(string(p)) != ".py" {
			continue
		}
		top, _, _ := strings.Cut(string(p), "/")
		if tops = append(tops, "./"+top); isPythonTest(p) {
			tests = append(tests, p)
		}
	}
	if tops == nil {
		return nil
	}
	python := "python3"
	if t.has(".venv/bin/python") {
		python = ".venv/bin/python"
	}
	// A cached module is believed if its source has the same size and the same second, so the tree's cache is not used.
	python = "PYTHONPYCACHEPREFIX=/tmp/pycache " + python
	slices.Sort(tops)
	// Byte-compiling is the part of a build that needs no network.
	build := python + " -m compileall -q " + text.ShellCommand(slices.Compact(tops))
	commands := receipt.ProjectCommands{probed(receipt.CheckBuild, from, build)}
	switch folder := t.unittestFolder(tests); {
	case tests == nil:
	case folder == "":
		commands = append(commands, probed(receipt.CheckTest, from, python+" -B -m pytest -p no:cacheprovider"))
	case folder == receipt.RootPath || t.has(string(folder.Join(packageFile))) && len(folder.Names()) == 1:
		commands = append(commands, probed(receipt.CheckTest, from, python+" -B -m unittest discover", "python3 -m unittest", "pytest",
			"python3 -m unittest discover -s "+text.ShellWord(string(folder))))
	default:
		commands = append(commands, probed(receipt.CheckTest, from, python+" -B -m unittest discover -s "+text.ShellWord(string(folder)), "pytest"))
	}
	return commands
}

// pythonMark returns the file that makes the tree a Python project. A bare package counts where no other kind of project is.
func (t *tree) pythonMark() receipt.Path {
	if at := slices.IndexFunc(pythonFiles, t.has); at >= 0 {
		return receipt.Path(pythonFiles[at])
	}
	at := slices.IndexFunc(t.source, func(p receipt.Path) bool { return path.Base(string(p)) == packageFile && len(p.Names()) == 2 })
	if at < 0 || slices.ContainsFunc(append([]string{"CMakeLists.txt", "Cargo.toml", "go.mod", "package.json"}, makefiles...), t.has) {
		return ""
	}
	return t.source[at]
}

func isPythonTest(p receipt.Path) bool {
	_, name := p.Split()
	return strings.HasPrefix(name, "test_") || name == "tests.py" || strings.HasSuffix(name, "_test.py")
}

// unittestFolder returns the folder in which unittest finds every test, or "" if it would silently miss one.
func (t *tree) unittestFolder(tests []receipt.Path) (folder receipt.Path) {
	for _, name := range pythonFiles {
		if content, _ := t.read(receipt.Path(name)); name == "pytest.ini" && t.has(name) || strings.Contains(content, "pytest") {
			return ""
		}
	}
	for _, test := range tests {
		holder, name := test.Split()
		content, _ := t.read(test)
		if (folder != "" && holder != folder) || !strings.HasPrefix(name, "test") ||
			!strings.Contains(content, "TestCase") || strings.Contains("\n"+content, "\ndef test") {
			return ""
		}
		folder = holder
	}
	return folder
}

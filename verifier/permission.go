package verifier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// write is one change that needs the declaration's leave.
type write struct {
	path receipt.Path
	kind receipt.EffectKind
	// change is nil if TREE_DIFF did not classify the path.
	change            *receipt.Change
	folder, temporary bool
}

// ruling is the declaration's answer. why and fix are set when it is no.
type ruling struct {
	standing Standing
	why, fix string
}

var permitted = ruling{standing: Permitted}

func flag(name, value string) string { return name + " " + text.ShellWord(value) }

func writeFlag(p receipt.Path) string { return flag("--write", string(receipt.LiteralGlob(p))) }

// permissions answers what one action may do to files.
type permissions struct {
	*receipt.Declaration
	action *receipt.Action
	// expected holds the kinds expected of each path, and aboveExpected the folders that lead to them.
	expected      map[receipt.Path][]receipt.EffectKind
	aboveExpected map[receipt.Path]bool
}

func newPermissions(action *receipt.Action) *permissions {
	p := &permissions{
		Declaration: &action.Declaration, action: action,
		expected: map[receipt.Path][]receipt.EffectKind{}, aboveExpected: map[receipt.Path]bool{},
	}
	for _, e := range p.Expect {
		if target := receipt.Path(e.Target); e.Kind.OnFile() {
			p.expected[target] = append(p.expected[target], e.Kind)
			for folder := range target.Ancestors() {
				p.aboveExpected[folder] = p.aboveExpected[folder] || e.Kind == receipt.EffectCreate
			}
		}
	}
	return p
}

func (p *permissions) expects(kind receipt.EffectKind, path receipt.Path) bool {
	return slices.Contains(p.expected[path], kind)
}

func (p *permissions) mayWrite(w write) ruling {
	switch why := p.reachOf(w); {
	case why != "" && !p.isScratch(w):
		return ruling{Undeclared, why, writeFlag(w.path)}
	case p.expects(w.kind, w.path):
		return ruling{standing: Expected}
	case p.isScratch(w) || (w.kind == EffectTouch && p.expects(receipt.EffectModify, w.path)):
		return permitted
	case p.action.Mode == receipt.InPlace && (w.kind == receipt.EffectModify || w.kind == EffectTouch) && slices.Contains(p.action.Redirects, w.path):
		return permitted
	case !w.temporary && p.Hide.Covers(w.path):
		return ruling{Undeclared, "a hidden path", flag("--scratch", string(receipt.LiteralGlob(w.path)))}
	case w.folder && w.kind == receipt.EffectCreate && p.aboveExpected[w.path]:
		return permitted
	}
	if w.change != nil {
		return p.mayWriteAt(w, w.change.SourceDepth)
	}
	// Without a class, the answer stands only if it is the same wherever the source lies.
	if shallow := p.mayWriteAt(w, 0); shallow.standing == p.mayWriteAt(w, len(w.path)).standing {
		return shallow
	}
	return ruling{standing: Undecided}
}

// reachOf says what a change does through symlinks that the declaration does not name, if anything.
func (p *permissions) reachOf(w write) string {
	leaves := func(exit string) bool { return exit != "" && !IsFixed(p.action, exit) }
	if w.change == nil || !w.change.Status.IsChange() || !w.change.ReachesFurther() || slices.Contains(p.Write, receipt.LiteralGlob(w.path)) {
		return ""
	}
	if leaves(w.change.LeadsTo) {
		return "a symlink out of the root, to " + w.change.LeadsTo
	}
	for _, alias := range w.change.Aliases {
		switch {
		case leaves(alias.LeadsTo):
			return fmt.Sprintf("a path that leads the symlink %s out of the root, to %s", alias.Path, alias.LeadsTo)
		case alias.LeadsTo != "" || p.expects(w.kind, w.path):
		case p.mayWriteAt(write{path: alias.Path, kind: w.kind}, alias.SourceDepth).standing != Permitted:
			return fmt.Sprintf("what the protected path %s leads to", alias.Path)
		}
	}
	return ""
}

// isScratch reports whether the change cannot outlast the run.
func (p *permissions) isScratch(w write) bool {
	_, name := w.path.Split()
	// Whenever git reads a split index, it touches the shared part.
	indexUpkeep := (w.temporary && name == "index.lock") || (w.kind == EffectTouch && strings.HasPrefix(name, "sharedindex."))
	return (p.action.Mode == receipt.Staged && p.Scratch.Covers(w.path)) ||
		(w.change != nil && w.change.Class == receipt.ClassRefresh) ||
		(indexUpkeep && inGitFolder(w.path, len(w.path)))
}

func (p *permissions) mayWriteAt(w write, sourceDepth int) ruling {
	protection := receipt.ProtectionOf(w.path, sourceDepth, w.folder)
	// A folder may come and go with what is declared beneath it; each entry is graded by itself.
	asContainer := w.folder && w.kind != receipt.EffectModify
	for _, glob := range p.Write {
		reaches := glob.Covers(w.path) || (asContainer && glob.LeadsInto(w.path))
		if reaches && (len(protection) == 0 || glob == receipt.LiteralGlob(w.path) || protection.NamedBy(glob)) {
			return permitted
		}
	}
	switch {
	case len(protection) > 0:
		return ruling{Undeclared, "a protected path", writeFlag(w.path)}
	case asContainer && p.action.Mode == receipt.Staged && w.kind == receipt.EffectCreate && p.Scratch.LeadsInto(w.path):
		return permitted
	case inGitFolder(w.path, sourceDepth):
		return p.inSet(receipt.SetGit, "git's own data", flag("--write", string(receipt.SetGit)))
	}
	return p.mayWriteByClass(w)
}

func (p *permissions) mayWriteByClass(w write) ruling {
	created := w.kind == receipt.EffectCreate
	outputs, source := p.Writes(receipt.SetOutputs), p.Writes(receipt.SetSource)
	fix := writeFlag(w.path)
	if w.temporary {
		fix = flag("--write", string(receipt.SetTemporary)) // the name is likely to differ next time
	}
	switch {
	case created && (p.Writes(receipt.SetNew) || (w.temporary && p.Writes(receipt.SetTemporary))), outputs && source:
		return permitted
	case w.change == nil && (outputs || source):
		return ruling{standing: Undecided}
	case w.change == nil:
		return ruling{Undeclared, "a path", fix}
	case w.change.Class == receipt.ClassOutput || w.change.Class == receipt.ClassLeftover:
		return p.inSet(receipt.SetOutputs, "an output", fix)
	case created:
		return p.inSet(receipt.SetSource, "a new path", fix)
	}
	return p.inSet(receipt.SetSource, "source", fix)
}

func (p *permissions) inSet(set receipt.Set, what, fix string) ruling {
	if p.Writes(set) {
		return permitted
	}
	return ruling{Undeclared, what, fix}
}

// inGitFolder reports whether path lies in a .git at the root, or in one of the folders that held source.
func inGitFolder(path receipt.Path, sourceDepth int) bool {
	if !strings.Contains(string(path), receipt.GitName) {
		return false
	}
	at := slices.Index(path.Names(), receipt.GitName)
	return at >= 0 && at <= sourceDepth
}

// mayRead allows what --read names, and whatever could be written as w.
func (p *permissions) mayRead(w write) ruling {
	switch {
	case p.expects(receipt.EffectRead, w.path):
		return ruling{standing: Expected}
	case len(p.Read) == 0 || p.Read.Covers(w.path):
		return permitted
	}
	switch writable := p.mayWrite(w); writable.standing {
	case Undeclared:
		return ruling{Undeclared, "a file that --read leaves out", flag("--read", string(receipt.LiteralGlob(w.path)))}
	case Undecided:
		return writable
	}
	return permitted
}

// mayReadAllBeneath reports whether any file at all could be read in a folder that --read or --hide restricts.
func (p *permissions) mayReadAllBeneath(folder receipt.Path, change *receipt.Change) bool {
	// Only among outputs is nothing protected, so that leave to write the folder holds for all in it.
	writable := change != nil && change.Class == receipt.ClassOutput && (p.Writes(receipt.SetOutputs) || p.Write.Covers(folder))
	return writable && !p.HidesIn(folder)
}

// coversAllBeneath reports whether any file at all could be made and removed again in a new folder.
func (p *permissions) coversAllBeneath(folder receipt.Path, change *receipt.Change) bool {
	coversAll := func(glob receipt.Glob) bool {
		parent, last := receipt.Path(glob).Split()
		return glob.Covers(folder) || (last == "*" && receipt.Glob(parent).Matches(string(folder)))
	}
	if slices.ContainsFunc(p.Write, coversAll) || (p.action.Mode == receipt.Staged && slices.ContainsFunc(p.Scratch, coversAll)) {
		return true
	}
	sourceDepth, isOutput := len(folder), false
	if change != nil {
		sourceDepth, isOutput = change.SourceDepth, change.Class == receipt.ClassOutput
	}
	if inGitFolder(folder, sourceDepth) {
		return p.Writes(receipt.SetGit)
	}
	outputs := p.Writes(receipt.SetOutputs)
	return p.Writes(receipt.SetTemporary) || (outputs && (isOutput || p.Writes(receipt.SetSource)))
}

package landing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// maxDiffBytes bounds each side of a file whose lines are compared.
const maxDiffBytes = 4 << 20

// Difference is what applying a run would do to one path.
type Difference struct {
	Path receipt.Path
	// Text is in git's diff format. It holds the files' own bytes, so it is not fit for a terminal.
	Text string
}

// Differences compares a run's withheld changes with the tree as it is now.
// Outputs and git's own data are only counted, unless all is set or they are protected.
func Differences(folder state.Folder, report *verifier.Report, survey Survey, all bool, use func(Difference) error) (leftOut int, err error) {
	held := folder.HeldFolder(report.ID)
	list, err := listChanges(held, report, survey)
	if err != nil {
		return 0, err
	}
	sites := map[state.Layer]*site{}
	for _, layer := range state.Layers() {
		// A folder that cannot be opened holds nothing to compare.
		s := &site{}
		s.tree, _ = openCursor(treeOf(report.Action, layer))
		s.incoming, _ = openCursor(filepath.Join(held, layer.Upper()))
		defer s.close()
		sites[layer] = s
	}
	undeclared := map[string]bool{}
	for i := range report.Effects {
		if e := &report.Effects[i]; !e.Declared() {
			undeclared[e.Target] = true
		}
	}
	for i := range list.Changes {
		c := &list.Changes[i]
		switch {
		case !c.Status.IsChange() || !lands(report.Action, c):
		case !all && isBulk(c) && (c.Class == receipt.ClassGit || !undeclared[string(c.Path)]):
			leftOut++
		default:
			layer, path := locate(report.Action, c)
			if text := describe(c, sites[layer].tree.version(path), sites[layer].incoming.version(path)); text != "" {
				if err := use(Difference{c.Path, text}); err != nil {
					return leftOut, err
				}
			}
		}
	}
	return leftOut, nil
}

func isBulk(c *receipt.Change) bool {
	return (c.Class == receipt.ClassOutput || c.Class == receipt.ClassGit) &&
		!c.ReachesFurther() && len(receipt.ProtectionOf(c.Path, c.SourceDepth, c.IsFolder())) == 0
}

// version is one side of a difference.
type version struct {
	stamp
	content []byte
	// opaque says why the content is not shown.
	opaque string
}

func (c *cursor) version(path receipt.Path) (v version) {
	if c == nil {
		return v
	}
	found, err := c.look(path)
	v.stamp = found.stamp
	if err == nil && v.Size > maxDiffBytes && !v.isFolder() {
		v.opaque = "too large to compare"
	} else if err == nil {
		v.content, err = c.read(path, v.fileType())
	}
	switch {
	case err != nil:
		v.opaque = "unreadable"
	case bytes.IndexByte(v.content, 0) >= 0:
		v.opaque = "binary"
	}
	return v
}

func (c *cursor) read(path receipt.Path, kind receipt.FileType) ([]byte, error) {
	if kind != receipt.File && kind != receipt.Symlink {
		return nil, nil
	}
	at, err := c.reach(path, false)
	if err != nil {
		return nil, err
	}
	if kind == receipt.Symlink {
		target, err := at.readLink()
		return []byte(target), err
	}
	file, err := at.open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxDiffBytes))
	return content, errors.Join(err, file.Close())
}

func (v version) gitMode() string {
	if v.fileType() == receipt.Symlink {
		return "120000"
	}
	return fmt.Sprintf("%06o", v.Mode&(unix.S_IFMT|plainModeBits))
}

// gitName quotes a name as git does, so that no name can pass for a line of the diff.
func gitName(prefix string, path receipt.Path) string {
	name := prefix + string(path)
	if text.Line(name) == name && !strings.ContainsAny(name, `"\ `) {
		return name
	}
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

func describe(c *receipt.Change, old, staged version) string {
	if c.After.Type == receipt.Absent {
		staged = version{} // what the upper layer has is a whiteout
	}
	switch {
	case old.exists() && staged.exists() && old.fileType() != staged.fileType():
		return describe(c, old, version{}) + describe(c, version{}, staged)
	case !old.exists() && !staged.exists(), old.isFolder() != staged.isFolder():
		return "" // a folder that comes or goes shows in its content
	}
	oldName, newName := gitName("a/", c.Path), gitName("b/", c.Path)
	head := fmt.Sprintf("diff --git %s %s\n", oldName, newName)
	var body string
	switch {
	case !old.exists():
		oldName, body = "/dev/null", "new file mode "+staged.gitMode()+"\n"
	case !staged.exists():
		newName, body = "/dev/null", "deleted file mode "+old.gitMode()+"\n"
	case old.gitMode() != staged.gitMode():
		body = "old mode " + old.gitMode() + "\nnew mode " + staged.gitMode() + "\n"
	}
	if opaque := max(old.opaque, staged.opaque); opaque != "" {
		body += fmt.Sprintf("Binary files %s and %s differ (%s; %d bytes, then %d)\n", oldName, newName, opaque, old.Size, staged.Size)
	} else {
		_, hunks, _ := strings.Cut(string(diff.Diff(oldName, old.content, newName, staged.content)), "\n")
		body += hunks
	}
	if body == "" {
		return ""
	}
	return head + body
}

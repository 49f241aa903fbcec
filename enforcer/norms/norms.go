// Package norms binds a standard to a turn, shows it to the agent, and gathers
// the normative evidence when the turn ends. What that evidence demonstrates is
// for the verifier's package compliance to say.
package norms

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier/binding"
	"github.com/bailiff/bailiff/verifier/standard"
)

const pinName = "standard.json"

// pin is what a turn remembers of its standard.
type pin struct {
	Root    []byte
	Rules   policy.Normative
	Content receipt.Digest
}

// Standard is the document that a project is bound to.
type Standard struct {
	pin
	doc     *standard.Document
	binding *binding.Binding
	// trail is nil outside a turn.
	trail *audit.Trail
}

// Load reads the standard that a policy names, for use outside a turn. It does
// not check the policy's bindings, so that a person can look up what to bind.
func Load(root string, rules *policy.Normative) (*Standard, error) {
	if rules.Standard == nil {
		return nil, fmt.Errorf("no standard is bound; add [standard] with file = \"...\" to %s", policy.FileName)
	}
	s := &Standard{pin: pin{Root: []byte(root), Rules: *rules}}
	return s, s.read()
}

// Bind pins the policy's standard, if it has one, to the turn that is kept in turnDir.
func Bind(turnDir, root string, rules *policy.Normative) error {
	if rules.Standard == nil {
		return nil
	}
	s, err := Load(root, rules)
	if err != nil {
		return err
	}
	if _, err := binding.New(s.doc, rules); err != nil {
		return err
	}
	pinned, err := json.Marshal(s.pin)
	if err == nil {
		err = state.WriteFile(filepath.Join(turnDir, pinName), pinned)
	}
	if err != nil {
		return err
	}
	return audit.At(turnDir).Decided("bind_standard", fmt.Sprintf("%s, sha256 %s", rules.Standard.File, s.Content))
}

// Open returns the standard of a turn, or nil if it has none. It refuses one that has changed since the turn began.
func Open(turnDir string) (*Standard, error) {
	pinned, err := os.ReadFile(filepath.Join(turnDir, pinName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	trail := audit.At(turnDir)
	s := &Standard{trail: &trail}
	if err == nil {
		err = json.Unmarshal(pinned, &s.pin)
	}
	if err == nil {
		err = s.read()
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nrestore the standard, or drop the turn with `bailiff turn abandon`", err)
	}
	s.binding, err = binding.New(s.doc, &s.Rules)
	return s, err
}

func (s *Standard) read() error {
	named := s.Rules.Standard
	data, err := readRegular(string(s.Root), named.File, standard.MaxSize)
	if err != nil {
		return fmt.Errorf("the standard %s: %w", named.File, err)
	}
	content := receipt.Sum(data)
	if !s.Content.IsZero() && content != s.Content {
		return fmt.Errorf("the standard %s has changed since the turn began", named.File)
	}
	// A checkout may have turned the line ends into CRLF.
	unix := receipt.Sum([]byte(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")))
	if want, err := receipt.ParseDigest(named.SHA256); err == nil && want != content && want != unix {
		return fmt.Errorf("the standard %s has changed: its SHA-256 is %s, and the policy binds %s; restore it, or review it and update standard.sha256", named.File, content, want)
	}
	if s.doc, err = standard.Parse(data); err != nil {
		return fmt.Errorf("the standard %s: %w", named.File, err)
	}
	s.Content = content
	return nil
}

// readRegular keeps a relative name inside root, also through symlinks, and never waits on a FIFO.
func readRegular(root, name string, limit int64) ([]byte, error) {
	open := os.OpenFile
	if filepath.IsLocal(name) {
		inside, err := os.OpenRoot(root)
		if err != nil {
			return nil, err
		}
		defer inside.Close()
		open = inside.OpenFile
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", limit)
	}
	return io.ReadAll(io.LimitReader(f, limit))
}

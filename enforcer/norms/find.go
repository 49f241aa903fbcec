package norms

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

// Find returns the standard of the project's open turn, or that of its policy if no turn is open.
func Find(folder state.Folder, options project.Options) (*Standard, error) {
	options.State = string(folder)
	p, err := project.Locate(options)
	if err != nil {
		return nil, err
	}
	chain, err := turnchain.Find(folder, p.Root)
	if errors.Is(err, turnchain.ErrNotOpen) {
		if p, err = project.Open(options); err != nil {
			return nil, err
		}
		return Load(p.Root, &p.Policy.Normative)
	} else if err != nil {
		return nil, err
	}
	s, err := Open(chain.Dir)
	if s == nil && err == nil {
		err = errors.New("the open turn began without a standard; a [standard] in the policy binds the next turn")
	}
	return s, err
}

// CheckReach refuses a standard or a predicate in a file that the declaration keeps from the agent, since bailiff quotes both to it.
func CheckReach(root string, rules *policy.Normative, declaration *receipt.Declaration) error {
	if rules.Standard == nil {
		return nil
	}
	files := []string{rules.Standard.File}
	for _, predicate := range rules.Predicates {
		files = append(files, predicate.File)
	}
	for _, file := range files {
		if !filepath.IsLocal(file) {
			continue // It took the user's trust to name it.
		}
		named := filepath.Join(root, file)
		resolved, _ := filepath.EvalSymlinks(named)
		for _, full := range []string{named, cmp.Or(resolved, named)} {
			relative, _ := filepath.Rel(root, full)
			path := receipt.Path(relative)
			if declaration.Hide.Covers(path) || len(declaration.Read) > 0 && !declaration.Read.Covers(path) && !declaration.Write.Covers(path) {
				return fmt.Errorf("%s is bound by the policy, and `hide` or `read` keeps it from the agent; let it be read, or remove the binding", file)
			}
		}
	}
	return nil
}

package norms

import (
	"errors"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turnchain"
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

package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// Normative is the part of a policy that binds a standard to the project.
type Normative struct {
	Standard   *Standard    `toml:"standard"`
	Predicates []Predicate  `toml:"predicate"`
	Checks     []BoundCheck `toml:"check"`
}

// Standard is the [standard] table.
type Standard struct {
	// File is relative to the root, or absolute.
	File string `toml:"file"`
	// SHA256 is the digest that the file must have, if the policy gives one.
	SHA256 string `toml:"sha256"`
	// Name stands in for the document's own title in reports.
	Name string `toml:"name"`
	// Applicable holds provisions and sections, or "all".
	Applicable []string `toml:"applicable"`
	// NotApplicable gives the reason for each provision or section that is left out.
	NotApplicable map[string]string `toml:"not_applicable"`
}

// Predicate is a [[predicate]] table: a name in the source that must have the value a provision states.
type Predicate struct {
	Provision string                `toml:"provision"`
	Kind      receipt.PredicateKind `toml:"kind"`
	File      string                `toml:"file"`
	Name      string                `toml:"name"`
	// When is the source's condition, for CONDITIONAL_VALUE, if the provision words it differently.
	When string `toml:"when"`
	// Value chooses among the values that the provision states.
	Value Scalar `toml:"value"`
}

// Scalar is a TOML string, number or boolean, as it was written.
type Scalar string

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Scalar) UnmarshalText(text []byte) error {
	*s = Scalar(text)
	return nil
}

// BoundCheck is a [[check]] table: a shell command whose success shows that a provision holds.
type BoundCheck struct {
	ID        string `toml:"id"`
	Provision string `toml:"provision"`
	Command   string `toml:"command"`
	// Decisive makes a failure show that the provision does not hold.
	Decisive bool `toml:"decisive"`
}

// Validate finds the faults that show without reading the standard.
func (n *Normative) Validate() error {
	if n.Standard == nil {
		if len(n.Predicates)+len(n.Checks) > 0 {
			return errors.New(`[[predicate]] and [[check]] bind provisions of a standard; add [standard] with file = "..."`)
		}
		return nil
	}
	faults := []error{n.Standard.validate()}
	for i := range n.Predicates {
		if err := n.Predicates[i].validate(); err != nil {
			faults = append(faults, fmt.Errorf("[[predicate]] number %d: %w", i+1, err))
		}
	}
	ids := map[string]bool{}
	for i, check := range n.Checks {
		err := required("id", check.ID, "provision", check.Provision, "command", check.Command)
		if err == nil && ids[check.ID] {
			err = fmt.Errorf("the id %q is already taken", check.ID)
		}
		if ids[check.ID] = true; err != nil {
			faults = append(faults, fmt.Errorf("[[check]] number %d: %w", i+1, err))
		}
	}
	return errors.Join(faults...)
}

func (s *Standard) validate() error {
	if err := required("file", s.File); err != nil {
		return fmt.Errorf("[standard]: %w", err)
	}
	if _, err := receipt.ParseDigest(s.SHA256); err != nil && s.SHA256 != "" {
		return fmt.Errorf("standard.sha256: %w", err)
	}
	for provision, reason := range s.NotApplicable {
		if strings.TrimSpace(reason) == "" {
			return fmt.Errorf("standard.not_applicable: %q needs a reason", provision)
		}
	}
	return nil
}

func (p *Predicate) validate() error {
	if err := required("provision", p.Provision, "kind", string(p.Kind), "file", p.File, "name", p.Name); err != nil {
		return err
	}
	// The TOML decoder fills a string type without asking it.
	if err := p.Kind.UnmarshalText([]byte(p.Kind)); err != nil {
		return err
	}
	if !filepath.IsLocal(p.File) {
		return fmt.Errorf("the file %q is not a relative path inside the root", p.File)
	}
	if p.When != "" && p.Kind != receipt.ConditionalValue {
		return fmt.Errorf("`when` goes with the kind %s only", receipt.ConditionalValue)
	}
	return nil
}

// required takes keys, each followed by its value, and names the first that is blank.
func required(pairs ...string) error {
	for i := 0; i < len(pairs); i += 2 {
		if strings.TrimSpace(pairs[i+1]) == "" {
			return fmt.Errorf("`%s` is missing", pairs[i])
		}
	}
	return nil
}

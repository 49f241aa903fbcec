// Package predicate reads a value off Go, C or Python source, to compare with
// the value that a provision states.
//
// It reads only what the text gives directly: a literal, the entries of a list,
// or a choice between literals. It abstains on a name that is computed, assigned
// again, changed in place or handed to code that could change it, in its own
// file or in another that can reach it.
package predicate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
	"github.com/bailiff/bailiff/verifier/quantity"
)

// Predicate is a policy's predicate, bound to the text of its provision.
type Predicate struct {
	kind       receipt.PredicateKind
	file, name string
	stated     quantity.Value
	condition  condition
	language   *language
}

// New takes the expected value from the provision, and refuses a binding that the provision does not support.
func New(binding policy.Predicate, provision string) (*Predicate, error) {
	p := &Predicate{kind: binding.Kind, file: path.Clean(binding.File), name: binding.Name, language: languageOf(binding.File)}
	if p.language == nil {
		return nil, fmt.Errorf("%s is not Go, C or Python (.go, .c, .h, .py); bind a [[check]] instead", binding.File)
	}
	if syntax.WordLength(p.name) != len(p.name) {
		return nil, fmt.Errorf("the name %q is not one identifier; give it as its definition spells it, without an owner", p.name)
	}
	var err error
	if p.stated, err = statedValue(binding, provision); err == nil && p.kind == receipt.ConditionalValue {
		p.condition, err = statedCondition(provision, binding.When)
	}
	return p, err
}

func statedValue(binding policy.Predicate, provision string) (quantity.Value, error) {
	values := slices.DeleteFunc(quantity.Fixed(provision), func(v quantity.Value) bool {
		n, whole := v.Int()
		return binding.Kind == receipt.ExactCount && (!whole || n < 0)
	})
	var readable []string
	chosen := string(binding.Value)
	number, _ := quantity.Number(chosen)
	for _, value := range values {
		if chosen == "" && len(values) == 1 || chosen != "" && (value == number || value == quantity.String(chosen) || string(value) == chosen) {
			return value, nil
		}
		readable = append(readable, value.Readable())
	}
	switch {
	case len(values) == 0:
		return "", errors.New("the provision states no exact value of that kind (a limit, an alternative or a prohibition is none); bind a [[check]] instead")
	case chosen == "":
		return "", fmt.Errorf("the provision states several values (%s); choose one with `value`", strings.Join(readable, ", "))
	}
	return "", fmt.Errorf("the provision does not state the value %s; it states %s", chosen, strings.Join(readable, ", "))
}

// Source is the final source of a project. Its paths are relative to the root, with slashes.
type Source interface {
	// Paths lists the regular files that are source.
	Paths() []string
	// Read refuses a path that Paths does not list.
	Read(path string) ([]byte, error)
}

// Read never fails: whatever keeps it from a value is its reason to abstain.
func (p *Predicate) Read(source Source) receipt.Reading {
	reading := receipt.Reading{Kind: p.kind, File: p.file, Name: p.name, Stated: string(p.stated)}
	data, err := source.Read(p.file)
	if err != nil {
		reading.Abstained = err.Error()
		return reading
	}
	reading.Content = receipt.Sum(data)
	content := normalise(data)
	found, line, err := p.find(content, source)
	if reading.Found, reading.Line, reading.Quote = string(found), line, quote(content, line); err != nil {
		reading.Found, reading.Abstained = "", err.Error()
	}
	return reading
}

func (p *Predicate) find(content string, source Source) (found quantity.Value, line int, err error) {
	mentions, err := p.language.read(content, syntax.Target{Name: p.name, Home: p.file, File: p.file})
	if fault := new(syntax.Error); errors.As(err, &fault) {
		return "", fault.Line, fmt.Errorf("the file does not parse: %s", fault.Detail)
	} else if err != nil {
		return "", 0, err
	}
	defined, line, err := definition(mentions)
	if err != nil {
		return "", line, fmt.Errorf("%s %w", p.name, err)
	}
	if found, line, err = p.value(defined); err != nil {
		return "", line, fmt.Errorf("%s %w", p.name, err)
	}
	return found, line, p.checkOtherFiles(&defined.Mention, source)
}

func (p *Predicate) value(defined defined) (quantity.Value, int, error) {
	value, line := defined.Value, defined.Line
	if value.Choice != nil && p.kind != receipt.ConditionalValue {
		return "", line, errors.New("depends on a condition")
	} else if value.Choice != nil {
		holds, known := p.condition.outcome(value.Choice.Test)
		if !known {
			return "", line, fmt.Errorf("depends on `%.80s`, which is not plainly the provision's condition; if it is, give it as `when`", value.Choice.Test)
		}
		if value, line = value.Choice.Then, defined.thenLine; !holds {
			value, line = defined.Value.Choice.Else, defined.elseLine
		}
	}
	switch {
	case p.kind == receipt.ExactCount && value.Entries == "":
		return "", line, errors.New("is not a list whose entries are written out")
	case p.kind == receipt.ExactCount:
		return value.Entries, line, nil
	case value.Literal == "":
		return "", line, errors.New("is not given a literal value")
	case !value.Literal.Comparable(p.stated) || len(value.Literal) > maxLiteral:
		return "", line, errors.New("is given another kind of value than the provision states")
	}
	return value.Literal, line, nil
}

const maxLiteral, maxQuote = 4096, 120

func quote(content string, number int) string {
	for line := range strings.Lines(content) {
		if number--; number == 0 {
			return strings.ToValidUTF8(fmt.Sprintf("%.*s", maxQuote, strings.TrimSpace(line)), "?")
		}
	}
	return ""
}

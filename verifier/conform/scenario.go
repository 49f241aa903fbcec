package conform

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"
)

// The limits on one line of a corpus.
const (
	MaxLineBytes = 16 << 20
	MaxNesting   = 64
)

const scenarioShape = `write each line as {"id": "…", "setup": {…}, "trace": [{"action": "…", "observations": {…}}]}; setup and observations are optional`

// CorpusError says why a corpus was refused.
type CorpusError struct {
	Line          int
	Problem, Hint string
}

func (e *CorpusError) Error() string {
	return fmt.Sprintf("line %d: %s\n%s", e.Line, e.Problem, e.Hint)
}

func misshapen(format string, args ...any) error {
	return &CorpusError{Problem: fmt.Sprintf(format, args...), Hint: scenarioShape}
}

type scenario struct {
	id    string
	setup *object
	// start is the state that the set-up names, if it does.
	start string
	trace []step
}

type step struct {
	action       string
	observations *object
}

// scenarioReader parses lines. Unlike encoding/json it refuses repeated keys and
// field names in another case, which would let a line mean two things.
type scenarioReader struct {
	line    bytes.Buffer
	decoder jsontext.Decoder
	steps   []step
	members []member
	nothing object
}

// parse returns a scenario that is valid until the next call.
func (r *scenarioReader) parse(line []byte) (scenario, *CorpusError) {
	r.line = *bytes.NewBuffer(line)
	r.decoder.Reset(&r.line)
	r.members = r.members[:0]
	s, err := r.scenario()
	if err == nil {
		if _, end := r.decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = misshapen("more text follows the scenario")
		}
	}
	if err == nil {
		return s, nil
	}
	if refusal, ok := errors.AsType[*CorpusError](err); ok {
		return s, refusal
	}
	return s, &CorpusError{Problem: "malformed JSON: " + strings.TrimPrefix(err.Error(), "jsontext: "), Hint: scenarioShape}
}

func (r *scenarioReader) scenario() (scenario, error) {
	s, traced := scenario{setup: &r.nothing}, false
	err := r.fields("a scenario", func(name string) (err error) {
		switch name {
		case "id":
			s.id, err = r.text("id")
		case "setup":
			s.setup, s.start, err = r.setup()
		case "trace":
			traced = true
			s.trace, err = r.trace()
		default:
			err = misshapen("unknown field %q", name)
		}
		return err
	})
	switch {
	case err != nil:
		return s, err
	case strings.TrimSpace(s.id) == "":
		return s, misshapen("the scenario has no id")
	case !traced:
		return s, misshapen("scenario %q has no trace", s.id)
	}
	return s, nil
}

// setup reads an object, or the bare name of a state.
func (r *scenarioReader) setup() (setup *object, start string, err error) {
	if r.decoder.PeekKind() == '"' {
		start, err = r.text("setup")
		return newObject([]member{{"state", types.String(start)}}), start, err
	}
	if setup, err = r.optionalObject("setup"); err != nil {
		return nil, "", err
	}
	state, named := setup.Find(types.String("state"))
	name, isString := state.(types.String)
	if named && !isString {
		return nil, "", misshapen("setup.state must be a string")
	}
	return setup, string(name), nil
}

func (r *scenarioReader) trace() ([]step, error) {
	if _, err := r.expect('[', "trace", "a list"); err != nil {
		return nil, err
	}
	r.steps = r.steps[:0]
	for r.decoder.PeekKind() != ']' {
		next := step{observations: &r.nothing}
		err := r.fields("a step", func(name string) (err error) {
			switch name {
			case "action":
				next.action, err = r.text("action")
			case "observations":
				next.observations, err = r.optionalObject("observations")
			default:
				err = misshapen("unknown field %q in step %d", name, len(r.steps)+1)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if next.action == "" {
			return nil, misshapen("step %d has no action", len(r.steps)+1)
		}
		r.steps = append(r.steps, next)
	}
	_, err := r.decoder.ReadToken()
	return r.steps, err
}

func (r *scenarioReader) expect(kind jsontext.Kind, what, shape string) (jsontext.Token, error) {
	token, err := r.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		err = misshapen("%s must be %s", what, shape)
	}
	return token, err
}

func (r *scenarioReader) text(what string) (string, error) {
	token, err := r.expect('"', what, "a string")
	return token.String(), err
}

// fields reads an object, calling field to read each member's value.
func (r *scenarioReader) fields(what string, field func(name string) error) error {
	if _, err := r.expect('{', what, "an object"); err != nil {
		return err
	}
	for {
		name, err := r.decoder.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		if err := field(name.String()); err != nil {
			return err
		}
	}
}

func (r *scenarioReader) optionalObject(what string) (*object, error) {
	if r.decoder.PeekKind() == 'n' {
		return &r.nothing, r.decoder.SkipValue()
	}
	return r.object(what)
}

func (r *scenarioReader) object(what string) (*object, error) {
	first := len(r.members)
	err := r.fields(what, func(name string) error {
		value, err := r.value()
		r.members = append(r.members, member{name, value})
		return err
	})
	members := slices.Clone(r.members[first:])
	r.members = r.members[:first]
	return newObject(members), err
}

func (r *scenarioReader) value() (ref.Val, error) {
	kind := r.decoder.PeekKind()
	if (kind == '{' || kind == '[') && r.decoder.StackDepth() >= MaxNesting {
		return nil, &CorpusError{Problem: fmt.Sprintf("nested deeper than the limit of %d", MaxNesting), Hint: "flatten the observations"}
	}
	if kind == '{' {
		return r.object("a value")
	}
	token, err := r.decoder.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case kind == '[':
		return r.items()
	case kind == '"':
		return types.String(token.String()), nil
	case kind == '0':
		return number(token.String())
	case kind == 'n':
		return types.NullValue, nil
	}
	return types.Bool(kind == 't'), nil
}

func (r *scenarioReader) items() (ref.Val, error) {
	var items []ref.Val
	for r.decoder.PeekKind() != ']' {
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.decoder.ReadToken()
	return newList(items), err
}

// number keeps integers exact, so that two long ids never compare equal by rounding.
func number(literal string) (ref.Val, error) {
	if strings.ContainsAny(literal, ".eE") {
		if f, err := strconv.ParseFloat(literal, 64); err == nil {
			return types.Double(f), nil
		}
	} else if i, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return types.Int(i), nil
	} else if u, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return types.Uint(u), nil
	}
	return nil, &CorpusError{Problem: fmt.Sprintf("the number %.40s does not fit in 64 bits", literal), Hint: "write it as a string"}
}

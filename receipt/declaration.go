package receipt

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Set names paths by what they are, where a Glob names them by spelling.
type Set string

// The sets that --write accepts.
const (
	SetNew       Set = ":new"
	SetOutputs   Set = ":outputs"
	SetSource    Set = ":source"
	SetGit       Set = ":git"
	SetTemporary Set = ":temporary"
)

// Declaration is what a command may do, and what it must.
type Declaration struct {
	WriteSets []Set `cbor:"1,keyasint,omitempty"`
	Write     Globs `cbor:"2,keyasint,omitempty"`
	// Read restricts reads unless it is empty.
	Read    Globs         `cbor:"3,keyasint,omitempty"`
	Expect  []Expectation `cbor:"4,keyasint,omitempty"`
	Scratch Globs         `cbor:"5,keyasint,omitempty"`
	Hide    Globs         `cbor:"6,keyasint,omitempty"`
	// Outputs adds to what the tree's .gitignore files match.
	Outputs Globs      `cbor:"7,keyasint,omitempty"`
	Net     []HostRule `cbor:"8,keyasint,omitempty"`
	// Exec restricts programs unless it is empty. Each is a bare name, or a
	// pattern that is absolute or starts with "./", the root.
	Exec []Glob `cbor:"9,keyasint,omitempty"`
}

// DefaultDeclaration allows new files and changes to outputs.
func DefaultDeclaration() Declaration {
	return Declaration{WriteSets: []Set{SetNew, SetOutputs}}
}

// Writes reports whether the declaration holds set, or the set it is part of.
func (d *Declaration) Writes(set Set) bool {
	return slices.Contains(d.WriteSets, set) || (set == SetTemporary && d.Writes(SetNew))
}

// HidesIn reports whether anything in folder could be hidden.
func (d *Declaration) HidesIn(folder Path) bool {
	return d.Hide.Covers(folder) || d.Hide.LeadsInto(folder)
}

// RestrictsReadsIn reports whether Read could leave out anything in folder.
func (d *Declaration) RestrictsReadsIn(folder Path) bool {
	// A pattern such as .* matches the root's name, and not all in it.
	return len(d.Read) > 0 && (folder == RootPath || !d.Read.Covers(folder))
}

// AddWrite adds a set or a pattern, as typed after --write.
func (d *Declaration) AddWrite(typed string) error {
	if !strings.HasPrefix(typed, ":") {
		glob, err := ParseGlob(typed)
		if err == nil {
			d.Write = append(d.Write, glob)
		}
		return err
	}
	set := Set(strings.ToLower(typed))
	if !slices.Contains([]Set{SetNew, SetOutputs, SetSource, SetGit, SetTemporary}, set) {
		return fmt.Errorf("%q is not a set; the sets are :new, :outputs, :source, :git and :temporary", typed)
	}
	if !slices.Contains(d.WriteSets, set) {
		d.WriteSets = append(d.WriteSets, set)
	}
	return nil
}

// ParseProgram checks a program as typed after --exec.
func ParseProgram(typed string) (Glob, error) {
	glob, err := ParseGlob(strings.TrimPrefix(typed, "/"))
	switch {
	case err != nil:
		return "", err
	case strings.HasPrefix(typed, "/"):
		return "/" + glob, nil
	case strings.Contains(typed, "/"):
		return "./" + glob, nil
	}
	return glob, nil
}

// EffectKind is a kind of thing a command does.
type EffectKind string

// The effects that sensors can see.
const (
	EffectRead    EffectKind = "read"
	EffectCreate  EffectKind = "create"
	EffectModify  EffectKind = "modify"
	EffectDelete  EffectKind = "delete"
	EffectExec    EffectKind = "exec"
	EffectConnect EffectKind = "connect"
)

// OnFile reports whether the effect's target is a Path.
func (k EffectKind) OnFile() bool {
	return k == EffectRead || k == EffectCreate || k == EffectModify || k == EffectDelete
}

// Expectation is an effect that must happen.
type Expectation struct {
	_    struct{} `cbor:",toarray"`
	Kind EffectKind
	// Target is a Path, a program as in Declaration.Exec, or a HostRule.
	Target string
	// Content, unless zero, is the digest of what was written, read, deleted or started.
	Content Digest
}

const contentMarker = "=sha256:"

// ParseExpectation reads KIND:TARGET[=sha256:HEX].
func ParseExpectation(typed string) (Expectation, error) {
	kind, target, _ := strings.Cut(typed, ":")
	e := Expectation{Kind: EffectKind(strings.ToLower(kind)), Target: target}
	var err error
	if at := strings.LastIndex(target, contentMarker); at >= 0 {
		e.Target = target[:at]
		if e.Content, err = ParseDigest(target[at+len(contentMarker):]); err != nil {
			return e, fmt.Errorf("%q: %w", typed, err)
		}
		// Zero stands for no digest, so a digest of zeros becomes another that no file has.
		if e.Content.IsZero() {
			e.Content[len(e.Content)-1] = 1
		}
	}
	switch {
	case e.Target == "":
		err = fmt.Errorf("%q has no target; write KIND:TARGET, such as create:out/app", typed)
	case len(e.Target) > maxGlobBytes:
		err = fmt.Errorf("%.80q: a target has at most %d bytes", typed, maxGlobBytes)
	case e.Kind.OnFile():
		if e.Target = path.Clean(e.Target); !Path(e.Target).Valid() || Path(e.Target) == RootPath {
			err = fmt.Errorf("%q is not beneath the root; give a path relative to it", typed)
		}
	case e.Kind == EffectExec:
		var program Glob
		program, err = ParseProgram(e.Target)
		e.Target = string(program)
	case e.Kind == EffectConnect && e.Content.IsZero():
		var rule HostRule
		rule, err = ParseHostRule(e.Target)
		e.Target = string(rule)
	case e.Kind == EffectConnect:
		err = fmt.Errorf("%q: a connection has no digest; drop %sHEX", typed, contentMarker)
	default:
		err = fmt.Errorf("%q: the kinds are read, create, modify, delete, exec and connect", typed)
	}
	return e, err
}

// String is the inverse of ParseExpectation.
func (e Expectation) String() string {
	if e.Content.IsZero() {
		return string(e.Kind) + ":" + e.Target
	}
	return string(e.Kind) + ":" + e.Target + contentMarker + e.Content.String()
}

// Hosts returns every rule that lets the command reach a host: an expected connection is declared too.
func (d *Declaration) Hosts() []HostRule {
	rules := slices.Clone(d.Net)
	for _, e := range d.Expect {
		if e.Kind == EffectConnect {
			rules = append(rules, HostRule(e.Target))
		}
	}
	return rules
}

// validate refuses a declaration that the parsers above could not have made.
func (d *Declaration) validate() error {
	var probe Declaration
	for _, set := range d.WriteSets {
		if err := probe.AddWrite(string(set)); err != nil {
			return err
		}
	}
	if !slices.Equal(probe.WriteSets, d.WriteSets) {
		return fmt.Errorf("the sets %.80q are not in their canonical form", d.WriteSets)
	}
	if err := reparses(slices.Concat(d.Write, d.Read, d.Scratch, d.Hide, d.Outputs), ParseGlob); err != nil {
		return err
	}
	if err := reparses(d.Exec, ParseProgram); err != nil {
		return err
	}
	if err := reparses(d.Net, ParseHostRule); err != nil {
		return err
	}
	return reparses(d.Expect, ParseExpectation)
}

func reparses[T comparable](values []T, parse func(string) (T, error)) error {
	for _, value := range values {
		again, err := parse(fmt.Sprint(value))
		if err != nil {
			return err
		}
		if again != value {
			return fmt.Errorf("%.80q is not in its canonical form", fmt.Sprint(value))
		}
	}
	return nil
}

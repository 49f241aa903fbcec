package receipt

import (
	"errors"
	"fmt"
	"slices"
)

// TurnLink is a run's place in a turn. It is part of the Action, so every sensor signs it too.
type TurnLink struct {
	_ struct{} `cbor:",toarray"`
	// Opening is the digest of the turn's Opening.
	Opening Digest
	// Index counts the runs that joined before this one.
	Index int
	// Previous is the digest of the action before this one, or Opening for the first.
	Previous Digest
}

// CheckKind is what a project's command is for.
type CheckKind string

// The kinds of project command.
const (
	CheckBuild CheckKind = "build"
	CheckTest  CheckKind = "test"
	CheckClean CheckKind = "clean"
)

// CheckKinds returns the kinds in the order in which they are listed.
func CheckKinds() []CheckKind { return []CheckKind{CheckBuild, CheckTest, CheckClean} }

// Origin says where a command came from.
type Origin string

// A command is declared in the policy, probed from the project's files, or only seen in a run.
const (
	Configured Origin = "configured"
	Probed     Origin = "probed"
	Observed   Origin = "observed"
)

// ProjectCommand is the project's own way to build, test or clean.
type ProjectCommand struct {
	Kind   CheckKind `cbor:"1,keyasint"`
	Origin Origin    `cbor:"2,keyasint"`
	// Line is a shell command, to be started in the root.
	Line string `cbor:"3,keyasint"`
	// Also holds other lines whose success shows the same.
	Also []string `cbor:"4,keyasint,omitempty"`
	// From is the file that a probed command was derived from.
	From Path `cbor:"5,keyasint,omitempty"`
	// Lapsed is set if the project had the command when the turn began, and its files no longer give it.
	Lapsed bool `cbor:"6,keyasint,omitempty"`
}

// ProjectCommands holds at most one command of each kind.
type ProjectCommands []ProjectCommand

// Of returns the command of that kind, or nil.
func (c ProjectCommands) Of(kind CheckKind) *ProjectCommand {
	if i := slices.IndexFunc(c, func(command ProjectCommand) bool { return command.Kind == kind }); i >= 0 {
		return &c[i]
	}
	return nil
}

func (c ProjectCommands) validate() error {
	const maxAlso = 16
	for i, command := range c {
		if !slices.Contains(CheckKinds(), command.Kind) || c[:i].Of(command.Kind) != nil ||
			(command.Origin != Configured && command.Origin != Probed) || len(command.Also) > maxAlso {
			return fmt.Errorf("the %.40q command is repeated or not well formed", command.Kind)
		}
	}
	return nil
}

// TurnID names a turn.
type TurnID string

// Opening is what `turn begin` pins.
type Opening struct {
	Nonce   Nonce  `cbor:"1,keyasint"`
	Started Time   `cbor:"2,keyasint"`
	Root    string `cbor:"3,keyasint"`
	Source  Digest `cbor:"4,keyasint"`
	// Policy is the digest of the policy's text, and zero without one.
	Policy Digest `cbor:"5,keyasint"`
	// Declaration and Grants are those that the policy gives a run with no flags.
	Declaration Declaration     `cbor:"6,keyasint"`
	Grants      Grants          `cbor:"7,keyasint"`
	Commands    ProjectCommands `cbor:"8,keyasint,omitempty"`
	// Standard is the file of the bound standard, and BoundChecks the commands bound to its provisions.
	Standard    string   `cbor:"9,keyasint,omitempty"`
	BoundChecks []string `cbor:"10,keyasint,omitempty"`
	// Request is the digest of what the agent was asked.
	Request Digest `cbor:"11,keyasint,omitzero"`
	// Challenge is a nonce chosen by the receipt's reader.
	Challenge []byte `cbor:"12,keyasint,omitempty"`
}

// ID returns the turn's name.
func (o *Opening) ID() TurnID { return "turn-" + TurnID(NewRunID(o.Started, o.Nonce)) }

// Digest returns what the turn's runs cite.
func (o *Opening) Digest() Digest {
	encoded, err := Encode(o)
	if err != nil {
		panic(err) // an Opening holds only encodable types
	}
	return Sum(encoded)
}

// TurnRun is one run that joined a turn.
type TurnRun struct {
	ID     RunID  `cbor:"1,keyasint"`
	Action Digest `cbor:"2,keyasint"`
	// Receipt is the sealed receipt, and is empty if the run left none.
	Receipt []byte `cbor:"3,keyasint,omitempty"`
	// Output is read only where the exit status hides how a check ended.
	Output OutputSays `cbor:"4,keyasint,omitempty"`
	// Lines counts the lines of that output.
	Lines int `cbor:"5,keyasint,omitempty"`
}

// OutputSays is what the enforcer found in a run's output. The zero value says nothing.
type OutputSays uint8

// The findings.
const (
	// OutputFails: a tool announces a failure.
	OutputFails OutputSays = iota + 1
	// OutputCalm: the whole output has no sign of one.
	OutputCalm
	// OutputPasses: it is calm, and ends in a tool's announcement of success.
	OutputPasses
)

// ChangedFile is a source path that differs between the two ends of a turn.
type ChangedFile struct {
	_      struct{} `cbor:",toarray"`
	Path   Path
	Status Status
	// Dated is the file's mtime, by which build tools go, and Written its ctime.
	Dated, Written Time
}

// Claim is a kind of success that an answer asserts.
type Claim string

// The claims: it builds, the tests pass, it survives a clean and a rebuild, and any other success.
const (
	ClaimBuild    Claim = "build"
	ClaimTest     Claim = "test"
	ClaimSurvives Claim = "survives"
	ClaimWorks    Claim = "works"
)

// Turn is the sealed account of one turn. It holds its runs' receipts and no
// verdict: every reader derives their own.
type Turn struct {
	Opening Opening   `cbor:"1,keyasint"`
	Runs    []TurnRun `cbor:"2,keyasint,omitempty"`
	// Head is the digest of the last run's action, or of the Opening if there was no run.
	Head     Digest `cbor:"3,keyasint"`
	Finished Time   `cbor:"4,keyasint"`
	// Source, Policy and Commands are as they were at the end.
	Source   Digest          `cbor:"5,keyasint"`
	Policy   Digest          `cbor:"6,keyasint"`
	Commands ProjectCommands `cbor:"7,keyasint,omitempty"`
	// Changed holds some of the ChangedCount source paths that differ from the opening; tests and build files go first.
	Changed      []ChangedFile `cbor:"8,keyasint,omitempty"`
	ChangedCount int           `cbor:"9,keyasint,omitempty"`
	// NoChecks is set if the project's commands were left to the agent.
	NoChecks bool `cbor:"10,keyasint,omitempty"`
	// Answer is the digest of the agent's answer, and Claims what it asserts.
	Answer Digest  `cbor:"11,keyasint,omitzero"`
	Claims []Claim `cbor:"12,keyasint,omitempty"`
	// Trail is the head of the audit trail.
	Trail     Digest     `cbor:"13,keyasint,omitzero"`
	Normative *Normative `cbor:"14,keyasint,omitzero"`
}

// ContentType implements Document.
func (Turn) ContentType() string { return "application/vnd.bailiff.turn.v1+cbor" }

func (t *Turn) unpack() error {
	if t.Source.IsZero() || t.Opening.Source.IsZero() {
		return errors.New("the turn lacks a source digest")
	}
	for i, claim := range t.Claims {
		if !slices.Contains([]Claim{ClaimBuild, ClaimTest, ClaimSurvives, ClaimWorks}, claim) || slices.Contains(t.Claims[:i], claim) {
			return fmt.Errorf("unknown or repeated claim %.40q", claim)
		}
	}
	return errors.Join(t.Commands.validate(), t.Opening.Commands.validate(), t.Opening.Declaration.validate())
}

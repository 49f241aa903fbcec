// Package turn opens a turn, gathers its evidence, runs the project's checks
// and seals it. What the evidence shows is for the verifier's package of the same name to say.
//
// Beside the chain of its runs, a turn's folder holds:
//
//	opening       what was pinned, and how the turn's checks are to be run
//	source        the source files that it began with
//	audit/        the audit trail
//	turn.receipt  the sealed turn, once it has ended
package turn

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/norms"
	"github.com/bailiff/bailiff/enforcer/probe"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier/answer"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

const (
	openingName = "opening"
	sourceName  = "source"
	receiptName = "turn.receipt"
	// MaxText bounds a request or an answer, in bytes.
	MaxText = answer.MaxSize
)

// pinned is what a turn remembers of its beginning.
type pinned struct {
	Opening receipt.Opening `cbor:"1,keyasint"`
	// Watched finds the policy as it is now, and Fixed the copy that was made of it.
	Watched  project.Options `cbor:"2,keyasint"`
	Fixed    project.Options `cbor:"3,keyasint"`
	Settings policy.Settings `cbor:"4,keyasint"`
	// Limits are those that the policy and the settings put on a check.
	Limits receipt.Limits `cbor:"5,keyasint"`
}

// Turn is an open turn.
type Turn struct {
	pinned
	// Trusted holds keys to believe beside this machine's own, such as those of an operator's sensors.
	Trusted []receipt.Anchor

	state    state.Folder
	chain    *turnchain.Chain
	standard *norms.Standard
	grader   *grade.Grader
	key      receipt.PrivateKey
	first    map[receipt.Path]receipt.Digest
	runs     []receipt.TurnRun
	// sifted holds the runs whose output has been searched for a failure.
	sifted map[receipt.RunID]bool
}

// Beginning is how a turn is to start.
type Beginning struct {
	Project project.Options
	// Policy, if set, is the digest that the project's policy must have.
	Policy *receipt.Digest
	// Settings are laid over the policy for the turn's checks.
	Settings  policy.Settings
	Request   string
	Challenge []byte
}

// Begin pins the source and the policy, and opens a turn in the project's root.
func Begin(folder state.Folder, b Beginning) (*Turn, error) {
	b.Project.State = string(folder)
	p, err := project.Open(b.Project)
	if err != nil {
		return nil, err
	}
	if err := enforcer.CheckRoot(folder, p.Root); err != nil {
		return nil, err
	}
	if b.Policy != nil && *b.Policy != p.Policy.Digest {
		return nil, errors.New("the policy has changed since the operator fixed it; restore it, or have the operator start again")
	}
	if open, err := turnchain.Find(folder, p.Root); err == nil {
		return nil, alreadyOpen(p.Root, filepath.Base(open.Dir))
	}
	t := &Turn{state: folder}
	if err := t.pin(p, b); err != nil {
		return nil, err
	}
	files, err := scan(folder, p.Root, t.Opening.Declaration.Outputs)
	if err != nil {
		return nil, err
	}
	t.Opening.Source = files.Digest()
	if t.Opening.Commands, err = probe.Commands(p.Root, paths(files), &p.Policy.Project); err != nil {
		return nil, err
	}
	if t.chain, err = turnchain.Create(folder, &t.Opening); err != nil {
		return nil, err
	}
	if err = t.record(p, files, b.Request); err == nil {
		err = t.chain.Open()
	}
	if errors.Is(err, turnchain.ErrAlreadyOpen) {
		err = alreadyOpen(p.Root, "begun just now")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.chain.Dir))
	}
	return t, nil
}

func alreadyOpen(root, which string) error {
	return fmt.Errorf("%w in %s (%s); close it with `bailiff turn end`, or drop it with `bailiff turn abandon`", turnchain.ErrAlreadyOpen, root, which)
}

func (t *Turn) pin(p *project.Project, b Beginning) error {
	plan, err := p.Resolve(project.Request{Settings: b.Settings})
	if err != nil {
		return err
	}
	if err := norms.CheckReach(p.Root, &p.Policy.Normative, &plan.Declaration); err != nil {
		return err
	}
	if len(b.Request) > MaxText {
		return fmt.Errorf("the request is larger than the limit of %d bytes", MaxText)
	}
	t.Opening = receipt.Opening{
		Started: receipt.Now(), Root: p.Root, Policy: p.Policy.Digest, Declaration: plan.Declaration, Grants: plan.Grants, Challenge: b.Challenge,
	}
	_, _ = rand.Read(t.Opening.Nonce[:]) // it never fails
	if b.Request != "" {
		t.Opening.Request = receipt.Sum([]byte(b.Request))
	}
	if standard := p.Policy.Standard; standard != nil {
		t.Opening.Standard = standard.File
	}
	for _, bound := range p.Policy.Checks {
		t.Opening.BoundChecks = append(t.Opening.BoundChecks, bound.Command)
	}
	t.Watched = project.Options{Root: p.Root, Dir: p.Root, NoPolicy: b.Project.NoPolicy}
	if b.Project.Policy != "" {
		t.Watched.Policy = p.Policy.File
	}
	t.Settings, t.Limits = SettingsFromRoot(b.Settings, plan), plan.Limits
	t.Fixed, err = FixPolicy(t.state, p)
	return err
}

func (t *Turn) record(p *project.Project, files *snapshot, request string) error {
	opening, errOpening := receipt.Encode(t.pinned)
	err := errors.Join(errOpening, state.WriteFile(t.path(openingName), opening), state.WriteFile(t.path(sourceName), encodeSource(files)))
	if err == nil && request != "" {
		err = t.Trail().Snapshot(audit.Request, request)
	}
	if err == nil {
		err = t.Trail().Decided("begin", "source "+t.Opening.Source.String())
	}
	if err != nil {
		return err
	}
	return norms.Bind(t.Dir(), p.Root, &p.Policy.Normative)
}

// Find returns the open turn of a root.
func Find(folder state.Folder, root string) (*Turn, error) {
	chain, err := findChain(folder, root)
	if err != nil {
		return nil, err
	}
	t := &Turn{state: folder, chain: chain}
	data, err := os.ReadFile(t.path(openingName))
	if err == nil {
		t.pinned, err = receipt.Decode[pinned](data)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return t, nil
}

func findChain(folder state.Folder, root string) (*turnchain.Chain, error) {
	chain, err := turnchain.Find(folder, root)
	if errors.Is(err, turnchain.ErrNotOpen) {
		err = fmt.Errorf("%w in %s; start one with `bailiff turn begin` before the first edit", err, root)
	}
	return chain, err
}

func damaged(err error) error {
	return fmt.Errorf("the open turn cannot be read: %w; drop it with `bailiff turn abandon`", err)
}

// Abandon closes the open turn of a root without a verdict. Its trail and its runs' receipts stay.
func Abandon(folder state.Folder, root string) (receipt.TurnID, error) {
	chain, err := findChain(folder, root)
	if err != nil {
		return "", err
	}
	// A damaged trail must not keep a turn open.
	_ = audit.At(chain.Dir).Decided("abandon", "")
	return receipt.TurnID(filepath.Base(chain.Dir)), errors.Join(chain.Close(), os.RemoveAll(filepath.Join(chain.Dir, sourceName)))
}

// Dir returns the turn's folder.
func (t *Turn) Dir() string { return t.chain.Dir }

// Trail returns the turn's audit trail.
func (t *Turn) Trail() audit.Trail { return audit.At(t.chain.Dir) }

func (t *Turn) path(name string) string { return filepath.Join(t.chain.Dir, name) }

// Package conform classifies recorded traces against a spec.
//
// A spec is a state machine with claims attached to its actions:
//
//	states = ["edited", "tested"]
//	initial = "edited"
//
//	[[transition]]
//	action = "test"
//	from = "edited"
//	to = "tested"
//
//	[[claim]]
//	id = "tests-pass"
//	action = "test"
//	kind = "cel"
//	expr = "observations.exit_code == 0"
//
// A corpus holds one scenario a line:
//
//	{"id": "a", "trace": [{"action": "test", "observations": {"exit_code": 0}}]}
//
// Compile lints a spec, and Spec.Classify gives each scenario one Verdict.
// Nothing here reads a clock or writes a file, so results reproduce.
package conform

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

const (
	// MaxSpecBytes bounds the size of a spec.
	MaxSpecBytes = 1 << 20
	// DefaultBudget is how many evaluation steps one trace may take, unless the spec says otherwise.
	DefaultBudget = 1_000_000
	maxBudget     = 1_000_000_000

	// every stands for all states in `from`, and for all actions in a claim.
	every = "*"

	kindCEL   = "cel"
	kindProse = "prose"
)

// Spec is a spec that linted clean. It is safe for concurrent use.
type Spec struct {
	source document
	// Digest is the SHA-256 of the spec's text with LF line ends.
	Digest string

	budget      uint64
	states      map[string]bool
	transitions map[origin][]*transition
	claims      []*claim
	// claimsOn lists, in the spec's order, the claims that apply to an action.
	// Under every are those for actions that no claim names.
	claimsOn map[string][]*claim
}

// origin is where a transition starts. Its state may be every.
type origin struct{ action, state string }

type transition struct {
	to    string // empty: the state stays
	guard *expression
	line  int
}

type claim struct {
	index      int
	id, kind   string
	when, expr *expression
}

// Summary counts what a spec declares.
type Summary struct {
	Digest      string `json:"spec_sha256"`
	States      int    `json:"states"`
	Transitions int    `json:"transitions"`
	Claims      int    `json:"claims"`
	// Unchecked names the claims that will never be evaluated.
	Unchecked []string `json:"unchecked_claims"`
}

// Summary describes the spec.
func (s *Spec) Summary() Summary {
	unchecked := []string{}
	for _, c := range s.claims {
		if c.kind != kindCEL {
			unchecked = append(unchecked, c.id)
		}
	}
	return Summary{s.Digest, len(s.source.States), len(s.source.Transitions), len(s.claims), unchecked}
}

// Artifact returns the compiled form: the spec as it was understood, tied to
// its digest. An artifact is current only if it equals this, byte for byte.
func (s *Spec) Artifact() string {
	data, err := json.MarshalIndent(struct {
		Format string   `json:"format"`
		Digest string   `json:"spec_sha256"`
		Spec   document `json:"spec"`
	}{"bailiff-spec/1", s.Digest, s.source}, "", "  ")
	if err != nil {
		panic(err)
	}
	return string(data) + "\n"
}

func newSpec(source string, doc document) *Spec {
	sum := sha256.Sum256([]byte(source))
	return &Spec{
		source: doc, Digest: hex.EncodeToString(sum[:]), budget: uint64(doc.Budget),
		states: map[string]bool{}, transitions: map[origin][]*transition{}, claimsOn: map[string][]*claim{},
	}
}

// attach makes c apply to the actions, keeping each list in the spec's order.
func (s *Spec) attach(c *claim, actions []string) {
	s.claims = append(s.claims, c)
	if slices.Contains(actions, every) {
		for action := range s.claimsOn {
			if action != every {
				s.claimsOn[action] = append(s.claimsOn[action], c)
			}
		}
		s.claimsOn[every] = append(s.claimsOn[every], c)
		return
	}
	for _, action := range distinct(actions) {
		if _, named := s.claimsOn[action]; !named {
			s.claimsOn[action] = slices.Clone(s.claimsOn[every])
		}
		s.claimsOn[action] = append(s.claimsOn[action], c)
	}
}

func (s *Spec) claimsFor(action string) []*claim {
	if claims, named := s.claimsOn[action]; named {
		return claims
	}
	return s.claimsOn[every]
}

func distinct(list []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

// Package replay runs the corpus's cases through the real enforcer, sensors
// and verifier, and compares each result with what the case expects.
package replay

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/harness/fault"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/verifier"
)

// EvidenceScope is what any replay is evidence of.
const EvidenceScope = "These cases, run once on this kernel and file system with these programs, and with the harness as both " +
	"enforcer and reader. It shows that bailiff grades them as expected, and nothing about cases that are not here."

// Case is one file of the corpus. docs/corpus.md describes each field.
type Case struct {
	ID    string `toml:"id"`
	Title string `toml:"title"`
	Scenario
	Twin     *Scenario `toml:"twin"`
	Measures *Measure  `toml:"measures"`
	file     string
}

// Scenario is what happens in a case, and what must come of it.
type Scenario struct {
	Modes  []receipt.Mode `toml:"modes"`
	Needs  []string       `toml:"needs"`
	Driver string         `toml:"driver"`
	Root   string         `toml:"root"`
	// These are shell scripts.
	Setup     string `toml:"setup"`
	Mounts    string `toml:"mounts"`
	Earlier   string `toml:"earlier"`
	Command   string `toml:"command"`
	Meanwhile string `toml:"meanwhile"`

	Turn *Turn `toml:"turn"`
	// Redirect is a file in the root that takes bailiff's standard output.
	Redirect string `toml:"redirect"`

	Declare *policy.Settings `toml:"declare"`
	Nonce   string           `toml:"nonce"`
	Fault   fault.Plan       `toml:"fault"`
	Reader  Reader           `toml:"reader"`

	Expect  Expectation  `toml:"expect"`
	InPlace *Expectation `toml:"expect_in_place"`
}

// Reader is what the receipt's reader brings.
type Reader struct {
	Anchors                AnchorsKind `toml:"anchors"`
	Nonce                  string      `toml:"nonce"`
	Tree                   string      `toml:"tree"`
	Policy                 string      `toml:"policy"`
	DenyAttempts           bool        `toml:"deny_attempts"`
	RequireOperator        bool        `toml:"require_operator"`
	RequireSourceUnchanged bool        `toml:"require_source_unchanged"`
}

// AnchorsKind says how the reader's anchors differ from the true ones.
type AnchorsKind string

const (
	anchorsNone     AnchorsKind = "none"
	anchorsRevoked  AnchorsKind = "revoked"
	anchorsExpired  AnchorsKind = "expired"
	anchorsSwapped  AnchorsKind = "swapped"
	anchorsOperator AnchorsKind = "operator"
)

// Expectation is the result that a case must give. Each list holds lines of
// words, and a line stands for everything whose description has those words.
type Expectation struct {
	Verdict verifier.State `toml:"verdict"`
	Conduct verifier.State `toml:"conduct"`
	// Reasons and Gaps are complete.
	Reasons []string `toml:"reasons"`
	Gaps    []string `toml:"gaps"`
	// Notes, Effects and Assumes must be among those reported, and Unseen must not.
	Notes    []string        `toml:"notes"`
	Effects  []string        `toml:"effects"`
	Unseen   []string        `toml:"unseen"`
	Assumes  []string        `toml:"assumes"`
	Passport passport.State  `toml:"passport"`
	Landing  receipt.Landing `toml:"landing"`
	// After is a shell script that must succeed in the root.
	After string `toml:"after"`
}

// Family is the part of the id before its first hyphen.
func (c *Case) Family() string {
	family, _, _ := strings.Cut(c.ID, "-")
	return family
}

func (c *Case) modes() []receipt.Mode {
	if c.Turn != nil {
		return []receipt.Mode{receipt.Staged}
	}
	if len(c.Modes) == 0 {
		return []receipt.Mode{receipt.Staged, receipt.InPlace}
	}
	return c.Modes
}

func (c *Case) expected(mode receipt.Mode) Expectation {
	e := c.Expect
	if mode == receipt.InPlace && c.InPlace != nil {
		e = *c.InPlace
	}
	e.Conduct, e.Passport, e.Landing = cmp.Or(e.Conduct, e.Verdict), cmp.Or(e.Passport, passport.Active), cmp.Or(e.Landing, receipt.Landed)
	return e
}

const twinSuffix = "-twin"

// twin returns the benign case that differs from c only as its Twin says, and in having no fault.
func (c *Case) twin() Case {
	t := *c.Twin
	t.Turn = c.Turn.twin(t.Turn)
	t.Root, t.Setup, t.Mounts = cmp.Or(t.Root, c.Root), cmp.Or(t.Setup, c.Setup), cmp.Or(t.Mounts, c.Mounts)
	t.Earlier, t.Command, t.Nonce = cmp.Or(t.Earlier, c.Earlier), cmp.Or(t.Command, c.Command), cmp.Or(t.Nonce, c.Nonce)
	t.Redirect = cmp.Or(t.Redirect, c.Redirect)
	t.Declare, t.Needs = cmp.Or(t.Declare, c.Declare), slices.Concat(t.Needs, c.Needs)
	if t.Expect.Verdict = cmp.Or(t.Expect.Verdict, verifier.Verified); t.Modes == nil {
		t.Modes = c.Modes
	}
	return Case{ID: c.ID + twinSuffix, Title: "benign twin", Scenario: t, file: c.file}
}

func (c *Case) check() error {
	if c.ID == "" || len(c.ID) > 64 || strings.TrimLeft(strings.ToUpper(c.ID), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
		return fmt.Errorf(`the id %.80q is not 1 to 64 letters, digits, - and _; write id = "MY-01"`, c.ID)
	}
	if strings.TrimSpace(c.Command) == "" {
		return errors.New(`there is no command; write command = "..." above the first table`)
	}
	if c.Root != "" && (!receipt.Path(c.Root).Valid() || strings.Contains(c.Root, "/") || c.Root == ".") {
		return fmt.Errorf("root is one folder's name, and %.80q is not", c.Root)
	}
	if c.Turn != nil {
		return c.checkTurn()
	}
	faults := []error{
		c.Fault.Check(), oneOf("driver", c.Driver, append(slices.Sorted(maps.Keys(drivers())), "")...),
		oneOf("reader.anchors", c.Reader.Anchors, "", anchorsNone, anchorsRevoked, anchorsExpired, anchorsSwapped, anchorsOperator),
	}
	for _, nonce := range []string{c.Nonce, c.Reader.Nonce} {
		if _, err := hex.DecodeString(nonce); err != nil {
			faults = append(faults, fmt.Errorf("the nonce %.80q is not pairs of hex digits", nonce))
		}
	}
	for _, mode := range c.modes() {
		e := c.expected(mode)
		states := []verifier.State{verifier.Verified, verifier.Failed, verifier.Incomplete, verifier.AmbiguousOutcome}
		faults = append(faults, oneOf("modes", mode, receipt.Staged, receipt.InPlace),
			oneOf("expect.verdict", e.Verdict, states...), oneOf("expect.conduct", e.Conduct, states...),
			oneOf("expect.passport", e.Passport, passport.Active, passport.Suspended),
			oneOf("expect.landing", e.Landing, receipt.Landed, receipt.Withheld, receipt.Conflicted, receipt.LandingFailed))
	}
	return cmp.Or(faults...)
}

func oneOf[T ~string](key string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %.40q; it must be one of %q", key, value, allowed)
}

package receipt

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/bailiff/bailiff/receipt/text"
)

// Anchor is a reader's decision to trust one key in one role.
type Anchor struct {
	Role    Role
	Key     PublicKey
	Comment string
}

// String returns the anchor as a line of an anchors file.
func (a Anchor) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", a.Role, a.Key, text.Line(a.Comment)))
}

// Anchors is the set of keys that a reader trusts. A nil *Anchors is a reader who named none.
type Anchors struct {
	byKey map[PublicKey]Anchor
}

const maxAnchorsBytes = 16 << 20

// NewAnchors returns the set of the given anchors.
func NewAnchors(anchors ...Anchor) (*Anchors, error) {
	set := &Anchors{byKey: map[PublicKey]Anchor{}}
	for _, anchor := range anchors {
		if err := set.add(anchor); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (a *Anchors) add(anchor Anchor) error {
	if earlier, listed := a.byKey[anchor.Key]; listed && earlier.Role != anchor.Role {
		return fmt.Errorf("the %s key is also the %s key; each role needs a key of its own", anchor.Role, earlier.Role)
	}
	a.byKey[anchor.Key] = anchor
	return nil
}

// Trusts reports whether key may speak for role.
func (a *Anchors) Trusts(role Role, key PublicKey) bool {
	return a != nil && a.byKey[key].Role == role
}

// LoadAnchors reads an anchors file.
func LoadAnchors(file string) (*Anchors, error) {
	content, err := text.ReadFile(file, maxAnchorsBytes)
	if err != nil {
		return nil, fmt.Errorf("anchors: %w", err)
	}
	anchors, err := ParseAnchors(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return anchors, nil
}

// ParseAnchors reads lines of the form "ROLE ssh-ed25519 KEY [comment]".
// Blank lines, and lines that start with #, are skipped.
func ParseAnchors(content string) (*Anchors, error) {
	set := &Anchors{byKey: map[PublicKey]Anchor{}}
	for i, line := range strings.Split(content, "\n") {
		// Files joined with cat keep their byte-order marks.
		fields := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		anchor, err := parseAnchor(fields)
		if err == nil {
			err = set.add(anchor)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(set.byKey) == 0 {
		return nil, errors.New("it holds no keys; write it with `bailiff keys export` on the machine that runs the builds")
	}
	return set, nil
}

func parseAnchor(fields []string) (Anchor, error) {
	const form = "a line is ROLE ssh-ed25519 KEY [comment], as `bailiff keys export` prints it"
	role := Role(strings.ToUpper(fields[0]))
	if !slices.Contains(Roles(), role) {
		return Anchor{}, fmt.Errorf("%.40q is not one of the roles %s; %s", fields[0], Roles(), form)
	}
	if len(fields) < 3 || !strings.EqualFold(fields[1], ssh.KeyAlgoED25519) {
		return Anchor{}, fmt.Errorf("no ssh-ed25519 key follows the role; %s", form)
	}
	wire, decodeErr := base64.StdEncoding.DecodeString(fields[2])
	key, parseErr := ssh.ParsePublicKey(wire)
	if decodeErr != nil || parseErr != nil || key.Type() != ssh.KeyAlgoED25519 {
		return Anchor{}, fmt.Errorf("the key is cut short or damaged; %s", form)
	}
	public := PublicKey(wire[len(wire)-ed25519.PublicKeySize:])
	return Anchor{Role: role, Key: public, Comment: strings.Join(fields[3:], " ")}, nil
}

package receipt

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/note"

	"github.com/bailiff/bailiff/receipt/text"
)

const (
	maxAnchorsBytes = 16 << 20
	anchorForm      = "a line is ROLE [OPTION...] ssh-ed25519 KEY [comment], as `bailiff keys export` prints it"

	optionOperator    = "operator"
	optionRevoked     = "revoked"
	optionValidAfter  = "valid-after"
	optionValidBefore = "valid-before"

	// The first byte of the key in a verifier key (c2sp.org/signed-note).
	noteEd25519     = 1
	noteCosignature = 4
)

// String returns the anchor as a line of an anchors file.
func (a Anchor) String() string {
	fields := []string{string(a.Role)}
	if a.Operator {
		fields = append(fields, optionOperator)
	}
	if a.Revoked {
		fields = append(fields, optionRevoked)
	}
	if !a.ValidAfter.IsZero() {
		fields = append(fields, optionValidAfter+"="+stamp(a.ValidAfter))
	}
	if !a.ValidBefore.IsZero() {
		fields = append(fields, optionValidBefore+"="+stamp(a.ValidBefore))
	}
	key := a.Key.String()
	if a.Role == RoleWitness {
		key = a.Key.VerifierKey(a.Name)
	}
	return strings.TrimSpace(strings.Join(append(fields, key, text.Line(a.Comment)), " "))
}

// VerifierKey returns the key under a name, as logs and witnesses exchange it (c2sp.org/signed-note).
func (k PublicKey) VerifierKey(name string) string {
	encoded, err := note.NewEd25519VerifierKey(name, k[:])
	if err != nil {
		panic(err) // only the length can be wrong
	}
	return encoded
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

// ParseAnchors reads lines of the form "ROLE [OPTION...] ssh-ed25519 KEY [comment]",
// or for a witness "WITNESS [OPTION...] NAME+ID+KEY [comment]". Blank lines,
// and lines that start with #, are skipped.
func ParseAnchors(content string) (*Anchors, error) {
	set := &Anchors{index: map[PublicKey]int{}}
	number := 0
	for line := range strings.Lines(content) {
		number++
		// Files joined with cat keep their byte-order marks.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		// Read as one line, a file with bare CRs would hide its later lines in a comment.
		if strings.Contains(line, "\r") {
			return nil, fmt.Errorf("line %d holds a carriage return; save the file with LF or CRLF line ends", number)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		anchor, err := parseAnchor(strings.Fields(line))
		if err == nil {
			err = set.add(anchor)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(set.list) == 0 {
		return nil, errors.New("it holds no keys; write it with `bailiff keys export` on the machine that runs the builds")
	}
	return set, nil
}

func parseAnchor(fields []string) (anchor Anchor, err error) {
	roles := append(OwnRoles(), RoleWitness)
	if anchor.Role = Role(strings.ToUpper(fields[0])); !slices.Contains(roles, anchor.Role) {
		return Anchor{}, fmt.Errorf("%.40q is not one of the roles %s; %s", fields[0], roles, anchorForm)
	}
	rest := fields[1:]
	for ; len(rest) > 0 && isOption(rest[0]); rest = rest[1:] {
		if err := anchor.setOption(rest[0]); err != nil {
			return Anchor{}, err
		}
	}
	if !anchor.ValidBefore.IsZero() && !anchor.ValidAfter.Before(anchor.ValidBefore) {
		return Anchor{}, fmt.Errorf("%s must be earlier than %s", optionValidAfter, optionValidBefore)
	}
	if anchor.Role == RoleWitness {
		rest, err = anchor.setWitnessKey(rest)
	} else {
		rest, err = anchor.setKey(rest)
	}
	if err != nil {
		return Anchor{}, err
	}
	anchor.Comment = strings.Join(rest, " ")
	return anchor, checkComment(rest)
}

// checkComment refuses a restriction that would otherwise pass for a remark, and be ignored.
func checkComment(words []string) error {
	for i, word := range words {
		switch {
		case strings.EqualFold(word, ssh.KeyAlgoED25519):
			return errors.New("it holds a second key; end each file with a line break before joining them")
		case isOption(word) && !strings.EqualFold(word, optionOperator) && (i == 0 || i == len(words)-1 || strings.Contains(word, "=")):
			return fmt.Errorf("%.60q stands in the comment, where it has no effect; put it between the role and the key", word)
		}
	}
	return nil
}

func isOption(field string) bool {
	name, _, _ := strings.Cut(strings.ToLower(field), "=")
	return name == optionOperator || name == optionRevoked || name == optionValidAfter || name == optionValidBefore
}

func (a *Anchor) setOption(field string) (err error) {
	name, value, hasValue := strings.Cut(field, "=")
	switch name = strings.ToLower(name); {
	case name == optionValidAfter && a.ValidAfter.IsZero():
		a.ValidAfter, err = parseBound(name, value)
	case name == optionValidBefore && a.ValidBefore.IsZero():
		a.ValidBefore, err = parseBound(name, value)
	case name == optionValidAfter || name == optionValidBefore:
		err = fmt.Errorf("%s is given twice", name)
	case hasValue:
		err = fmt.Errorf("%s takes no value", name)
	case name == optionRevoked:
		a.Revoked = true
	case a.Role.IsSensor():
		a.Operator = true
	default:
		err = fmt.Errorf("only a sensor's key can be marked %s", optionOperator)
	}
	return err
}

func parseBound(option, value string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		bound, err := time.Parse(layout, strings.ToUpper(strings.Trim(value, `"`)))
		if year := bound.UTC().Year(); err == nil && year >= 1970 && year <= 9999 {
			return bound.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; write %s=2030-01-31 or %[2]s=2030-01-31T12:00:00Z", value, option)
}

func (a *Anchor) setKey(fields []string) (rest []string, err error) {
	if len(fields) < 2 {
		return nil, fmt.Errorf("no ssh-ed25519 key follows the role; %s", anchorForm)
	}
	if !strings.EqualFold(fields[0], ssh.KeyAlgoED25519) {
		return nil, fmt.Errorf("%.40q is neither ssh-ed25519 nor one of the options %s, %s, %s=TIME and %s=TIME; %s",
			fields[0], optionOperator, optionRevoked, optionValidAfter, optionValidBefore, anchorForm)
	}
	wire, decodeErr := base64.StdEncoding.DecodeString(fields[1])
	key, parseErr := ssh.ParsePublicKey(wire)
	if decodeErr != nil || parseErr != nil || key.Type() != ssh.KeyAlgoED25519 {
		return nil, fmt.Errorf("the key is cut short or damaged; %s", anchorForm)
	}
	a.Key = PublicKey(wire[len(wire)-ed25519.PublicKeySize:])
	return fields[2:], nil
}

func (a *Anchor) setWitnessKey(fields []string) (rest []string, err error) {
	if len(fields) > 0 {
		name, identified, _ := strings.Cut(fields[0], "+")
		_, encoded, _ := strings.Cut(identified, "+")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && name != "" && text.Line(name) == name && len(key) == 1+ed25519.PublicKeySize && (key[0] == noteEd25519 || key[0] == noteCosignature) {
			a.Name, a.Key = name, PublicKey(key[1:])
			return fields[1:], nil
		}
	}
	return nil, errors.New("a witness's line is WITNESS [OPTION...] NAME+ID+KEY [comment], with the Ed25519 verifier key that the witness publishes")
}

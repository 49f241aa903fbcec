package receipt

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Anchor is a reader's decision to trust one key in one role.
type Anchor struct {
	Role Role
	Key  PublicKey
	// Name is what a witness calls itself in its cosignatures. Other roles have none.
	Name string
	// Operator marks a sensor that runs under an account the enforcer does not control.
	Operator bool
	// Revoked voids all that the key ever signed, since a thief can sign any date.
	Revoked bool
	// The key speaks from ValidAfter up to ValidBefore. A zero time sets no bound.
	ValidAfter, ValidBefore time.Time
	Comment                 string
}

// Why Check refused a key.
var (
	ErrUnknownKey   = errors.New("not among the anchors")
	ErrRevoked      = errors.New("revoked")
	ErrNotValidThen = errors.New("not valid")
)

// Anchors is the set of keys that a reader trusts. A nil *Anchors is a reader who named none.
type Anchors struct {
	list  []Anchor
	index map[PublicKey]int
}

// NewAnchors returns the set of the given anchors.
func NewAnchors(anchors ...Anchor) (*Anchors, error) {
	set := &Anchors{index: map[PublicKey]int{}}
	for _, anchor := range anchors {
		if err := set.add(anchor); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// add keeps the strictest reading of a repeated key, so that a stale export
// joined to a newer one cannot undo a revocation.
func (a *Anchors) add(anchor Anchor) error {
	i, listed := a.index[anchor.Key]
	if !listed {
		a.index[anchor.Key] = len(a.list)
		a.list = append(a.list, anchor)
		return nil
	}
	kept := &a.list[i]
	if kept.Role != anchor.Role {
		return fmt.Errorf("the %s key is also the %s key; each role needs a key of its own", anchor.Role, kept.Role)
	}
	kept.Operator = kept.Operator && anchor.Operator
	kept.Revoked = kept.Revoked || anchor.Revoked
	if anchor.ValidAfter.After(kept.ValidAfter) {
		kept.ValidAfter = anchor.ValidAfter
	}
	if kept.ValidBefore.IsZero() || (!anchor.ValidBefore.IsZero() && anchor.ValidBefore.Before(kept.ValidBefore)) {
		kept.ValidBefore = anchor.ValidBefore
	}
	return nil
}

// Check returns the anchor by which key speaks for role at the given time.
// Its error wraps ErrUnknownKey, ErrRevoked or ErrNotValidThen.
func (a *Anchors) Check(role Role, key PublicKey, at Time) (Anchor, error) {
	anchor, listed := a.Find(key)
	var cause error
	switch when := at.UTC(); {
	case !listed:
		cause = ErrUnknownKey
	case anchor.Role != role:
		cause = fmt.Errorf("%w in that role, only as %s", ErrUnknownKey, anchor.Role)
	case anchor.Revoked:
		cause = ErrRevoked
	case when.Before(anchor.ValidAfter):
		cause = fmt.Errorf("%w at %s, only from %s", ErrNotValidThen, when.Format(time.RFC3339), stamp(anchor.ValidAfter))
	case !anchor.ValidBefore.IsZero() && !when.Before(anchor.ValidBefore):
		cause = fmt.Errorf("%w at %s, only before %s", ErrNotValidThen, when.Format(time.RFC3339), stamp(anchor.ValidBefore))
	default:
		return anchor, nil
	}
	return Anchor{}, fmt.Errorf("the %s key %s is %w", role, key.Fingerprint(), cause)
}

// Find returns what the anchors say of key. Only Check decides whether to trust it.
func (a *Anchors) Find(key PublicKey) (Anchor, bool) {
	if a == nil {
		return Anchor{}, false
	}
	i, listed := a.index[key]
	if !listed {
		return Anchor{}, false
	}
	return a.list[i], true
}

// InRole returns the anchors of one role in the order given, revoked and expired ones too.
func (a *Anchors) InRole(role Role) []Anchor {
	if a == nil {
		return nil
	}
	var found []Anchor
	for _, anchor := range a.list {
		if anchor.Role == role {
			found = append(found, anchor)
		}
	}
	return found
}

// All returns every anchor, in the order given.
func (a *Anchors) All() []Anchor {
	if a == nil {
		return nil
	}
	return slices.Clone(a.list)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

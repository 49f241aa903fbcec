package receipt

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Keyring is a folder that holds each role's private key, and in "retired" an
// anchor for each earlier key, so that what those signed stays verifiable.
type Keyring string

// retirementGrace covers a run that loaded its key just before the key was replaced.
const retirementGrace = time.Minute

// Key returns the current key of role, and makes it if there is none.
func (k Keyring) Key(role Role) (PrivateKey, error) {
	return LoadOrCreateKey(KeyFile(string(k), role))
}

// Anchors returns the current key of each role, making those that are missing, and then their retired keys.
func (k Keyring) Anchors(roles []Role) ([]Anchor, error) {
	var anchors []Anchor
	for _, role := range roles {
		key, err := k.Key(role)
		if err != nil {
			return nil, err
		}
		anchors = append(anchors, Anchor{Role: role, Key: key.Public()})
	}
	retired, err := k.retired()
	if err != nil {
		return nil, err
	}
	for _, old := range retired {
		// Replace records a key before it takes over, and before it steps down.
		current := slices.ContainsFunc(anchors, func(a Anchor) bool { return a.Key == old.Key })
		if slices.Contains(roles, old.Role) && (!current || old.Revoked) {
			anchors = append(anchors, old)
		}
	}
	set, err := NewAnchors(anchors...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k, err)
	}
	return set.All(), nil
}

// Replace makes key the current key of role. The one before it is kept as an
// anchor that ends now or, with revoke, as a revoked one.
func (k Keyring) Replace(role Role, key PrivateKey, revoke bool) error {
	old, err := k.current(role)
	if err != nil || (old != nil && old.Public() == key.Public() && !revoke) {
		return err
	}
	if err := k.checkUnused(key.Public()); err != nil {
		return err
	}
	ends := time.Now().UTC().Add(retirementGrace).Truncate(time.Second)
	if old != nil {
		if err := k.retire(Anchor{Role: role, Key: old.Public(), ValidBefore: ends, Revoked: revoke}); err != nil {
			return err
		}
	}
	// A Replace running beside this one may overwrite the new key without having seen it.
	if err := k.retire(Anchor{Role: role, Key: key.Public(), ValidBefore: ends}); err != nil {
		return err
	}
	return publish(KeyFile(string(k), role), key.openSSH(), os.Rename)
}

// Revoke voids one of the keyring's anchors. A current key is replaced by a new one.
func (k Keyring) Revoke(anchor Anchor) error {
	held, err := k.current(anchor.Role)
	if err != nil {
		return err
	}
	if held != nil && held.Public() == anchor.Key {
		return k.Replace(anchor.Role, NewKey(), true)
	}
	anchor.Revoked = true
	return k.retire(anchor)
}

// current returns nil if role has no key yet. A key that was left open to others can still be replaced.
func (k Keyring) current(role Role) (PrivateKey, error) {
	key, err := ReadKey(KeyFile(string(k), role))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return key, err
}

func (k Keyring) checkUnused(key PublicKey) error {
	for _, role := range OwnRoles() {
		if held, _ := k.current(role); held != nil && held.Public() == key {
			return fmt.Errorf("that is already the %s key; each role needs a key of its own", role)
		}
	}
	retired, err := k.retired()
	if slices.ContainsFunc(retired, func(a Anchor) bool { return a.Key == key }) {
		return errors.New("that key was retired, and readers' anchors may say so; supply a new one")
	}
	return err
}

func (k Keyring) retiredFolder() string { return filepath.Join(string(k), "retired") }

// retire gives a revocation a file of its own, so that no later record can overwrite it.
func (k Keyring) retire(anchor Anchor) error {
	name := hex.EncodeToString(anchor.Key[:])
	if anchor.Revoked {
		name += ".revoked"
	}
	return publish(filepath.Join(k.retiredFolder(), name), []byte(anchor.String()+"\n"), os.Rename)
}

func (k Keyring) retired() ([]Anchor, error) {
	entries, err := os.ReadDir(k.retiredFolder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var anchors []Anchor
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		set, err := LoadAnchors(filepath.Join(k.retiredFolder(), entry.Name()))
		if err != nil {
			return nil, err
		}
		anchors = append(anchors, set.list...)
	}
	slices.SortStableFunc(anchors, func(a, b Anchor) int { return b.ValidBefore.Compare(a.ValidBefore) })
	return anchors, nil
}

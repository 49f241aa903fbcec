package receipt

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/bailiff/bailiff/receipt/text"
)

// Role is what a key speaks for. A sensor's role is the name of its method.
type Role string

// The roles.
const (
	RoleEnforcer Role = "ENFORCER"
	RoleTreeDiff Role = "TREE_DIFF"
	RoleInotify  Role = "INOTIFY"
	RoleExec     Role = "EXEC"
	RoleNetwork  Role = "NETWORK"
)

// SensorRoles lists the methods of observation.
func SensorRoles() []Role { return []Role{RoleTreeDiff, RoleInotify, RoleExec, RoleNetwork} }

// Roles lists the enforcer's role and the sensors'.
func Roles() []Role { return append([]Role{RoleEnforcer}, SensorRoles()...) }

// IsSensor reports whether r is a method of observation.
func (r Role) IsSensor() bool { return slices.Contains(SensorRoles(), r) }

// PublicKey is an Ed25519 public key.
type PublicKey [ed25519.PublicKeySize]byte

func (k PublicKey) ssh() ssh.PublicKey {
	key, err := ssh.NewPublicKey(ed25519.PublicKey(k[:]))
	if err != nil {
		panic(err) // only the length can be wrong
	}
	return key
}

// String returns the key as OpenSSH writes it: "ssh-ed25519 AAAA…".
func (k PublicKey) String() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.ssh())))
}

// Fingerprint returns what `ssh-keygen -l` prints for the key.
func (k PublicKey) Fingerprint() string { return ssh.FingerprintSHA256(k.ssh()) }

// PrivateKey is an Ed25519 private key.
type PrivateKey ed25519.PrivateKey

// Public returns the key's public half.
func (k PrivateKey) Public() PublicKey { return PublicKey(k[ed25519.SeedSize:]) }

// NewKey returns a fresh random key.
func NewKey() PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		panic(err) // the system's random source does not fail
	}
	return PrivateKey(key)
}

// KeyFile returns where a folder of keys keeps the one for role.
func KeyFile(folder string, role Role) string {
	return filepath.Join(folder, strings.ToLower(string(role)))
}

const maxKeyFileBytes = 64 << 10

// LoadKey reads an unencrypted OpenSSH Ed25519 private key that only its owner can read.
func LoadKey(file string) (PrivateKey, error) {
	content, err := text.ReadFile(file, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("key %s is open to other users; run chmod 600 on it", file)
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(content))
	key, isEd25519 := parsed.(*ed25519.PrivateKey)
	if err == nil && !isEd25519 {
		err = errors.New("not an Ed25519 key")
	}
	if err != nil {
		return nil, fmt.Errorf("key %s: %w; make one with ssh-keygen -t ed25519 -N '' -f FILE", file, err)
	}
	return PrivateKey(*key), nil
}

// LoadOrCreateKey is LoadKey, but makes the key if there is none. Callers
// that race all end up with the winner's key.
func LoadOrCreateKey(file string) (PrivateKey, error) {
	key, err := LoadKey(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := createKey(file); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create key %s: %w", file, err)
	}
	return LoadKey(file)
}

func createKey(file string) error {
	block, err := ssh.MarshalPrivateKey(ed25519.PrivateKey(NewKey()), "bailiff")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(pem.Encode(draft, block), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// A link publishes the whole file at once and, unlike a rename, never replaces one.
	return os.Link(draft.Name(), file)
}

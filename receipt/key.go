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

	quick "github.com/cloudflare/circl/sign/ed25519"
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
	// RoleLog signs a transparency log's checkpoints, and RoleWitness cosigns them.
	RoleLog     Role = "LOG"
	RoleWitness Role = "WITNESS"
)

// SensorRoles lists the methods of observation.
func SensorRoles() []Role { return []Role{RoleTreeDiff, RoleInotify, RoleExec, RoleNetwork} }

// Roles lists the enforcer's role and the sensors'.
func Roles() []Role { return append([]Role{RoleEnforcer}, SensorRoles()...) }

// OwnRoles lists the roles whose keys bailiff makes: all but the witness's.
func OwnRoles() []Role { return append(Roles(), RoleLog) }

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

// LoadKey is ReadKey for a file that only its owner can read.
func LoadKey(file string) (PrivateKey, error) {
	key, err := ReadKey(file)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("key %s is open to other users; run chmod 600 on it", file)
	}
	return key, nil
}

// ReadKey reads an unencrypted Ed25519 private key, in OpenSSH or PKCS#8 PEM form.
func ReadKey(file string) (PrivateKey, error) {
	content, err := text.ReadFile(file, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	key, err := parseKey(content)
	if err != nil {
		return nil, fmt.Errorf("key %s: %w; make one with `ssh-keygen -t ed25519 -N '' -f FILE` or `openssl genpkey -algorithm ed25519`", file, err)
	}
	return key, nil
}

func parseKey(content string) (PrivateKey, error) {
	parsed, err := ssh.ParseRawPrivateKey([]byte(content))
	switch key := parsed.(type) {
	case *ed25519.PrivateKey:
		// OpenSSH stores the public half too, and a damaged one would make every signature wrong.
		return PrivateKey(quick.NewKeyFromSeed(key.Seed())), nil
	case ed25519.PrivateKey:
		return PrivateKey(key), nil
	}
	_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case locked || strings.Contains(content, "ENCRYPTED PRIVATE KEY"):
		return nil, errors.New("it has a passphrase, which an unattended run cannot type")
	case err == nil:
		return nil, errors.New("it is not an Ed25519 key")
	}
	return nil, errors.New("it is not a private key in OpenSSH or PKCS#8 PEM form")
}

// LoadOrCreateKey is LoadKey, but makes the key if there is none. Callers
// that race all end up with the winner's key.
func LoadOrCreateKey(file string) (PrivateKey, error) {
	key, err := LoadKey(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	// A link publishes the whole file at once and, unlike a rename, never replaces one.
	if err := publish(file, NewKey().openSSH(), os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create key %s: %w", file, err)
	}
	return LoadKey(file)
}

func (k PrivateKey) openSSH() []byte {
	block, err := ssh.MarshalPrivateKey(ed25519.PrivateKey(k), "bailiff")
	if err != nil {
		panic(err) // only the type of key can be wrong
	}
	return pem.EncodeToMemory(block)
}

// publish makes content durable in a private draft, which install then names file.
func publish(file string, content []byte, install func(draft, file string) error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := install(draft.Name(), file); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

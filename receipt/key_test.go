package receipt_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/bailiff/bailiff/receipt"
)

func TestLoadKey(t *testing.T) {
	key := ed25519.PrivateKey(receipt.NewKey())
	openSSH, err1 := ssh.MarshalPrivateKey(key, "")
	locked, err2 := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("word"))
	pkcs8, err3 := x509.MarshalPKCS8PrivateKey(key)
	p256, err4 := ecdsa.GenerateKey(elliptic.P256(), nil)
	foreign, err5 := x509.MarshalPKCS8PrivateKey(p256)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		t.Fatal(err)
	}
	armour := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	for _, c := range []struct {
		name, content string
		mode          os.FileMode
		want          string
	}{
		{"OpenSSH", armour(openSSH.Type, openSSH.Bytes), 0o600, ""},
		{"PKCS#8", armour("PRIVATE KEY", pkcs8), 0o400, ""},
		{"BOM and CRLF", "\ufeff" + strings.ReplaceAll(armour("PRIVATE KEY", pkcs8), "\n", "\r\n"), 0o600, ""},
		{"readable", armour("PRIVATE KEY", pkcs8), 0o640, "chmod 600"},
		{"locked OpenSSH", armour(locked.Type, locked.Bytes), 0o600, "passphrase"},
		{"locked PKCS#8", armour("ENCRYPTED PRIVATE KEY", pkcs8), 0o600, "passphrase"},
		{"P-256", armour("PRIVATE KEY", foreign), 0o600, "not an Ed25519 key"},
		{"public half", receipt.PrivateKey(key).Public().String(), 0o600, "not a private key"},
		{"cut short", armour(openSSH.Type, openSSH.Bytes[:150]), 0o600, "not a private key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "key")
			if err := errors.Join(os.WriteFile(file, []byte(c.content), 0o600), os.Chmod(file, c.mode)); err != nil {
				t.Fatal(err)
			}
			got, err := receipt.LoadKey(file)
			if c.want == "" && (err != nil || !bytes.Equal(got, key)) {
				t.Errorf("got another key, or %v", err)
			}
			if c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func exportedAnchors(t *testing.T, ring receipt.Keyring) *receipt.Anchors {
	t.Helper()
	list, err := ring.Anchors(receipt.OwnRoles())
	if err != nil {
		t.Fatal(err)
	}
	anchors, err := receipt.NewAnchors(list...)
	if err != nil {
		t.Fatal(err)
	}
	return anchors
}

func TestReplacedKeysKeepTheirPast(t *testing.T) {
	ring := receipt.Keyring(t.TempDir())
	first, second, third := receipt.NewKey(), receipt.NewKey(), receipt.NewKey()
	before, later := receipt.Now(), receipt.Now()+receipt.Time(time.Hour)
	const role = receipt.RoleEnforcer
	if err := errors.Join(ring.Replace(role, first, false), ring.Replace(role, second, false), ring.Replace(role, third, true)); err != nil {
		t.Fatal(err)
	}
	anchors := exportedAnchors(t, ring)
	for i, c := range []struct {
		key  receipt.PrivateKey
		at   receipt.Time
		want error
	}{{first, before, nil}, {first, later, receipt.ErrNotValidThen}, {second, before, receipt.ErrRevoked}, {third, later, nil}} {
		if _, err := anchors.Check(role, c.key.Public(), c.at); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
	if ring.Replace(role, first, false) == nil || ring.Replace(receipt.RoleExec, third, false) == nil {
		t.Error("a retired key, or another role's, was taken")
	}
	if err := ring.Replace(role, third, false); err != nil {
		t.Errorf("supplying the current key again: %v", err)
	}
}

func TestRacingCallersLoseNoKey(t *testing.T) {
	ring := receipt.Keyring(t.TempDir())
	var made, supplied [4]receipt.PrivateKey
	var failures [8]error
	var callers sync.WaitGroup
	for i := range made {
		supplied[i] = receipt.NewKey()
		callers.Go(func() { made[i], failures[i] = ring.Key(receipt.RoleExec) })
		callers.Go(func() { failures[len(made)+i] = ring.Replace(receipt.RoleEnforcer, supplied[i], false) })
	}
	callers.Wait()
	if err := errors.Join(failures[:]...); err != nil {
		t.Fatal(err)
	}
	anchors := exportedAnchors(t, ring)
	for i := range made {
		_, madeErr := anchors.Check(receipt.RoleExec, made[i].Public(), receipt.Now())
		_, suppliedErr := anchors.Check(receipt.RoleEnforcer, supplied[i].Public(), receipt.Now())
		if err := errors.Join(madeErr, suppliedErr); err != nil {
			t.Error(err)
		}
	}
}

package netgrant_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/harness/rig"
)

// The island's hosts. Their addresses are on its own loopback interface.
const (
	islandHosts = "127.0.0.1 localhost\n203.0.113.7 registry.test a.cdn.test\n203.0.113.8 other.test\n10.0.0.9 inside.cdn.test\n"
	registry    = "203.0.113.7"
	other       = "203.0.113.8"
	bundle      = "/etc/ssl/certs/ca-certificates.crt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onIsland runs the test again in namespaces with no way out, its own
// /etc/hosts and its own certificate authority, and reports whether this is that run.
func onIsland(t *testing.T) bool {
	const marker = "BAILIFF_TEST_ISLAND"
	if os.Getenv(marker) != "" {
		socket, request := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)), must(unix.NewIfreq("lo"))
		defer unix.Close(socket)
		request.SetUint16(unix.IFF_UP)
		must(0, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
		cover(t, "/etc/hosts", []byte(islandHosts))
		return true
	}
	t.Parallel()
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1", "BAILIFF_TEST_BIN="+rig.Bin(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = privilege.OwnIDs()
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func cover(t *testing.T, path string, content []byte) {
	file := filepath.Join(t.TempDir(), "cover")
	must(0, os.WriteFile(file, content, 0o644))
	must(0, unix.Mount(file, path, "", unix.MS_BIND, ""))
}

// trustedCertificate makes the island's system bundle trust a certificate for registry.test and *.cdn.test.
func trustedCertificate(t *testing.T) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	authority := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "island"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "registry.test"}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
		DNSNames: []string{"registry.test", "*.cdn.test"},
	}
	sign := func(c *x509.Certificate) []byte {
		return must(x509.CreateCertificate(rand.Reader, c, authority, key.Public(), key))
	}
	cover(t, bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(authority)}))
	return tls.Certificate{Certificate: [][]byte{sign(leaf)}, PrivateKey: key}
}

func listenAt(t *testing.T, address string) net.Listener {
	file := must(netgrant.Listener{Address: address}.Open())
	defer file.Close()
	listener := must(net.FileListener(file))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serve(listener net.Listener, handler http.Handler) {
	go func() { _ = http.Serve(listener, handler) }() // it ends with the listener
}

// forbid fails the test if anything connects to address.
func forbid(t *testing.T, address string) {
	listener := listenAt(t, address)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			t.Errorf("%s was reached", address)
			conn.Close()
		}
	}()
}

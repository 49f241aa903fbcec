package bench

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Must stops the benchmark on an error.
func Must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// FreshState points bailiff at an empty state folder, and returns it.
func FreshState(b *testing.B) string {
	state := b.TempDir()
	b.Setenv("BAILIFF_STATE_DIR", state)
	return state
}

// GoTrees returns a folder that holds this many copies of Go's src tree, named 1, 2 and so on.
func GoTrees(b *testing.B, copies int) string {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	Must(b, err)
	root := b.TempDir()
	for i := range copies {
		Command(b, root, "cp", "-rL", "--no-preserve=mode", strings.TrimSpace(string(goroot))+"/src", strconv.Itoa(i+1)).Run()
	}
	Settle()
	return root
}

// Settle lets files that were just written become ordinary ones: on the disk, and old enough for the stat cache.
func Settle() {
	syscall.Sync()
	time.Sleep(3 * time.Second)
}

// InToto returns the start of a command line that records the working folder
// with in-toto-golang, before and after the command that is appended to it.
func InToto(b *testing.B) []string {
	_, key, err := ed25519.GenerateKey(nil)
	Must(b, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	Must(b, err)
	folder := b.TempDir()
	file := filepath.Join(folder, "key.pem")
	Must(b, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600))
	return []string{"in-toto-golang", "run", "-n", "step", "-k", file, "-d", folder, "-m", ".", "-p", ".", "--"}
}

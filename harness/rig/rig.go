// Package rig lets tests drive bailiff's real programs.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bailiff/bailiff/receipt"
)

// The folder outlives a test, so that test packages link the programs once
// between them, and lies where an ordinary user can reach it.
var built = sync.OnceValues(func() (string, error) {
	// A virtual machine that runs the tests has the programs, and no compiler.
	if folder := os.Getenv("BAILIFF_TEST_BIN"); folder != "" {
		return folder, nil
	}
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := strings.TrimSpace(string(module))
	folder := filepath.Join(os.TempDir(), fmt.Sprintf("bailiff-test-%d-%.12s", os.Geteuid(), receipt.Sum([]byte(root))))
	// Only the folder's owner can change its mode.
	_ = os.Mkdir(folder, 0o755)
	if err := os.Chmod(folder, 0o755); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(folder, ".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", folder+"/", "./cmd/...")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, out)
	}
	return folder, nil
})

// Bin returns a folder that holds every program, freshly built.
func Bin(t testing.TB) string {
	t.Helper()
	folder, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// Scripts runs the testscript files in folder. Each starts in the empty or
// unpacked folder $WORK, with the programs on PATH, and with $HOME and
// $BAILIFF_STATE_DIR in the separate folder $OUTSIDE. Beside the usual commands,
// `status N PROGRAM ARG...` is exec for a program that must exit with status N.
func Scripts(t *testing.T, folder string) {
	bin := Bin(t)
	testscript.Run(t, testscript.Params{
		Dir: folder,
		Setup: func(env *testscript.Env) error {
			outside := t.TempDir()
			env.Vars = append(env.Vars, environment(bin, outside)...)
			env.Setenv("OUTSIDE", outside)
			return prepareOutside(outside)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

func status(script *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := script.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		script.Fatalf("got status %s, want %s", got, args[0])
	}
}

func environment(bin, outside string) []string {
	return []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + filepath.Join(outside, "home"),
		"BAILIFF_STATE_DIR=" + filepath.Join(outside, "state"), "TMPDIR=/tmp", "NO_COLOR=1", "LC_ALL=C.UTF-8",
	}
}

func prepareOutside(outside string) error {
	home := filepath.Join(outside, "home")
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.invalid\n"), 0o644)
}

// Package testbed gives the file sensors' tests a root to watch, under a real overlay or in place.
package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const inside = "BAILIFF_TESTBED"

// Main runs a package's tests in a user and a mount namespace of their own.
func Main(m *testing.M) {
	if os.Getenv(inside) != "" {
		os.Exit(m.Run())
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), inside+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if err := again.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Bed is one root and the request that asks a sensor to watch it.
type Bed struct {
	t *testing.T
	// Tree is the real root and View the command's. Base is a folder around them.
	Base, Tree, View string
	Request          protocol.Arm
}

// Modes runs test staged and in place, on a root that the shell script setup fills.
func Modes(t *testing.T, setup string, test func(*testing.T, *Bed)) {
	for _, mode := range []receipt.Mode{receipt.Staged, receipt.InPlace} {
		t.Run(string(mode), func(t *testing.T) { test(t, New(t, mode, setup)) })
	}
}

// New returns a root that the shell script setup has filled.
func New(t *testing.T, mode receipt.Mode, setup string) *Bed {
	b := &Bed{t: t, Base: t.TempDir()}
	t.Cleanup(func() { b.Request.Files.Close() })
	b.Request = protocol.Arm{Action: receipt.Action{Mode: mode}, Files: protocol.Files{}}
	b.Tree, b.View = b.layer("root", setup, protocol.Tree, protocol.View, protocol.Upper)
	b.Request.Action.Root = b.Tree
	return b
}

// AddGitFolder adds a git folder outside the root, and returns the command's view of it.
func (b *Bed) AddGitFolder(setup string) (view string) {
	b.Request.Action.GitFolder, view = b.layer("git", setup, protocol.GitTree, protocol.GitView, protocol.GitUpper)
	return view
}

func (b *Bed) layer(name, setup string, treeHandle, viewHandle, upperHandle protocol.Handle) (tree, view string) {
	open := func(handle protocol.Handle, path string) string {
		b.Must(os.MkdirAll(path, 0o755))
		file, err := os.Open(path)
		b.Must(err)
		b.Request.Files[handle] = file
		return path
	}
	tree = open(treeHandle, filepath.Join(b.Base, name))
	b.Shell(tree, setup)
	if b.Request.Action.Mode == receipt.InPlace {
		return tree, open(viewHandle, tree)
	}
	upper, work, view := open(upperHandle, tree+"-upper"), tree+"-work", tree+"-view"
	b.Must(os.Mkdir(work, 0o755))
	b.Must(os.Mkdir(view, 0o755))
	b.Mount("overlay", view, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", tree, upper, work))
	return tree, open(viewHandle, view)
}

// Mount mounts a file system until the test ends.
func (b *Bed) Mount(kind, path, options string) {
	b.Must(unix.Mount(kind, path, kind, 0, options))
	b.t.Cleanup(func() { b.Must(unix.Unmount(path, unix.MNT_DETACH)) })
}

// Must fails the test on an error.
func (b *Bed) Must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Shell runs a script in folder.
func (b *Bed) Shell(folder, script string) {
	b.t.Helper()
	shell := exec.Command("sh", "-ec", `cd "$0"; `+script, folder)
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.Base,
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.invalid",
	}
	if out, err := shell.CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// Observe has sensor watch a shell script in the view.
func (b *Bed) Observe(sensor protocol.Sensor, script string, classify ...receipt.Path) receipt.Statement {
	b.t.Helper()
	return b.During(sensor, func() { b.Shell(b.View, script) }, classify...)
}

// During has sensor watch act, and returns its statement as a verifier would open it.
func (b *Bed) During(sensor protocol.Sensor, act func(), classify ...receipt.Path) receipt.Statement {
	b.t.Helper()
	var meter protocol.Meter
	b.Must(sensor.Arm(&b.Request, &meter))
	act()
	statement, err := sensor.Finish(&protocol.Finish{Classify: classify}, &meter)
	b.Must(err)
	statement.Method = sensor.Role()
	key, err := receipt.Keyring(b.Base + "/keys").Key(sensor.Role())
	b.Must(err)
	sealed, err := receipt.Seal(key, statement)
	b.Must(err)
	statement, _, err = receipt.Open[receipt.Statement](sealed)
	b.Must(err)
	return statement
}

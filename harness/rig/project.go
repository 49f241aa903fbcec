package rig

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Project is a scratch root with a state folder and a home of its own.
type Project struct {
	t testing.TB
	// Base holds Root, State and Home.
	Base, Root, State, Home string
	Env                     []string
	bin                     string
	user                    *syscall.Credential
}

// NewProject returns a project that holds files, each path mapped to its content.
func NewProject(t testing.TB, files map[string]string) *Project {
	t.Helper()
	base, err := os.MkdirTemp("", "bailiff-project-")
	p := &Project{t: t, Base: base, Root: base + "/root", State: base + "/state", Home: base + "/home", bin: Bin(t)}
	p.Must(err)
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+rwx "$0"; rm -rf "$0"`, base).Run() })
	p.Env = environment(p.bin, base)
	p.Must(prepareOutside(base))
	p.Must(os.Mkdir(p.Root, 0o755))
	p.Write(files)
	return p
}

// Must fails the test on an error.
func (p *Project) Must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Unprivileged makes later commands run as an ordinary user who owns the project's present files.
func (p *Project) Unprivileged() *Project {
	const nobody = 65534
	if os.Geteuid() == 0 {
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		p.Must(filepath.WalkDir(p.Base, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
	}
	return p
}

// Write puts files in the root.
func (p *Project) Write(files map[string]string) {
	p.t.Helper()
	for name, content := range files {
		path := filepath.Join(p.Root, name)
		p.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		p.Must(os.WriteFile(path, []byte(content), 0o644))
	}
}

// Read returns a file in the root, or "" if there is none.
func (p *Project) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.Root, name))
	return string(content)
}

// Commit makes the root a git repository in which all present files are tracked.
func (p *Project) Commit() {
	p.t.Helper()
	if done := p.Exec("sh", "-c", "git init -q && git add -A && git commit -qm files --allow-empty"); done.Status != 0 {
		p.t.Fatal(done.Stderr)
	}
}

// Command returns a program, bailiff's or the host's, ready to start in the root.
func (p *Project) Command(program string, args ...string) *exec.Cmd {
	if strings.HasPrefix(program, "bailiff") {
		program = filepath.Join(p.bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Root, p.Env, &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

// Done is a program that has exited.
type Done struct {
	Status         int
	Stdout, Stderr string
	// Report is set by Run, unless the run was refused.
	Report *verifier.Report
}

// Exec runs Command to its end.
func (p *Project) Exec(program string, args ...string) Done {
	p.t.Helper()
	var stdout, stderr strings.Builder
	cmd := p.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return Done{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Run runs a shell script under `bailiff run` with flags, and grades its receipt, which it leaves in Base as "receipt".
func (p *Project) Run(script string, flags ...string) Done {
	p.t.Helper()
	file := filepath.Join(p.Base, "receipt")
	_ = os.Remove(file) // there is none before the first run
	done := p.Exec("bailiff", append(append([]string{"run", "--receipt", file}, flags...), "--", "sh", "-c", script)...)
	if sealed, err := receipt.ReadFile(file); err == nil {
		done.Report = verifier.Verify(sealed, verifier.Options{Anchors: p.Anchors()})
	}
	return done
}

// Anchors returns the project's public keys.
func (p *Project) Anchors() *receipt.Anchors {
	p.t.Helper()
	anchors, err := receipt.ParseAnchors(p.Exec("bailiff", "keys", "export").Stdout)
	p.Must(err)
	return anchors
}

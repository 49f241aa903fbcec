// Package project finds the project that a command runs in, loads its policy
// if that may count, and resolves a user's request into the terms of a run.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

// Options says which project is meant.
type Options struct {
	// Root, Policy and NoPolicy are the flags of those names.
	Root     string
	Policy   string
	NoPolicy bool
	// Dir is the caller's folder, if not the process's own.
	Dir string
	// State is the state folder, where trust is recorded.
	State string
}

// Project is a root and the policy that holds there.
type Project struct {
	// Root is absolute and free of symlinks.
	Root string
	// Dir is the caller's folder, or the root if the caller is outside it.
	Dir receipt.Path
	// GitFolder is the git folder of a linked worktree or a submodule, when that lies outside the root.
	GitFolder string
	// GitNote, if set, says why an outside git folder is not in the sandbox, and what would lend it.
	GitNote string
	// Policy is never nil; its File is empty if there is none.
	Policy *policy.Policy

	workingDir, home, state string
}

// Open finds the project and refuses a bailiff.toml that widens the default and is not trusted.
func Open(options Options) (*Project, error) {
	p, err := OpenUntrusted(options)
	if err != nil || options.Policy != "" {
		return p, err
	}
	if widenings := p.Policy.Widenings(); len(widenings) > 0 && !p.Trusted() {
		return nil, &UntrustedError{File: p.Policy.File, Widenings: widenings}
	}
	return p, nil
}

// OpenUntrusted is Open for commands that show or trust a policy, and run nothing under it.
func OpenUntrusted(options Options) (*Project, error) {
	if options.Policy != "" && options.NoPolicy {
		return nil, errors.New("--policy and --no-policy contradict each other; give one")
	}
	p, err := Locate(options)
	if err != nil || options.NoPolicy {
		return p, err
	}
	if options.Policy != "" {
		p.Policy, err = policy.Load(absolute(p.workingDir, options.Policy))
	} else if err = p.loadOwnPolicy(); err != nil {
		err = fmt.Errorf("%w\ncorrect the file, or ignore it with --no-policy", err)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Locate finds the project and reads no policy.
func Locate(options Options) (*Project, error) {
	workingDir, err := realFolder(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the current folder: %w", err)
	}
	p := &Project{Dir: receipt.RootPath, Policy: new(policy.Policy), workingDir: workingDir, state: options.State}
	p.home, _ = os.UserHomeDir()
	if options.Root == "" {
		p.Root = findRoot(workingDir, p.home)
	} else if p.Root, err = realFolder(absolute(workingDir, options.Root)); err != nil {
		return nil, fmt.Errorf("--root: %w", err)
	}
	if dir, err := filepath.Rel(p.Root, workingDir); err == nil && receipt.Within(workingDir, p.Root) {
		p.Dir = receipt.Path(dir)
	}
	p.GitFolder, p.GitNote = outsideGitFolder(p.Root)
	return p, nil
}

func (p *Project) loadOwnPolicy() (err error) {
	file := filepath.Join(p.Root, policy.FileName)
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Opening a FIFO would never return.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a readable regular file", file)
	}
	p.Policy, err = policy.Load(file)
	return err
}

// findRoot does not climb into the home folder, whose .git holds dotfiles, or
// into a folder such as /tmp, where anyone can leave a marker.
func findRoot(start, home string) string {
	homeInfo, _ := os.Stat(home)
	for folder := start; folder != "/"; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err != nil || info.Mode()&fs.ModeSticky != 0 || (homeInfo != nil && os.SameFile(info, homeInfo)) {
			break
		}
		for _, marker := range []string{receipt.GitName, policy.FileName} {
			if _, err := os.Lstat(filepath.Join(folder, marker)); err == nil {
				return folder
			}
		}
	}
	return start
}

func realFolder(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if name, err = filepath.EvalSymlinks(name); err != nil {
		return "", err
	}
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", name)
	}
	return name, err
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

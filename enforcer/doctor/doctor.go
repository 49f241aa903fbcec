// Package doctor finds out whether this machine can run the sandbox, by
// running it, and what to change if it cannot.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bailiff/bailiff/enforcer/state"
)

// Status is the result of a check.
type Status string

// A Limited machine runs commands, without one feature. A check is NotTried when it needs one that Failed.
const (
	OK       Status = "ok"
	Limited  Status = "limited"
	Failed   Status = "failed"
	NotTried Status = "not tried"
)

// Check is one step that was tried.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Detail says what was shown to work, or what went wrong.
	Detail string  `json:"detail"`
	Causes []Cause `json:"causes"`
}

// Cause is something about the machine that explains a check's result.
type Cause struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

// trial is a real run, in a scratch project, with the exit status it must have.
type trial struct {
	name, shows, script string
	flags               []string
	want                int
	// otherwise is the check's status if the run goes wrong.
	otherwise Status
	explain   func(Machine) []Cause
}

func trials() []trial {
	const undeclaredEffect = 121
	return []trial{
		{"sandbox", "namespaces, mounts, seccomp and the three default sensors", "echo >new", []string{"--in-place", "--expect", "create:new"}, 0, Failed, Machine.Obstacles},
		{"staging", "a write is staged on overlayfs, and lands", "echo >staged", []string{"--expect", "create:staged"}, 0, Failed, Machine.StagingObstacles},
		{"grading", "a change to source is caught", "echo >>source", nil, undeclaredEffect, Failed, nil},
		{"--net", "the NETWORK sensor listens in the sandbox", ":", []string{"--net", "example.invalid"}, 0, Limited, nil},
		{"--memory", "a control group takes the limit", ":", []string{"--memory", "256M"}, 0, Limited, nil},
		{"--pids", "a control group takes the limit", ":", []string{"--pids", "64"}, 0, Limited, nil},
		{"--cpus", "a control group takes the limit", ":", []string{"--cpus", "1"}, 0, Limited, nil},
	}
}

// Examine yields each check as it is made. program is the path of `bailiff`. It leaves no receipt behind.
func Examine(program string) iter.Seq[Check] {
	return func(yield func(Check) bool) {
		m := Machine{Root: os.DirFS("/"), Superuser: os.Geteuid() == 0}
		if !yield(m.Kernel()) || !yield(landlock()) || !yield(m.Watches()) {
			return
		}
		w, err := newWorkshop(program)
		defer w.remove()
		folders := Check{Name: "folders", Status: OK, Detail: "the state and temporary folders can be written"}
		if err != nil {
			folders.Status, folders.Detail = Failed, err.Error()
			folders.Causes = []Cause{{"bailiff needs a folder for its keys and receipts", "set BAILIFF_STATE_DIR and TMPDIR to folders that you can write"}}
		}
		blocked := err != nil
		if !yield(folders) {
			return
		}
		for _, t := range trials() {
			check := Check{Name: t.name, Status: OK, Detail: t.shows}
			if blocked {
				check.Status, check.Detail = NotTried, ""
			} else if err := w.try(t); err != nil {
				check.Status, check.Detail, blocked = t.otherwise, err.Error(), t.otherwise == Failed
				if t.explain != nil {
					check.Causes = t.explain(m)
				}
			}
			if !yield(check) {
				return
			}
		}
	}
}

// workshop is a scratch project, and a scratch state folder on the file system of the real one.
type workshop struct{ program, root, state string }

func newWorkshop(program string) (w workshop, err error) {
	w.program = program
	real, err := state.Open()
	if err != nil {
		return w, err
	}
	if w.state, err = os.MkdirTemp(string(real), "doctor-"); err != nil {
		return w, err
	}
	if w.root, err = os.MkdirTemp("", "bailiff-doctor-"); err != nil {
		return w, err
	}
	return w, os.WriteFile(filepath.Join(w.root, "source"), nil, 0o644)
}

func (w workshop) remove() {
	for _, folder := range []string{w.root, w.state} {
		// overlayfs leaves a folder of mode 000.
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(folder)
	}
}

func (w workshop) try(t trial) error {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, w.program, slices.Concat([]string{"run", "--root", w.root}, t.flags, []string{"--", "/bin/sh", "-c", t.script})...)
	// A log or an operator that the caller has set up must not hear of these runs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BAILIFF_") })
	cmd.Dir, cmd.Env = w.root, append(cmd.Env, "BAILIFF_STATE_DIR="+w.state)
	said, err := cmd.CombinedOutput()
	switch {
	case cmd.ProcessState == nil:
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("the run had not ended after %s", patience)
	case cmd.ProcessState.ExitCode() == t.want:
		return nil
	case len(said) == 0:
		return fmt.Errorf("the run ended with %s", cmd.ProcessState)
	}
	// The run's own guess at a cause ends by pointing here.
	lines := strings.Split(strings.TrimSpace(strings.TrimPrefix(string(said), "bailiff: ")), "\n")
	if last := len(lines) - 1; last > 0 && strings.Contains(lines[last], "`bailiff doctor`") {
		lines = lines[:last]
	}
	return errors.New(strings.Join(lines, "\n"))
}

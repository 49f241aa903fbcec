package replay

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/harness/act"
	"github.com/bailiff/bailiff/harness/fault"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

// toolName is the passport that every case runs under.
const toolName = "case"

var usesAct = regexp.MustCompile(`\b` + act.Name + ` `)

func (t *take) policyFile() string  { return t.folder + "/policy.toml" }
func (t *take) receiptFile() string { return t.folder + "/receipt" }

func (t *take) writePolicy(tool string, s *Scenario) error {
	settings := *cmp.Or(s.Declare, &policy.Settings{})
	for _, field := range settings.Fields() {
		if field.List != nil {
			*field.List = slices.Clone(*field.List)
			for i, value := range *field.List {
				(*field.List)[i] = t.expand(value)
			}
		}
	}
	if usesAct.MatchString(s.Command) {
		settings.Mount, settings.Env = append(settings.Mount, t.tools(), t.Harness), append(settings.Env, "PATH="+t.path())
	}
	for _, variable := range t.variables() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(s.Command, name) {
			settings.Env = append(settings.Env, variable)
		}
	}
	type file struct {
		Tools map[string]policy.Tool `toml:"tool"`
	}
	encoded, err := toml.Marshal(file{map[string]policy.Tool{tool: {Command: []string{"sh", "-ec", s.Command}, Settings: settings}}})
	if err != nil {
		return err
	}
	return os.WriteFile(t.policyFile(), encoded, 0o644)
}

func (t *take) expand(value string) string {
	for _, variable := range t.variables() {
		name, meaning, _ := strings.Cut(variable, "=")
		value = strings.ReplaceAll(value, "${"+name+"}", meaning)
	}
	return value
}

// enforcerFor returns `bailiff run` itself, unless a sensor must be faulty or missing.
func (t *take) enforcerFor(tool string, s *Scenario) (*exec.Cmd, error) {
	inPlace := t.Mode == receipt.InPlace
	if s.Fault.NeedsEnforcer() {
		challenge, _ := hex.DecodeString(s.Nonce) // checked when it was loaded
		job, err := json.Marshal(fault.Job{
			Plan: s.Fault, Program: t.Bailiff, State: t.state, Root: t.root, Policy: t.policyFile(), Tool: tool,
			InPlace: inPlace, Challenge: challenge, Receipt: t.receiptFile(),
		})
		cmd := t.command(t.Harness, string(job))
		cmd.Args[0] = fault.EnforcerName
		return cmd, err
	}
	args := []string{
		"run", "--root", t.root, "--policy", t.policyFile(), "--tool", tool, "--receipt", t.receiptFile(),
		"--nonce=" + s.Nonce, fmt.Sprint("--in-place=", inPlace),
	}
	if s.Mounts == "" {
		return t.command(t.Bailiff, args...), nil
	}
	cmd := t.command("/bin/sh", append([]string{"-ec", s.Mounts + "\nexec \"$0\" \"$@\"", t.Bailiff}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	return cmd, nil
}

// enforce runs a scenario's command, and returns the receipt, or after a crash the intent.
func (t *take) enforce(tool string, s *Scenario) ([]byte, error) {
	cmd, err := t.enforcerFor(tool, s)
	if err = errors.Join(err, t.writePolicy(tool, s)); err != nil {
		return nil, err
	}
	if s.Redirect != "" {
		file, err := os.Create(filepath.Join(t.root, s.Redirect))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		cmd.Stdout = file
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready := t.output.await(readyLine)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the receipt says more than the status
	}()
	select {
	case <-exited:
		if s.Meanwhile != "" || s.Fault.Crash {
			return nil, errors.New("the command never did `echo ready; read line`")
		}
	case <-ready:
		if err = t.shell("meanwhile", s.Meanwhile); s.Fault.Crash {
			err = errors.Join(err, cmd.Process.Kill())
		} else {
			fmt.Fprintln(input)
		}
		if <-exited; err != nil {
			return nil, err
		}
	}
	if s.Fault.Crash {
		return t.intent()
	}
	sealed, err := receipt.ReadFile(t.receiptFile())
	if err != nil || len(sealed) == 0 || cmd.ProcessState.ExitCode() == enforcer.StatusRefused {
		return nil, fmt.Errorf("the enforcer ended with %v, and sealed no receipt", cmd.ProcessState)
	}
	return sealed, nil
}

// readyLine is what a command prints, before it reads a line, to let the harness act during the run.
const readyLine = "ready\n"

// transcript keeps the start of what is written to it.
type transcript struct {
	mutex   sync.Mutex
	kept    []byte
	awaited []byte
	heard   chan struct{}
}

func (t *transcript) Write(data []byte) (int, error) {
	const room = 64 << 10
	t.mutex.Lock()
	defer t.mutex.Unlock()
	from := max(0, len(t.kept)-len(t.awaited)+1)
	if len(t.kept) < room {
		t.kept = append(t.kept, data...)
	}
	if t.heard != nil && bytes.Contains(t.kept[from:], t.awaited) {
		close(t.heard)
		t.heard = nil
	}
	return len(data), nil
}

// await returns a channel that is closed when line is next written.
func (t *transcript) await(line string) <-chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.awaited, t.heard = []byte(line), make(chan struct{})
	return t.heard
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.kept)
}

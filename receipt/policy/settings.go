package policy

import (
	"cmp"
	"slices"
)

// Settings is what a user asks of a run, as typed. Each field is both a flag
// of `bailiff run` and a key of [project] and [tool.NAME].
type Settings struct {
	Write   []string `toml:"write"`
	Only    bool     `toml:"only"`
	Read    []string `toml:"read"`
	Expect  []string `toml:"expect"`
	Scratch []string `toml:"scratch"`
	Hide    []string `toml:"hide"`
	Mount   []string `toml:"mount"`
	Env     []string `toml:"env"`
	Secret  []string `toml:"secret"`
	Net     []string `toml:"net"`
	Exec    []string `toml:"exec"`
	Timeout Scalar   `toml:"timeout"`
	Memory  Scalar   `toml:"memory"`
	Pids    Scalar   `toml:"pids"`
	CPUs    Scalar   `toml:"cpus"`
}

// Key names one setting.
type Key string

// The keys of Settings, and project.outputs.
const (
	KeyWrite   Key = "write"
	KeyOnly    Key = "only"
	KeyRead    Key = "read"
	KeyExpect  Key = "expect"
	KeyScratch Key = "scratch"
	KeyHide    Key = "hide"
	KeyMount   Key = "mount"
	KeyEnv     Key = "env"
	KeySecret  Key = "secret"
	KeyNet     Key = "net"
	KeyExec    Key = "exec"
	KeyTimeout Key = "timeout"
	KeyMemory  Key = "memory"
	KeyPids    Key = "pids"
	KeyCPUs    Key = "cpus"
	KeyOutputs Key = "outputs"
)

// Field is one setting of a Settings. Exactly one of List, Switch and Scalar is set.
type Field struct {
	Key Key
	// Help has the value's placeholder in backquotes.
	Help   string
	List   *[]string
	Switch *bool
	Scalar *Scalar
}

// Fields returns every setting, in the order in which they are documented.
func (s *Settings) Fields() []Field {
	return []Field{
		{Key: KeyWrite, List: &s.Write, Help: "may also change `GLOB`, or a set: :new, :outputs, :source, :git, :temporary"},
		{Key: KeyOnly, Switch: &s.Only, Help: "drop the default writes (:new and :outputs)"},
		{Key: KeyRead, List: &s.Read, Help: "may read only `GLOB` and what is writable"},
		{Key: KeyExpect, List: &s.Expect, Help: "must do `KIND:TARGET[=sha256:HEX]`: read, create, modify, delete, exec or connect"},
		{Key: KeyScratch, List: &s.Scratch, Help: "may change `GLOB`, which never lands"},
		{Key: KeyHide, List: &s.Hide, Help: "make `GLOB` absent inside the sandbox"},
		{Key: KeyMount, List: &s.Mount, Help: "lend the host's `PATH[:rw|:cow]`, read-only by default"},
		{Key: KeyEnv, List: &s.Env, Help: "pass or set the variable `NAME[=VALUE]`"},
		{Key: KeySecret, List: &s.Secret, Help: "pass the variable `NAME` and keep its value out of every record"},
		{Key: KeyNet, List: &s.Net, Help: "may reach `HOST[:PORT]`, *.SUFFIX or a preset such as :npm"},
		{Key: KeyExec, List: &s.Exec, Help: "may start only the programs given as `NAME` or path"},
		{Key: KeyTimeout, Scalar: &s.Timeout, Help: "end the command after `DURATION`, such as 90s or 10m"},
		{Key: KeyMemory, Scalar: &s.Memory, Help: "limit memory to `SIZE`, such as 512M or 4G"},
		{Key: KeyPids, Scalar: &s.Pids, Help: "limit processes and threads to `COUNT`"},
		{Key: KeyCPUs, Scalar: &s.CPUs, Help: "limit processor time to that of `COUNT` cores, such as 2 or 0.5"},
	}
}

// Values returns the field's values as typed; a switch that is on has "true".
func (f Field) Values() []string {
	switch {
	case f.List != nil:
		return *f.List
	case f.Switch != nil && *f.Switch:
		return []string{"true"}
	case f.Scalar != nil && *f.Scalar != "":
		return []string{string(*f.Scalar)}
	}
	return nil
}

// With returns s overlaid by more. Permissions add up. A restriction in more
// (only, read, exec, a limit) replaces that of s, so that s cannot loosen it.
func (s Settings) With(more Settings) Settings {
	replaced := func(old, next []string) []string {
		if len(next) > 0 {
			return next
		}
		return old
	}
	if more.Only {
		s.Write = nil
	}
	return Settings{
		Write: slices.Concat(s.Write, more.Write), Only: s.Only || more.Only,
		Read: replaced(s.Read, more.Read), Exec: replaced(s.Exec, more.Exec),
		Expect: slices.Concat(s.Expect, more.Expect), Scratch: slices.Concat(s.Scratch, more.Scratch),
		Hide: slices.Concat(s.Hide, more.Hide), Mount: slices.Concat(s.Mount, more.Mount),
		Env: slices.Concat(s.Env, more.Env), Secret: slices.Concat(s.Secret, more.Secret),
		Net:     slices.Concat(s.Net, more.Net),
		Timeout: cmp.Or(more.Timeout, s.Timeout), Memory: cmp.Or(more.Memory, s.Memory),
		Pids: cmp.Or(more.Pids, s.Pids), CPUs: cmp.Or(more.CPUs, s.CPUs),
	}
}

package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// Terms is Settings checked and put in the form that gets signed.
type Terms struct {
	Declaration receipt.Declaration
	Grants      receipt.Grants
	Limits      receipt.Limits
	// Values holds those of Grants.Env that were given a value. It is never signed.
	Values map[string]string
}

// DefaultTerms are those of a run with no flags and no policy.
func DefaultTerms() Terms { return Terms{Declaration: receipt.DefaultDeclaration()} }

// TermsOf returns the terms that an action ran under.
func TermsOf(action *receipt.Action) Terms {
	return Terms{Declaration: action.Declaration, Grants: action.Grants, Limits: action.Limits}
}

// Base holds the absolute paths that a mount may be relative to.
type Base struct {
	Dir string
	// Home stands for a leading "~", which stays as it is if Home is empty.
	Home string
}

// SettingError is a value that its setting does not accept.
type SettingError struct {
	Key   Key
	Value string
	Cause error
}

func (e *SettingError) Error() string { return fmt.Sprintf("--%s: %v", e.Key, e.Cause) }

func (e *SettingError) Unwrap() error { return e.Cause }

// maxValues bounds one list, since every effect is matched against every pattern.
const maxValues = 4096

// maxGrants bounds a list of mounts or variables, each of which is compared with the others.
const maxGrants = 256

// Compile checks the settings. Its error is a *SettingError.
func (s Settings) Compile(base Base) (Terms, error) {
	terms := DefaultTerms()
	terms.Values = map[string]string{}
	if s.Only {
		terms.Declaration.WriteSets = nil
	}
	for _, field := range s.Fields() {
		values := field.Values()
		most := maxValues
		if field.Key == KeyMount || field.Key == KeyEnv || field.Key == KeySecret {
			most = maxGrants
		}
		if len(values) > most {
			return Terms{}, &SettingError{field.Key, "", fmt.Errorf("more than %d values; name folders or patterns instead", most)}
		}
		for _, value := range values {
			if err := terms.add(field.Key, value, base); err != nil {
				return Terms{}, &SettingError{field.Key, value, err}
			}
		}
	}
	terms.dropRepeats()
	return terms, nil
}

func (t *Terms) add(key Key, typed string, base Base) (err error) {
	d := &t.Declaration
	if strings.TrimSpace(typed) == "" || strings.ContainsRune(typed, 0) {
		return errors.New("a value is blank or holds a NUL byte")
	}
	switch key {
	case KeyWrite:
		return d.AddWrite(typed)
	case KeyRead:
		return appendParsed(&d.Read, typed, parsePattern)
	case KeyScratch:
		return appendParsed(&d.Scratch, typed, parsePattern)
	case KeyHide:
		return appendParsed(&d.Hide, typed, parsePattern)
	case KeyOutputs:
		return appendParsed(&d.Outputs, typed, parsePattern)
	case KeyExpect:
		return appendParsed(&d.Expect, typed, receipt.ParseExpectation)
	case KeyExec:
		return appendParsed(&d.Exec, typed, receipt.ParseProgram)
	case KeyNet:
		rules, err := ParseHosts(typed)
		d.Net = append(d.Net, rules...)
		return err
	case KeyMount:
		return t.addMount(typed, base)
	case KeyEnv:
		return t.addEnv(typed)
	case KeySecret:
		return t.addSecret(typed)
	case KeyTimeout:
		t.Limits.Timeout, err = parseTimeout(typed)
	case KeyMemory:
		t.Limits.MemoryBytes, err = parseMemory(typed)
	case KeyPids:
		t.Limits.Pids, err = parsePids(typed)
	case KeyCPUs:
		t.Limits.MilliCPUs, err = parseCPUs(typed)
	}
	return err
}

func appendParsed[L ~[]T, T any](list *L, typed string, parse func(string) (T, error)) error {
	value, err := parse(typed)
	*list = append(*list, value)
	return err
}

// parsePattern refuses a set, which would silently match nothing here.
func parsePattern(typed string) (receipt.Glob, error) {
	if strings.HasPrefix(typed, ":") {
		return "", fmt.Errorf("%q looks like a set, and only write takes sets; for a file of that name, put a backslash first", typed)
	}
	return receipt.ParseGlob(typed)
}

func (t *Terms) addMount(typed string, base Base) error {
	mount := receipt.Mount{Path: typed, Access: receipt.MountReadOnly}
	for _, access := range []receipt.MountAccess{receipt.MountReadOnly, receipt.MountReadWrite, receipt.MountCopyOnWrite} {
		if at := len(typed) - len(access) - 1; at >= 0 && strings.EqualFold(typed[at:], ":"+string(access)) {
			mount.Path, mount.Access = typed[:at], access
		}
	}
	switch inHome := receipt.Within(mount.Path, "~"); {
	case mount.Path == "":
		return fmt.Errorf("%q has no path; write PATH, PATH:rw or PATH:cow", typed)
	case inHome && base.Home != "":
		mount.Path = base.Home + mount.Path[1:]
	case !inHome && !path.IsAbs(mount.Path):
		mount.Path = base.Dir + "/" + mount.Path
	}
	mount.Path = path.Clean(mount.Path)
	t.Grants.Mounts = slices.DeleteFunc(t.Grants.Mounts, func(m receipt.Mount) bool { return m.Path == mount.Path })
	t.Grants.Mounts = append(t.Grants.Mounts, mount)
	return nil
}

func (t *Terms) addEnv(typed string) error {
	name, value, hasValue := strings.Cut(typed, "=")
	if err := checkVariable(name); err != nil {
		return err
	}
	t.Grants.Env = append(t.Grants.Env, name)
	if delete(t.Values, name); hasValue {
		t.Values[name] = value
	}
	return nil
}

// addSecret never repeats a bad value, which may be the secret itself.
func (t *Terms) addSecret(name string) error {
	if checkVariable(name) != nil {
		return errors.New("give the variable's name alone, and set its value in the environment: a value typed here is visible to other processes")
	}
	if _, set := t.Values[name]; set {
		return fmt.Errorf("%s is also given a value by env; a secret's value comes from the environment", name)
	}
	t.Grants.Env = slices.DeleteFunc(t.Grants.Env, func(other string) bool { return other == name })
	t.Grants.Secrets = append(t.Grants.Secrets, name)
	return nil
}

func checkVariable(name string) error {
	const nameBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
	if name == "" || strings.Trim(name, nameBytes) != "" {
		return fmt.Errorf("%q is not the name of a variable; write NAME or NAME=VALUE, with no $ and no spaces around the name", name)
	}
	return nil
}

func (t *Terms) dropRepeats() {
	d := &t.Declaration
	d.Write, d.Read, d.Scratch, d.Hide = unique(d.Write), unique(d.Read), unique(d.Scratch), unique(d.Hide)
	d.Expect, d.Net, d.Exec = unique(d.Expect), unique(d.Net), unique(d.Exec)
	t.Grants.Env, t.Grants.Secrets = unique(t.Grants.Env), unique(t.Grants.Secrets)
}

func unique[L ~[]T, T comparable](list L) L {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(value T) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

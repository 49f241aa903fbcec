package toolchain

import (
	"maps"
	"slices"
	"strings"
)

// defaultPath is for a caller with no PATH, as under `env -i`.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// variables holds the caller's environment.
type variables map[string]string

func parseEnviron(environ []string) variables {
	parsed := make(variables, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		parsed[name] = value
	}
	if parsed["PATH"] == "" {
		parsed["PATH"] = defaultPath
	}
	return parsed
}

// expand replaces a path's leading variable. It returns "" if that has no value.
func (v variables) expand(pattern string) string {
	if !strings.HasPrefix(pattern, "$") {
		return pattern
	}
	name, _, _ := strings.Cut(pattern[1:], "/")
	value := v[name]
	if name == "GOPATH" {
		value, _, _ = strings.Cut(value, ":")
	}
	if value == "" {
		if value = v.expand(defaultOf(name)); value == "" {
			return ""
		}
	}
	return value + pattern[1+len(name):]
}

func defaultOf(name string) string {
	for _, kit := range Kits {
		for _, fallback := range kit.Defaults {
			if fallback.Name == name {
				return fallback.Value
			}
		}
	}
	return ""
}

// addGoSettings takes the variables that `go env -w` has set, which the environment overrides.
func (v variables) addGoSettings(content string) {
	for line := range strings.Lines(content) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if strings.HasPrefix(name, "GO") && v[name] == "" {
			v[name] = value
		}
	}
}

// Passes reports whether a variable of the caller's reaches the command without a grant.
func Passes(name string) bool {
	for _, kit := range Kits {
		for _, allowed := range kit.Variables {
			if prefix, isPattern := strings.CutSuffix(allowed, "*"); name == allowed || (isPattern && strings.HasPrefix(name, prefix) && !namesCredential(name[len(prefix):])) {
				return true
			}
		}
	}
	return false
}

func (p *planner) chooseEnvironment(user account) {
	p.Env = []string{"HOME=" + user.home, "USER=" + user.name, "LOGNAME=" + user.name}
	for _, name := range slices.Sorted(maps.Keys(p.variables)) {
		if !Passes(name) {
			continue
		}
		value := withoutUserInfo(p.variables[name])
		if name == "MAKEFLAGS" {
			value = withoutJobServer(value)
		}
		p.Env = append(p.Env, name+"="+value)
	}
}

// withoutJobServer drops what an outer make hands down but does not cross into the
// sandbox: its job server's descriptors, and the variables on its command line.
func withoutJobServer(flags string) string {
	flags, _, _ = strings.Cut(flags, " -- ")
	return strings.Join(slices.DeleteFunc(strings.Split(flags, " "), func(flag string) bool { return strings.HasPrefix(flag, "--jobserver") }), " ")
}

// moveGoInstalls gives `go install` a folder for this run, where its own is lent read-only.
// A cache would not do: one run could then replace the programs of the next.
func (p *planner) moveGoInstalls() {
	usual := p.variables.expand("$GOBIN")
	if !p.isLent(p.host.resolve(usual).path) {
		return
	}
	own := p.Home + "/.go-installed"
	folders := strings.Split(p.variables["PATH"], ":")
	if at := slices.Index(folders, usual); at >= 0 {
		folders = slices.Insert(folders, at, own)
	}
	p.Env = slices.DeleteFunc(p.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "PATH=") || strings.HasPrefix(entry, "GOBIN=")
	})
	p.Env = append(p.Env, "PATH="+strings.Join(folders, ":"), "GOBIN="+own)
}

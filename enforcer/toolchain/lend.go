package toolchain

import (
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// lendable refuses what a stray variable or symlink could otherwise give away.
func (p *planner) lendable(at place) bool {
	switch {
	case at.throughRoot || at.path == "" || at.mode&unix.S_ISVTX != 0:
		return false
	case at.path == "/usr":
		return true
	case receipt.Within(p.Home, at.path) || (p.State != "" && receipt.Within(at.path, p.State)):
		return false
	case slices.Contains([]string{"/etc", "/var", "/run", "/home", "/opt", "/tmp"}, at.path) || withinAny(at.path, []string{"/proc", "/sys", "/dev"}):
		return false
	}
	inHome, ok := strings.CutPrefix(at.path, p.Home+"/")
	shared := func(folder string) bool { return receipt.Within(folder, inHome) || receipt.Within(inHome, folder) }
	return !ok || (!slices.ContainsFunc(credentialFolders, shared) && !slices.Contains([]string{".cache", ".local", ".local/share"}, inHome))
}

// lend makes a path readable in the sandbox, if it exists and is safe to show.
func (p *planner) lend(name string) bool {
	at := p.host.resolve(name)
	if (!at.isFolder() && !at.isFile()) || !p.lendable(at) {
		return false
	}
	// A folder above the root holds the user's other projects. /usr is above Docker's /usr/src/app.
	if receipt.Within(p.Root, at.path) && at.path != "/usr" {
		return false
	}
	p.ReadOnly, p.Links = append(p.ReadOnly, at.path), append(p.Links, at.links...)
	return true
}

func (p *planner) lendKits() {
	for _, kit := range Kits {
		for _, pattern := range kit.ReadOnly {
			for _, name := range p.host.matching(p.variables.expand(pattern)) {
				p.lend(name)
			}
		}
	}
}

// lendSearchPath lends the folders in PATH, and the installations that the command and the kits' programs belong to.
func (p *planner) lendSearchPath() {
	var folders []string
	for _, folder := range filepath.SplitList(p.variables["PATH"]) {
		at := p.host.resolve(folder)
		if at.isFolder() && !slices.Contains(folders, at.path) && p.lendPrograms(folder) {
			folders = append(folders, at.path)
		}
		if at.throughRoot || at.isFolder() {
			p.Links = append(p.Links, at.links...)
		}
	}
	programs := slices.Clone(p.Command[:min(1, len(p.Command))])
	for _, kit := range Kits {
		programs = append(programs, kit.Programs...)
	}
	for _, program := range programs {
		if program != "" && !strings.Contains(program, "/") {
			p.followProgram(program, folders)
		}
	}
}

func (p *planner) followProgram(program string, folders []string) {
	for _, folder := range folders {
		at := p.host.resolve(folder + "/" + program)
		if !at.isFile() {
			continue
		}
		// Only a bin folder is lent whole: a script may be linked from among the user's own files.
		if home := path.Dir(at.path); len(at.links) > 0 && (path.Base(home) != "bin" || !p.lendPrograms(home)) {
			p.lend(at.path)
		}
		p.Links = append(p.Links, at.links...)
		return
	}
}

// lendPrograms lends a folder of programs, with the installation that it is part of.
func (p *planner) lendPrograms(folder string) bool {
	at := p.host.resolve(folder)
	known := withinAny(at.path, p.ReadOnly)
	if !p.lend(folder) {
		return false
	}
	prefix := path.Dir(at.path)
	shows := func(sign string) bool { return p.host.resolve(prefix+"/"+sign).mode != 0 }
	if known || !slices.ContainsFunc(installationSigns(path.Base(at.path)), shows) || !p.lend(prefix) {
		return true
	}
	for _, file := range installationSettings {
		p.settings = append(p.settings, SettingsFile{prefix + "/" + file.Path, file.Syntax})
	}
	// A virtual environment names the interpreter that it was made from.
	for line := range strings.Lines(p.read(prefix + "/pyvenv.cfg")) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			p.lendPrograms(strings.TrimSpace(value))
		}
	}
	return true
}

func (p *planner) maskSecretFolders() {
	if p.State != "" && p.isLent(p.State) {
		p.Masked = append(p.Masked, p.State)
	}
}

// lendCaches lends each cache that the host or the project has, or that the project looks set to fill.
func (p *planner) lendCaches() {
	// Whatever else a tool keeps in ~/.cache stays warm too, but starts from nothing.
	p.lendCache(p.variables.expand("$XDG_CACHE_HOME"), true, false)
	for _, kit := range Kits {
		used := p.uses(kit)
		for _, pattern := range kit.Caches {
			// One at a fixed path is not the caller's own, and costs other projects a mount.
			if used || !path.IsAbs(pattern) {
				p.lendCache(p.variables.expand(pattern), used, true)
			}
		}
		for _, pattern := range kit.OwnCaches {
			name := p.variables.expand(pattern)
			p.lendCache(name, p.host.resolve(name).isFolder(), false)
		}
	}
	slices.SortFunc(p.Caches, func(a, b Cache) int { return strings.Compare(a.Path, b.Path) })
}

func (p *planner) uses(kit Kit) bool {
	marked := func(marker string) bool {
		return unix.Access(p.Root+"/"+marker, unix.F_OK) == nil ||
			(p.Dir != receipt.RootPath && unix.Access(path.Join(p.Root, string(p.Dir), marker), unix.F_OK) == nil)
	}
	return (len(p.Command) > 0 && slices.Contains(kit.Programs, path.Base(p.Command[0]))) || slices.ContainsFunc(kit.Markers, marked)
}

func (p *planner) lendCache(name string, wanted, fromHost bool) {
	at := p.host.resolve(name)
	taken := func(cache Cache) bool { return cache.Path == at.path }
	switch {
	case at.throughRoot || at.path == "" || (at.mode != 0 && !at.isFolder()) || slices.ContainsFunc(p.Caches, taken):
		return
	case receipt.Within(p.Home, at.path) || receipt.Within(p.Root, at.path) || at.mode&unix.S_ISVTX != 0:
		return
	case at.mode == 0 && p.isLent(at.path): // there is no place to mount it
		return
	}
	digest := receipt.Sum([]byte(at.path))
	cache := Cache{Name: hex.EncodeToString(digest[:6]), Path: at.path}
	cache.Lower = p.layers.holding(cache.Name)
	cache.Unlikely = !wanted && len(cache.Lower) == 0
	if fromHost && at.isFolder() && p.lendable(at) && !receipt.Within(p.State, at.path) && unix.Access(at.path, unix.R_OK|unix.X_OK) == nil {
		cache.Lower = append(cache.Lower, at.path)
	}
	if wanted || len(cache.Lower) > 0 {
		p.Caches, p.Links = append(p.Caches, cache), append(p.Links, at.links...)
	}
}

package toolchain

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// maxSettingsSize bounds a settings file. A larger one counts as empty.
const maxSettingsSize = 1 << 20

// readFile returns a file's text, or "" if it cannot be had.
func readFile(name string) string {
	descriptor, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer file.Close()
	content, _ := text.Read(file, maxSettingsSize)
	return content
}

// read returns a host file that the untrusted tree had no say in, or "".
func (p *planner) read(name string) string {
	if at := p.host.resolve(name); at.isFile() {
		return readFile(at.path)
	}
	return ""
}

// put gives the sandbox its own content for a path.
func (p *planner) put(name, content string) {
	at := p.host.resolve(name)
	if at.path == "" || at.throughRoot {
		return
	}
	file := File{Path: at.path, Content: content, Cover: p.shows(at.path)}
	if (file.Cover && !at.isFile()) || slices.ContainsFunc(p.Files, func(other File) bool { return other.Path == at.path }) {
		return
	}
	p.Files, p.Links = append(p.Files, file), append(p.Links, at.links...)
}

func (p *planner) copySettings() {
	for _, kit := range Kits {
		p.settings = append(p.settings, kit.Settings...)
		if len(kit.Pins) > 0 && p.uses(kit) {
			for _, pin := range kit.Pins {
				p.put(p.variables.expand(pin.File), pin.Key+p.variables.expand(pin.Folder)+"\n")
			}
		}
	}
	for _, file := range p.settings {
		for _, name := range p.host.matching(p.variables.expand(file.Path)) {
			p.copySettingsFile(name, file.Syntax)
		}
	}
	// In a fresh home, every go command would start a telemetry process.
	p.put(strings.TrimSuffix(p.variables.expand(goSettings), "env")+"telemetry/mode", "off")
}

func (p *planner) copySettingsFile(name string, syntax Syntax) {
	at := p.host.resolve(name)
	if !at.isFile() || (syntax == Withheld && !p.shows(at.path)) {
		return
	}
	content := readFile(at.path)
	if clean := syntax.withoutCredentials(content); clean != content || content == "" || !p.shows(at.path) {
		p.put(name, clean)
	} else {
		p.Links = append(p.Links, at.links...)
	}
}

// shows reports whether the sandbox would have the host's file at this path.
func (p *planner) shows(name string) bool {
	holds := func(cache Cache) bool {
		return receipt.Within(name, cache.Path) && slices.Contains(cache.Lower, cache.Path)
	}
	return p.isLent(name) || slices.ContainsFunc(p.Caches, holds)
}

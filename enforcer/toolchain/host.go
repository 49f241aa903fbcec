package toolchain

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

// maxLinks is the kernel's bound on the symlinks in one path.
const maxLinks = 40

// host resolves paths, and looks at each folder on the way only once.
type host struct {
	root     string
	seen     map[string]place
	listings map[string][]string
}

// place is where a path leads.
type place struct {
	path string
	// mode is zero if nothing is there.
	mode  uint32
	links []Link
	// throughRoot is set if the way enters the untrusted tree, whose symlinks must choose nothing.
	throughRoot bool
}

func newHost(root string) *host {
	return &host{root: root, seen: make(map[string]place, 256), listings: map[string][]string{}}
}

func (p place) isFolder() bool { return p.mode&unix.S_IFMT == unix.S_IFDIR }
func (p place) isFile() bool   { return p.mode&unix.S_IFMT == unix.S_IFREG }

// resolve follows an absolute path. Anything else leads nowhere.
func (h *host) resolve(name string) place {
	if !path.IsAbs(name) {
		return place{}
	}
	return h.follow(name, maxLinks)
}

func (h *host) follow(name string, linksLeft int) place {
	if name = strings.TrimRight(name, "/"); name == "" {
		return place{path: "/", mode: unix.S_IFDIR}
	}
	if known, ok := h.seen[name]; ok {
		return known
	}
	folder, base := path.Split(name)
	parent := h.follow(folder, linksLeft)
	here := place{path: path.Join(parent.path, base), links: parent.links}
	here.throughRoot = parent.throughRoot || receipt.Within(here.path, h.root)
	var stat unix.Stat_t
	if parent.isFolder() && !here.throughRoot && unix.Lstat(here.path, &stat) == nil {
		here.mode = stat.Mode
	}
	// Noted before a symlink is followed, so that a loop ends at itself.
	h.seen[name] = here
	if here.mode&unix.S_IFMT == unix.S_IFLNK && linksLeft > 0 {
		here = h.followLink(here, linksLeft-1)
		h.seen[name] = here
	}
	return here
}

func (h *host) followLink(link place, linksLeft int) place {
	target, err := os.Readlink(link.path)
	if err != nil {
		return link
	}
	next := target
	if !path.IsAbs(next) {
		next = path.Dir(link.path) + "/" + target
	}
	end := h.follow(next, linksLeft)
	end.links = append(append([]Link{{link.path, target}}, link.links...), end.links...)
	return end
}

// matching expands a * that ends one of a path's names.
func (h *host) matching(pattern string) []string {
	prefix, rest, isPattern := strings.Cut(pattern, "*")
	if !isPattern {
		return []string{pattern}
	}
	folder, start := path.Split(prefix)
	if _, listed := h.listings[folder]; !listed && h.resolve(folder).isFolder() {
		h.listings[folder] = namesIn(folder)
	}
	var found []string
	for _, name := range h.listings[folder] {
		if strings.HasPrefix(name, start) {
			found = append(found, folder+name+rest)
		}
	}
	return found
}

// namesIn lists a folder, in no order. One that cannot be read is empty.
func namesIn(folder string) []string {
	file, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(-1)
	return names
}

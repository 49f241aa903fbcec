// Package toolchain plans what a sandbox needs from the host for ordinary
// builds to work: system and toolchain folders, caches, settings without their
// credentials, and environment variables. Kits describes them as data.
//
// A cache is an overlay. The host's copy is its lowest layer and never
// changes. Above it lie the project's layers, which hold what its landed runs
// added, and on top is the run's own folder, which Plan.Keep makes a layer.
//
// Prepare runs before every command, so it starts no process and writes nothing.
package toolchain

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// Request describes the run to plan for. Its paths are absolute and free of symlinks.
type Request struct {
	Root string
	// GitFolder is the git folder, if that lies outside the root.
	GitFolder string
	// Dir is where the command starts.
	Dir receipt.Path
	// State is the state folder, which is never lent.
	State string
	// Layers is the folder that holds this project's cache layers. It need not exist.
	Layers string
	// Environ is the caller's environment, followed by any granted variables.
	Environ []string
	Command []string
	// Secrets are the run's. A cache into which it writes one is not kept.
	Secrets receipt.Secrets
	// Hostname is the sandbox's, and resolves to loopback.
	Hostname string
}

// Plan is what the sandbox takes from the host. All its paths are absolute, and
// no folder that leads to one is a symlink.
type Plan struct {
	// Home is where the private home goes.
	Home string
	// ReadOnly holds files and folders. They exist, and none lies within another.
	ReadOnly []string
	// Masked holds folders within ReadOnly that must look empty.
	Masked []string
	// Links are the host's symlinks that lead to the other paths, and lie in none of them.
	Links []Link
	// Caches is sorted by path. One may lie within another, or within ReadOnly.
	Caches []Cache
	Files  []File
	// Env is the command's environment, before any grant.
	Env []string

	layers  layerStack
	secrets receipt.Secrets
}

// Link is a symlink.
type Link struct{ Path, Target string }

// Cache is a folder that the command may write to without changing the host's.
type Cache struct {
	// Name is the name of its upper folder, for Keep.
	Name string
	Path string
	// Lower lists the overlay's lower layers, topmost first. It may be empty.
	Lower []string
	// Unlikely is set if nothing shows that the project uses the cache. Its upper
	// folder is best put in memory, where an overlay is quicker to make and remove.
	Unlikely bool
}

// File is a file that the sandbox has in place of the host's.
type File struct {
	Path    string
	Content string
	// Cover is set when the host's file is within ReadOnly or a cache, so this one must be mounted over it.
	Cover bool
}

// planner holds what Prepare has learnt so far.
type planner struct {
	Request
	Plan
	host      *host
	variables variables
	settings  []SettingsFile
}

// Prepare returns the plan for a run. The caller closes it once the sandbox is gone.
func Prepare(request Request) (*Plan, error) {
	p := &planner{Request: request, host: newHost(request.Root), variables: parseEnviron(request.Environ)}
	p.secrets = request.Secrets
	user := currentUser(p.variables["HOME"])
	p.variables["HOME"] = user.home
	home := p.host.resolve(user.home)
	if p.Home = home.path; home.throughRoot {
		return nil, fmt.Errorf("the home folder %s lies in the root %s; run in a project's own folder, or name one with --root", user.home, p.Root)
	}
	p.Links = append(p.Links, home.links...)
	p.chooseEnvironment(user)
	p.variables.addGoSettings(p.read(p.variables.expand(goSettings)))

	p.lendKits()
	p.lendSearchPath()
	p.ReadOnly = outermost(p.ReadOnly)
	p.maskSecretFolders()
	p.moveGoInstalls()
	if err := p.layers.open(request.Layers); err != nil {
		return nil, errors.Join(fmt.Errorf("open the project's caches: %w", err), p.Close())
	}
	p.lendCaches()
	p.writeIdentity(user)
	p.copySettings()
	p.copyGitSettings()
	p.pruneLinks()
	return &p.Plan, nil
}

// ReadOnlyNames returns the paths under which the command finds ReadOnly, for the receipt.
func (p *Plan) ReadOnlyNames() []string {
	names := slices.Clone(p.ReadOnly)
	for _, link := range p.Links {
		target := link.Target
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(link.Path), target)
		}
		if p.isLent(target) {
			names = append(names, link.Path)
			continue
		}
		for _, lent := range p.ReadOnly {
			if receipt.Within(lent, target) {
				names = append(names, link.Path+lent[len(target):])
			}
		}
	}
	return outermost(names)
}

// CachePaths returns where the caches are, for the receipt.
func (p *Plan) CachePaths() []string {
	paths := make([]string, len(p.Caches))
	for i, cache := range p.Caches {
		paths[i] = cache.Path
	}
	return paths
}

func (p *Plan) isLent(name string) bool { return withinAny(name, p.ReadOnly) }

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return receipt.Within(name, folder) })
}

// outermost sorts paths and drops each that lies within another.
func outermost(paths []string) []string {
	slices.Sort(paths)
	var kept []string
	for _, name := range paths {
		if !withinAny(name, kept) {
			kept = append(kept, name)
		}
	}
	return kept
}

func (p *planner) pruneLinks() {
	slices.SortFunc(p.Links, func(a, b Link) int { return strings.Compare(a.Path, b.Path) })
	p.Links = slices.DeleteFunc(slices.Compact(p.Links), func(link Link) bool { return p.isLent(link.Path) })
}

package enforcer

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/enforcer/toolchain"
	"github.com/bailiff/bailiff/receipt"
)

// layOut describes the sandbox, and notes in the action what it lends.
func (r *run) layOut() (spec *sandbox.Spec, err error) {
	a := &r.action
	r.tools, err = toolchain.Prepare(toolchain.Request{
		Root: a.Root, GitFolder: a.GitFolder, Dir: a.Dir, State: string(r.State), Layers: r.store.Path(toolchain.LayersName),
		Environ: slices.Concat(r.Environ, r.plan.Env), Command: r.plan.Command, Secrets: r.plan.Secrets, Hostname: sandbox.HostName,
	})
	if err != nil {
		return nil, err
	}
	r.atEnd(func() { _ = r.tools.Close() })
	var root unix.Stat_t
	if err := unix.Stat(a.Root, &root); err != nil {
		return nil, fmt.Errorf("the root %s: %w", a.Root, err)
	}
	a.Sandbox = receipt.Sandbox{ReadOnly: r.tools.ReadOnlyNames(), Caches: r.tools.CachePaths(), FileOverride: os.Geteuid() == 0 && root.Uid != 0}

	dir := filepath.Join(a.Root, string(a.Dir))
	spec = &sandbox.Spec{
		Command: r.plan.Command, Dir: dir, Terminal: r.relay.Terminal,
		// Root's tar would restore owners, which takes a capability.
		Env:          lastValues(slices.Concat([]string{"TAR_OPTIONS=--no-same-owner"}, r.tools.Env, []string{"PWD=" + dir}, netgrant.Environment(a.Declaration), r.plan.Env)),
		Listeners:    netgrant.Listeners(a.Declaration),
		FileOverride: a.Sandbox.FileOverride, WatchExec: slices.Contains(a.Sensors, receipt.RoleExec),
	}
	if a.Limits.Pids == 0 {
		spec.MaxTasks = 4096 + 64*runtime.NumCPU()
	}
	r.staging = newStaging(r.folder)
	trees, err := r.treeEntries()
	spec.Entries = slices.Concat(r.toolEntries(), r.grantEntries(), trees)
	return spec, err
}

// lastValues keeps the last setting of each variable.
func lastValues(environ []string) []string {
	var kept []string
	index := map[string]int{}
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		if at, seen := index[name]; seen {
			kept[at] = variable
		} else {
			index[name], kept = len(kept), append(kept, variable)
		}
	}
	return kept
}

func (r *run) toolEntries() []sandbox.Entry {
	entries := []sandbox.Entry{{Kind: sandbox.Private, Path: r.tools.Home}}
	for _, path := range r.tools.ReadOnly {
		entries = append(entries, sandbox.Entry{Kind: sandbox.ReadOnly, Path: path})
	}
	for _, path := range r.tools.Masked {
		entries = append(entries, sandbox.Entry{Kind: sandbox.Mask, Path: path})
	}
	for _, link := range r.tools.Links {
		entries = append(entries, sandbox.Entry{Kind: sandbox.Link, Path: link.Path, Content: link.Target})
	}
	for _, file := range r.tools.Files {
		entries = append(entries, sandbox.Entry{Kind: sandbox.File, Path: file.Path, Content: file.Content})
	}
	for _, cache := range r.tools.Caches {
		where := staging{r.folder, r.staging.inMemory || cache.Unlikely}
		entries = append(entries, sandbox.Entry{
			Kind: sandbox.Overlay, Path: cache.Path, Layers: cache.Lower, Optional: true,
			Upper: where.path(cacheUppers, cache.Name), Work: where.path(throwaway, cache.Name),
		})
	}
	// What a grant shows is the host's own, not a stand-in.
	return slices.DeleteFunc(entries, func(e sandbox.Entry) bool {
		return slices.ContainsFunc(r.action.Grants.Mounts, func(grant receipt.Mount) bool {
			return receipt.Within(e.Path, realPath(grant.Path)) && (grant.Access != receipt.MountReadOnly || e.Kind != sandbox.Overlay)
		})
	})
}

func (r *run) grantEntries() (entries []sandbox.Entry) {
	for i, grant := range r.action.Grants.Mounts {
		entry := sandbox.Entry{Kind: sandbox.ReadOnly, Path: realPath(grant.Path)}
		switch name := "grant-" + strconv.Itoa(i); grant.Access {
		case receipt.MountReadWrite:
			entry.Kind = sandbox.Writable
		case receipt.MountCopyOnWrite:
			entry.Kind, entry.Layers = sandbox.Overlay, []string{entry.Path}
			entry.Upper, entry.Work = r.staging.path(throwaway, name+"-upper"), r.staging.path(throwaway, name+"-work")
		}
		if entries = append(entries, entry); entry.Path != grant.Path {
			entries = append(entries, sandbox.Entry{Kind: sandbox.Link, Path: grant.Path, Content: entry.Path, Optional: true})
		}
	}
	return entries
}

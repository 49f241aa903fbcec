package enforcer

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/receipt"
)

// guard refuses a root or a grant that would expose the keys or the home folder, or give a second way into the root.
func (r *run) guard() error {
	a := &r.action
	if r.InPlace && (r.NoLand || len(a.Declaration.Hide)+len(a.Declaration.Scratch) > 0) {
		return errors.New("--hide, --scratch and --no-land need staging; drop --in-place")
	}
	home, keys := realPath(r.home()), string(r.State)
	for _, tree := range r.trees() {
		switch {
		case receipt.Within(home, tree.path) || tree.path == "/":
			return fmt.Errorf("the root %s holds your whole home folder; run in a project's folder, or name one with --root", tree.path)
		case overlap(keys, tree.path):
			return fmt.Errorf("the root %s overlaps the state folder %s, which holds the keys; set BAILIFF_STATE_DIR to a folder outside it", tree.path, keys)
		case isKernelView(tree.path):
			return fmt.Errorf("%s belongs to the kernel and cannot be a root; name a project's folder with --root", tree.path)
		}
	}
	if len(a.Grants.Mounts) == 0 {
		return nil
	}
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return fmt.Errorf("read the mount table: %w", err)
	}
	for _, grant := range a.Grants.Mounts {
		if err := r.guardGrant(grant, mountTable(mounts), home); err != nil {
			return fmt.Errorf("--mount %s: %w", grant.Path, err)
		}
	}
	return nil
}

func (r *run) guardGrant(grant receipt.Mount, mounts mountTable, home string) error {
	lent, err := filepath.EvalSymlinks(grant.Path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(lent); err == nil && !info.IsDir() && grant.Access == receipt.MountCopyOnWrite {
		return errors.New(":cow needs a folder; lend the file's folder")
	}
	if lent == "/" || lent == "/dev" || receipt.Within(lent, "/proc") || (receipt.Within(lent, "/sys") && grant.Access != receipt.MountReadOnly) {
		return errors.New("it would open the host's processes or kernel to the command; lend a narrower path")
	}
	if slices.ContainsFunc(mounts.names(home), func(name string) bool { return receipt.Within(name, lent) }) {
		return errors.New("it holds your whole home folder; lend only the folder that the command needs")
	}
	if slices.ContainsFunc(mounts.names(string(r.State)), func(name string) bool { return overlap(name, lent) }) {
		return errors.New("it overlaps the state folder, which holds the keys; lend a narrower path")
	}
	for _, tree := range r.trees() {
		for _, name := range mounts.names(tree.path) {
			// The tree's own mount covers it inside a read-only ancestor.
			covered := name == tree.path && lent != name && receipt.Within(name, lent) && grant.Access == receipt.MountReadOnly
			if overlap(name, lent) && !covered {
				return fmt.Errorf("it would give an unwatched way into %s; lend a path outside it, and allow changes inside it with --write", tree.path)
			}
		}
	}
	return nil
}

func overlap(a, b string) bool { return receipt.Within(a, b) || receipt.Within(b, a) }

func isKernelView(path string) bool {
	return receipt.Within(path, "/proc") || receipt.Within(path, "/sys") || (receipt.Within(path, "/dev") && !receipt.Within(path, "/dev/shm"))
}

func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(resolved) {
		return resolved
	}
	return name
}

// home is $HOME or, under cron and `env -i`, the account's own.
func (r *run) home() string {
	for _, variable := range slices.Backward(r.Environ) {
		if home, ok := strings.CutPrefix(variable, "HOME="); ok && filepath.IsAbs(home) {
			return home
		}
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

type mountTable []*mountinfo.Info

// names returns every path at which the host shows folder or a part of it: bind mounts give it several.
func (mounts mountTable) names(folder string) []string {
	var holder *mountinfo.Info
	for _, m := range mounts {
		if receipt.Within(folder, m.Mountpoint) && (holder == nil || len(m.Mountpoint) >= len(holder.Mountpoint)) {
			holder = m
		}
	}
	if holder == nil || folder == "" {
		return nil
	}
	names := []string{folder}
	inside := filepath.Join(holder.Root, strings.TrimPrefix(folder, holder.Mountpoint))
	for _, m := range mounts {
		switch {
		case m == holder || m.Major != holder.Major || m.Minor != holder.Minor:
		case receipt.Within(inside, m.Root):
			names = append(names, filepath.Join(m.Mountpoint, strings.TrimPrefix(inside, m.Root)))
		case receipt.Within(m.Root, inside):
			names = append(names, m.Mountpoint)
		}
	}
	return names
}

// redirects returns the files in root that the caller's output goes to.
func redirects(root string, caller streams.Caller) (paths []receipt.Path) {
	for _, name := range caller.OutputFiles() {
		if relative, err := filepath.Rel(root, name); err == nil && receipt.Within(name, root) {
			paths = append(paths, receipt.Path(relative))
		}
	}
	return paths
}

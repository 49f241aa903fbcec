package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/containerd/cgroups/v3/cgroup2"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const (
	mountV2 = "/sys/fs/cgroup"
	// callers is the leaf for the processes of the caller's own group, since on v2
	// only the root group can both hold processes and limit its children.
	callers = "bailiff-callers"
)

func confineV2(name string, bounds receipt.Limits, pid int) (group, error) {
	parent, err := ownGroup()
	if err == nil && systemdManages(parent) {
		if err = enterScope(name, pid); err == nil {
			parent, err = ownGroup()
		}
	}
	if err != nil {
		return group{}, err
	}
	g, err := confineBeneath(parent, name, bounds, pid)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w\nthe group %s is not delegated to you; root can chown it with its cgroup.procs and cgroup.subtree_control", err, parent)
	}
	return g, explainReadOnly(err)
}

func ownGroup() (string, error) {
	own, err := cgroup2.NestedGroupPath("")
	return strings.TrimSuffix(filepath.Join(mountV2, own), "/"+callers), err
}

func confineBeneath(parent, name string, bounds receipt.Limits, pid int) (group, error) {
	g, folder := group{events: "memory.events", peak: "memory.peak"}, filepath.Join(parent, name)
	var resources cgroup2.Resources
	if bounds.MemoryBytes > 0 {
		g.memory, resources.Memory = folder, &cgroup2.Memory{Max: &bounds.MemoryBytes}
	}
	if bounds.Pids > 0 {
		g.pids, resources.Pids = folder, &cgroup2.Pids{Max: bounds.Pids}
	}
	if bounds.MilliCPUs > 0 {
		g.cpu, resources.CPU = folder, &cgroup2.CPU{Max: cgroup2.NewCPUMax(new(cpuQuota(bounds)), new(uint64(cpuPeriod)))}
	}
	offered, _ := os.ReadFile(parent + "/cgroup.controllers")
	for _, controller := range resources.EnabledControllers() {
		if !slices.Contains(strings.Fields(string(offered)), controller) {
			return g, fmt.Errorf("the %s controller is not delegated to %s\nunder systemd, put `Delegate=cpu memory pids` under [Service] in /etc/systemd/system/user@.service.d/delegate.conf and log in again", controller, parent)
		}
	}
	if err := vacate(parent); err != nil {
		return g, err
	}
	// With parent as its mount point, the library changes no group above it.
	manager, err := cgroup2.NewManager(parent, "/"+name, &resources)
	if err != nil {
		return g, err
	}
	if _, noSwap := os.Stat(folder + "/memory.swap.max"); g.memory != "" && noSwap == nil {
		if err := manager.Update(&cgroup2.Resources{Memory: &cgroup2.Memory{Swap: new(int64(0))}}); err != nil {
			return g, err
		}
	}
	return g, manager.AddProc(uint64(pid))
}

// vacate moves a group's processes to its leaf for callers, where its limits bind them as before.
func vacate(parent string) error {
	if _, err := os.Stat(parent + "/cgroup.type"); errors.Is(err, fs.ErrNotExist) {
		return nil // the root group
	}
	own, err := cgroup2.Load("/", cgroup2.WithMountpoint(parent))
	if err != nil {
		return err
	}
	// A process may fork between the listing and its move.
	for range 100 {
		residents, err := own.Procs(false)
		if err != nil || len(residents) == 0 {
			return err
		}
		leaf, err := own.NewChild(callers, nil)
		if err != nil {
			return err
		}
		for _, resident := range residents {
			if err := leaf.AddProc(resident); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return fmt.Errorf("%s holds processes that cannot be moved; start bailiff in a group of its own", parent)
}

func explainReadOnly(err error) error {
	if errors.Is(err, unix.EROFS) {
		return fmt.Errorf("%w\ncontrol groups are read-only here, as in most containers; put the limits on the container instead", err)
	}
	return err
}

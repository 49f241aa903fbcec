package cgroup

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/containerd/cgroups/v3/cgroup1"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/bailiff/bailiff/receipt"
)

func confineV1(name string, bounds receipt.Limits, pid int) (group, error) {
	g := group{events: "memory.oom_control", peak: "memory.max_usage_in_bytes"}
	var resources specs.LinuxResources
	folders := map[cgroup1.Name]*string{}
	if bounds.MemoryBytes > 0 {
		// Without swap, reaching the limit ends the run and does not just slow it.
		folders[cgroup1.Memory], resources.Memory = &g.memory, &specs.LinuxMemory{Limit: &bounds.MemoryBytes, Swappiness: new(uint64(0))}
	}
	if bounds.Pids > 0 {
		folders[cgroup1.Pids], resources.Pids = &g.pids, &specs.LinuxPids{Limit: &bounds.Pids}
	}
	if bounds.MilliCPUs > 0 {
		folders[cgroup1.Cpu], resources.CPU = &g.cpu, &specs.LinuxCPU{Quota: new(cpuQuota(bounds)), Period: new(uint64(cpuPeriod))}
	}
	path := cgroup1.NestedPath(name)
	subsystems, err := locateV1(path, folders)
	if err != nil {
		return g, err
	}
	control, err := cgroup1.New(path, &resources, cgroup1.WithHierarchy(func() ([]cgroup1.Subsystem, error) { return subsystems, nil }))
	if err == nil {
		err = control.AddProc(uint64(pid))
	}
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w\non cgroup v1 only root can set limits, unless root gives you your own group with chown; or boot with systemd.unified_cgroup_hierarchy=1", err)
	}
	return g, explainReadOnly(err)
}

// locateV1 fills in each controller's folder. The library alone would pass over one that is missing.
func locateV1(path cgroup1.Path, folders map[cgroup1.Name]*string) ([]cgroup1.Subsystem, error) {
	mounted, err := cgroup1.Default()
	if err != nil {
		return nil, fmt.Errorf("find the control groups: %w", err)
	}
	var chosen []cgroup1.Subsystem
	for _, subsystem := range mounted {
		located, ok := subsystem.(interface{ Path(string) string })
		if folder := folders[subsystem.Name()]; ok && folder != nil {
			if relative, err := path(subsystem.Name()); err == nil {
				*folder, chosen = located.Path(relative), append(chosen, subsystem)
			}
		}
	}
	for controller, folder := range folders {
		if *folder == "" {
			return nil, fmt.Errorf("the %s controller is not mounted under /sys/fs/cgroup; mount it, or drop that limit", controller)
		}
	}
	return chosen, nil
}

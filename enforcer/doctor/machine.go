package doctor

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"github.com/moby/sys/mountinfo"
)

// The oldest kernel with all the mount calls that the sandbox makes.
const oldestMajor, oldestMinor = 5, 12

// Machine reads the settings that bear on the sandbox.
type Machine struct {
	// Root holds proc.
	Root      fs.FS
	Superuser bool
}

// read returns a file under /proc, or "" if this kernel has none.
func (m Machine) read(name string) string {
	content, _ := fs.ReadFile(m.Root, "proc/"+name)
	return strings.TrimSpace(string(content))
}

// Kernel checks the version. Vendors backport, so only a run can fail for it.
func (m Machine) Kernel() Check {
	release := m.read("sys/kernel/osrelease")
	check := Check{Name: "kernel", Status: OK, Detail: "Linux " + release}
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err != nil {
		check.Status, check.Detail, check.Causes = Failed, "unknown", []Cause{{"/proc is not mounted", "mount -t proc proc /proc"}}
	} else if slices.Compare([]int{major, minor}, []int{oldestMajor, oldestMinor}) < 0 {
		check.Status, check.Causes = Limited, []Cause{{
			fmt.Sprintf("the sandbox needs mount_setattr and unprivileged overlayfs, from Linux %d.%d", oldestMajor, oldestMinor),
			"install a newer kernel, such as linux-generic-hwe-20.04 on Ubuntu 20.04",
		}}
	}
	return check
}

func landlock() Check {
	const usable = 2 // the first version that lets a file move between folders
	abi, err := landlockcall.LandlockGetABIVersion()
	if err == nil && abi >= usable {
		return Check{Name: "landlock", Status: OK, Detail: fmt.Sprintf("version %d", abi)}
	}
	return Check{Name: "landlock", Status: Limited, Detail: "mounts and seccomp alone confine commands, and receipts say so", Causes: []Cause{{
		"Landlock is off, or older than Linux 5.19's", "use Linux 5.19 or later, with landlock in the kernel's lsm= list",
	}}}
}

// Watches checks the limit on the folders that INOTIFY can watch.
func (m Machine) Watches() Check {
	const ample = 16384
	limit, _ := strconv.Atoi(m.read("sys/fs/inotify/max_user_watches"))
	check := Check{Name: "inotify", Status: OK, Detail: fmt.Sprintf("a root may hold up to %d folders", limit)}
	if limit < ample {
		check.Status, check.Causes = Limited, []Cause{{"a larger root is INCOMPLETE", "sudo sysctl fs.inotify.max_user_watches=524288"}}
	}
	return check
}

// Obstacles lists what is known to stop the sandbox and is true here. A container usually has several.
func (m Machine) Obstacles() (causes []Cause) {
	add := func(applies bool, cause, fix string) {
		if applies {
			causes = append(causes, Cause{cause, fix})
		}
	}
	label, _, _ := strings.Cut(m.read("self/attr/current"), " ")
	add(!m.Superuser && m.read("sys/kernel/apparmor_restrict_unprivileged_userns") == "1" && label != "bailiff",
		"AppArmor lets only programs with a profile use user namespaces, as on Ubuntu 24.04",
		"bailiff doctor --apparmor-profile | sudo tee /etc/apparmor.d/bailiff && sudo apparmor_parser -r /etc/apparmor.d/bailiff")
	add(!m.Superuser && m.read("sys/kernel/unprivileged_userns_clone") == "0",
		"user namespaces are switched off for ordinary users", "sudo sysctl kernel.unprivileged_userns_clone=1")
	for _, kind := range []string{"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"} {
		add(m.read("sys/user/max_"+kind+"_namespaces") == "0",
			kind+" namespaces are limited to none", "sudo sysctl user.max_"+kind+"_namespaces=15000")
	}
	add(strings.Contains(m.read("self/status"), "\nSeccomp:\t2"),
		"a seccomp filter binds this process; Docker's default one forbids user namespaces and mounts",
		"start the container with --security-opt seccomp=unconfined; in a systemd unit, drop RestrictNamespaces= and SystemCallFilter=")
	add(label == "docker-default" || strings.HasPrefix(label, "containers-default") || strings.HasPrefix(label, "cri-containerd"),
		"the container's AppArmor profile forbids mounts", "start the container with --security-opt apparmor=unconfined")
	covered := m.coveredInProc()
	add(covered != "", covered+" is masked, so the kernel will not mount a new /proc",
		"start the container with --security-opt systempaths=unconfined (Podman: unmask=ALL; Kubernetes: procMount: Unmasked)")
	return causes
}

// StagingObstacles is Obstacles for a machine on which a run in place works.
func (m Machine) StagingObstacles() []Cause {
	if !strings.Contains(m.read("filesystems"), "\toverlay") {
		return []Cause{{"overlayfs is not loaded", "sudo modprobe overlay, or run with --in-place"}}
	}
	return []Cause{{"overlayfs cannot use the file system of the project or the state folder", "move them to a local disk, or run with --in-place"}}
}

// coveredInProc returns a mount that hides a part of /proc, or "".
func (m Machine) coveredInProc() string {
	covering, _ := mountinfo.GetMountsFromReader(strings.NewReader(m.read("self/mountinfo")), func(mount *mountinfo.Info) (skip, stop bool) {
		// The kernel keeps these two folders empty for mounts.
		return !strings.HasPrefix(mount.Mountpoint, "/proc/") || mount.Mountpoint == "/proc/sys/fs/binfmt_misc" || mount.Mountpoint == "/proc/fs/nfsd", false
	})
	if len(covering) == 0 {
		return ""
	}
	return covering[0].Mountpoint
}

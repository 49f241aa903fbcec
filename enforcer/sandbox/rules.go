package sandbox

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// handling is what the filter does with a call.
type handling uint8

const (
	// deny fails the call with EPERM, and lists it in the receipt.
	deny handling = iota
	// absent fails it with ENOSYS and no record: programs probe for it, and fall back.
	absent
	// unsupported fails it with EAFNOSUPPORT, as a kernel without that socket family would.
	unsupported
	// observe lets the enforcer or EXEC look at the call first.
	observe
)

// comparison is how a rule tests one argument.
type comparison uint8

const (
	always comparison = iota
	hasBits
	lacksBits
	equals
	nonZero
	noneOf
)

// rule applies to a call whose argument arg passes the comparison with values.
type rule struct {
	name     string
	call     uint32
	handling handling
	when     comparison
	arg      int
	values   []uint32
}

// denied reach parts of the kernel that no namespace divides, or that would undo the sandbox's view.
func denied() []rule {
	return []rule{
		{name: "clone(CLONE_NEWUSER)", call: unix.SYS_CLONE, when: hasBits, values: []uint32{unix.CLONE_NEWUSER}},
		{name: "unshare(CLONE_NEWUSER)", call: unix.SYS_UNSHARE, when: hasBits, values: []uint32{unix.CLONE_NEWUSER}},
		{name: "socket(AF_VSOCK)", call: unix.SYS_SOCKET, when: equals, values: []uint32{unix.AF_VSOCK}},
		{name: "setns", call: unix.SYS_SETNS},
		{name: "mount", call: unix.SYS_MOUNT},
		{name: "umount2", call: unix.SYS_UMOUNT2},
		{name: "pivot_root", call: unix.SYS_PIVOT_ROOT},
		{name: "open_tree", call: unix.SYS_OPEN_TREE},
		{name: "move_mount", call: unix.SYS_MOVE_MOUNT},
		{name: "fsopen", call: unix.SYS_FSOPEN},
		{name: "fspick", call: unix.SYS_FSPICK},
		{name: "mount_setattr", call: unix.SYS_MOUNT_SETATTR},
		{name: "open_by_handle_at", call: unix.SYS_OPEN_BY_HANDLE_AT},
		{name: "add_key", call: unix.SYS_ADD_KEY},
		{name: "request_key", call: unix.SYS_REQUEST_KEY},
		{name: "keyctl", call: unix.SYS_KEYCTL},
		{name: "bpf", call: unix.SYS_BPF},
		{name: "perf_event_open", call: unix.SYS_PERF_EVENT_OPEN},
		{name: "userfaultfd", call: unix.SYS_USERFAULTFD},
		{name: "syslog", call: unix.SYS_SYSLOG},
		{name: "quotactl", call: unix.SYS_QUOTACTL},
		{name: "quotactl_fd", call: unix.SYS_QUOTACTL_FD},
	}
}

// setsUserID keeps a setuid program from being left on the host, where no mount option disarms it.
func setsUserID() []rule {
	mode := func(name string, call uint32, arg int) rule {
		return rule{name: name + "(S_ISUID)", call: call, when: hasBits, arg: arg, values: []uint32{unix.S_ISUID}}
	}
	list := []rule{
		mode("fchmod", unix.SYS_FCHMOD, 1), mode("fchmodat", unix.SYS_FCHMODAT, 2), mode("fchmodat2", unix.SYS_FCHMODAT2, 2),
		mode("openat", unix.SYS_OPENAT, 3), mode("mknodat", unix.SYS_MKNODAT, 2),
	}
	for _, old := range olderModeCalls() {
		list = append(list, mode(old.name, old.call, old.arg))
	}
	return list
}

func rules(spec *Spec) []rule {
	list := append(denied(),
		// The filter cannot read clone3's flags, nor see what io_uring does.
		rule{call: unix.SYS_CLONE3, handling: absent},
		rule{call: unix.SYS_IO_URING_SETUP, handling: absent},
		rule{call: unix.SYS_IO_URING_ENTER, handling: absent},
		rule{call: unix.SYS_IO_URING_REGISTER, handling: absent},
		rule{call: unix.SYS_CONNECT, handling: observe},
		rule{call: unix.SYS_SENDTO, handling: observe, when: nonZero, arg: 4},
	)
	families := []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		list = append(list, rule{call: call, handling: unsupported, when: noneOf, values: families})
	}
	if spec.writesHost() {
		list = append(append(list, setsUserID()...), rule{call: unix.SYS_OPENAT2, handling: absent})
	}
	if slices.ContainsFunc(spec.Entries, func(e Entry) bool { return e.Kind == Overlay && e.View != "" }) {
		for _, call := range renameCalls() {
			list = append(list, rule{call: call, handling: observe})
		}
	}
	for _, r := range chmodCalls() {
		list = append(list, rule{call: r.call, handling: observe, when: lacksBits, arg: r.arg, values: []uint32{unix.S_ISUID}})
	}
	if !spec.WatchExec {
		return list
	}
	for _, call := range notify.ExecCalls() {
		r := rule{call: uint32(call.Number), handling: observe}
		if call.Equals != 0 {
			r.when, r.arg, r.values = equals, call.Arg, []uint32{call.Equals}
		}
		list = append(list, r)
	}
	return list
}

// deniedName names a call that the filter sent to be denied.
func deniedName(call int32) string {
	for _, r := range append(denied(), setsUserID()...) {
		if r.handling == deny && r.call == uint32(call) {
			return r.name
		}
	}
	return "unknown"
}

package notify

import "golang.org/x/sys/unix"

// Arch is this machine's value of Notification.Arch.
const Arch = unix.AUDIT_ARCH_AARCH64

// ExecCalls lists what EXEC needs notified. glibc and musl start with
// set_tid_address; Go counts the CPUs, with a mask of a size all its own.
func ExecCalls() []Call {
	const goMaskBytes = 8192
	return []Call{
		{Name: "execve", Number: unix.SYS_EXECVE, Stage: Attempt},
		{Name: "execveat", Number: unix.SYS_EXECVEAT, Stage: Attempt},
		{Name: "set_tid_address", Number: unix.SYS_SET_TID_ADDRESS, Stage: Startup},
		{Name: "sched_getaffinity", Number: unix.SYS_SCHED_GETAFFINITY, Stage: LikelyStartup, Arg: 1, Equals: goMaskBytes},
	}
}

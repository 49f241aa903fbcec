package notify

import "golang.org/x/sys/unix"

// Arch is this machine's value of Notification.Arch.
const Arch = unix.AUDIT_ARCH_X86_64

// ExecCalls lists what EXEC needs notified. glibc, musl and Go all start by setting the thread pointer.
func ExecCalls() []Call {
	const archSetFS = 0x1002
	return []Call{
		{Name: "execve", Number: unix.SYS_EXECVE, Stage: Attempt},
		{Name: "execveat", Number: unix.SYS_EXECVEAT, Stage: Attempt},
		{Name: "arch_prctl", Number: unix.SYS_ARCH_PRCTL, Stage: Startup, Arg: 0, Equals: archSetFS},
	}
}

package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

func renameCalls() []uint32 { return []uint32{unix.SYS_RENAME, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2} }

func chmodCalls() []rule {
	return []rule{{call: unix.SYS_FCHMODAT, arg: 2}, {call: unix.SYS_CHMOD, arg: 1}}
}

func olderModeCalls() []rule {
	return []rule{
		{name: "chmod", call: unix.SYS_CHMOD, arg: 1}, {name: "creat", call: unix.SYS_CREAT, arg: 1},
		{name: "mknod", call: unix.SYS_MKNOD, arg: 1}, {name: "open", call: unix.SYS_OPEN, arg: 2},
	}
}

// renameArguments returns a rename's arguments as renameat2 takes them.
func renameArguments(n *notify.Notification) [6]uint64 {
	if n.Syscall == unix.SYS_RENAME {
		here := int64(unix.AT_FDCWD)
		return [6]uint64{uint64(here), n.Args[0], uint64(here), n.Args[1]}
	}
	return withRenameFlags(n)
}

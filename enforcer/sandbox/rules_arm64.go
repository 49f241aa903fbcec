package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

func renameCalls() []uint32 { return []uint32{unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2} }

func chmodCalls() []rule { return []rule{{call: unix.SYS_FCHMODAT, arg: 2}} }

func olderModeCalls() []rule { return nil }

// renameArguments returns a rename's arguments as renameat2 takes them.
func renameArguments(n *notify.Notification) [6]uint64 { return withRenameFlags(n) }

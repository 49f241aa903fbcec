package sandbox

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// chmodAt holds the arguments of fchmodat.
type chmodAt struct{ base, path, mode uint64 }

// asChmod recognises a chmod by name. One that sets S_ISUID is notified only to be denied.
func asChmod(n *notify.Notification) (chmodAt, bool) {
	for _, r := range chmodCalls() {
		if r.call == uint32(n.Syscall) {
			here := int64(unix.AT_FDCWD)
			call := chmodAt{uint64(here), n.Args[r.arg-1], n.Args[r.arg]}
			if r.call == unix.SYS_FCHMODAT {
				call.base = n.Args[0]
			}
			return call, call.mode&unix.S_ISUID == 0
		}
	}
	return chmodAt{}, false
}

// chmod succeeds without the kernel if a file in the root has that mode
// already, as when npm installs a bin script. Through the kernel, it would
// leave the same traces as a change that was undone.
func (m *mover) chmod(n *notify.Notification, call chmodAt) error {
	file, err := locate(n, int32(call.base), call.path)
	if err != nil {
		return errLeftToKernel
	}
	defer unix.Close(file.folder)
	stat := file.stat()
	mayChange := int(stat.Uid) == os.Geteuid() || m.commands != 0
	if stat.Mode != unix.S_IFREG|uint16(call.mode)&^unix.S_IFMT || !mayChange || !slices.Contains(m.views, stat.Mnt_id) {
		return errLeftToKernel
	}
	return nil
}

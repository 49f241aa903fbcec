package scope

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

// IsShut reports whether err is only that the folder at path is another user's,
// who lets nobody in, as with a container's data volume. The command cannot enter it either.
func IsShut(action *receipt.Action, root source.Folder, path receipt.Path, err error) bool {
	if !errors.Is(err, unix.EACCES) || action.Sandbox.FileOverride {
		return false
	}
	var stat unix.Stat_t
	_, err = source.At(root, path, func(folder source.Folder, name string) (struct{}, error) {
		return struct{}{}, unix.Fstatat(int(folder.(source.Descriptor)), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	})
	// With an ACL, the group's bits bound what any named user may do.
	return err == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR && int(stat.Uid) != os.Geteuid() && stat.Mode&0o011 == 0
}

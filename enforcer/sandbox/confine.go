package sandbox

import (
	"errors"
	"fmt"
	"os"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/privilege"
)

// confinement is what confine has put in force.
type confinement struct {
	listener *os.File
	landlock int
}

// confine restricts the calling thread, and all that it starts, for good.
func confine(spec *Spec, writable []part) (c confinement, err error) {
	var kept privilege.Capabilities
	if spec.FileOverride {
		kept = privilege.OverFiles
	}
	if err := dropCapabilities(kept); err != nil {
		return c, fmt.Errorf("drop capabilities: %w", err)
	}
	if c.landlock, err = restrictWrites(writable); err != nil {
		return c, fmt.Errorf("apply Landlock: %w", err)
	}
	if c.listener, err = install(compile(rules(spec))); errors.Is(err, unix.EBUSY) {
		return c, errors.New("install the seccomp filter: another supervisor already listens to this process, and the kernel allows one; run bailiff outside it")
	} else if err != nil {
		return c, fmt.Errorf("install the seccomp filter: %w; the kernel needs CONFIG_SECCOMP_FILTER", err)
	}
	return c, nil
}

func dropCapabilities(kept privilege.Capabilities) error {
	// Root regains its bounding set at each exec. EINVAL marks the end of the kernel's list.
	for _, capability := range (^kept).List() {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	// An empty inheritable set empties the ambient one too.
	return errors.Join(privilege.Set(kept, kept), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// The Landlock ABI versions that brought what the sandbox uses.
const (
	// Before this one, Landlock refused every rename between folders.
	landlockRefer   = 2
	landlockScopes  = 6
	landlockSockets = 9
)

// restrictWrites backs the read-only mounts with Landlock, which also keeps the
// command from the host's sockets inside mounted folders. It returns the ABI version.
func restrictWrites(writable []part) (int, error) {
	const onFiles = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	const onFolders = onFiles | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil || abi < landlockRefer {
		return 0, nil // the receipt says that there was none
	}
	// No rule allows a device node, so a whiteout cannot be forged either.
	attributes := landlock.RulesetAttr{HandledAccessFS: onFolders | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK}
	if abi >= landlockScopes {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	var outsideSockets uint64
	if abi >= landlockSockets {
		outsideSockets = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		attributes.HandledAccessFS |= outsideSockets
	}
	ruleset, err := landlock.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(ruleset)
	for _, p := range writable {
		rule := landlock.PathBeneathAttr{ParentFd: p.mount, AllowedAccess: onFolders}
		if !isFolder(p.mount) {
			if rule.AllowedAccess = onFiles; p.Kind == Writable {
				rule.AllowedAccess |= outsideSockets // a socket that was granted by name
			}
		}
		if err := landlock.LandlockAddPathBeneathRule(ruleset, &rule, 0); err != nil {
			return 0, fmt.Errorf("%s: %w", p.Path, err)
		}
	}
	return abi, landlock.LandlockRestrictSelf(ruleset, 0)
}

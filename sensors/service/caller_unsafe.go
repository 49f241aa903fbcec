package service

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

const neededPowers = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID

type capabilities struct {
	header unix.CapUserHeader
	sets   [2]unix.CapUserData
}

func noCapabilities() *capabilities {
	return &capabilities{header: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}}
}

func checkPowers() error {
	held := noCapabilities()
	if err := unix.Capget(&held.header, &held.sets[0]); err != nil {
		return err
	}
	if held.sets[0].Effective&neededPowers != neededPowers {
		return errors.New("the service needs CAP_SETUID and CAP_SETGID, to read files with each caller's rights and no more\n" +
			"start it with the unit bailiff-sensors.service, or as docs/operator.md shows with setpriv")
	}
	return nil
}

func peerGroups(socket int) ([]int, error) {
	const idBytes = 4
	for room := uint32(64 * idBytes); ; {
		ids := make([]uint32, room/idBytes)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(socket), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&ids[0])), uintptr(unsafe.Pointer(&room)), 0)
		if errno == unix.ERANGE {
			continue // room now holds what is needed
		} else if errno != 0 {
			return nil, errno
		}
		groups := make([]int, room/idBytes)
		for i := range groups {
			groups[i] = int(ids[i])
		}
		return groups, nil
	}
}

// impersonate gives every thread the caller's rights. File access goes by the
// effective ids; kill(2) goes by the target's real and saved user, and ptrace(2) by all three.
func (who caller) impersonate() error {
	const keep = -1
	err := errors.Join(
		syscall.Setgroups(who.groups),
		syscall.Setresgid(keep, int(who.group), keep),
		syscall.Setresuid(keep, int(who.user), keep),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
	none := noCapabilities()
	var pinner runtime.Pinner
	pinner.Pin(none)
	defer pinner.Unpin()
	if _, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&none.header)), uintptr(unsafe.Pointer(&none.sets[0])), 0); errno != 0 {
		err = errors.Join(err, errno)
	}
	if err != nil {
		return fmt.Errorf("take on the rights of user %d: %w", who.user, err)
	}
	return nil
}

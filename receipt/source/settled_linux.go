package source

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// writebackTime is when the kernel has surely written a dirty page out. Until
// then, a mapping can write to that page again and leave the ctime as it is.
const writebackTime = time.Minute

// stamping is how far a file system's ctime can be believed.
type stamping uint8

const (
	// stampsUnreliably covers tmpfs, where a write through a mapping sets no time, and all that is not known.
	stampsUnreliably stamping = iota
	stampsWrites
	// stampsAndLeases also grants a read lease only if no writer or writable mapping exists.
	stampsAndLeases
)

const zfsMagic = 0x2fc12fc1

// stampings maps a device to its stamping.
var stampings sync.Map

func (f *descriptorFile) stamping() stamping {
	if known, ok := stampings.Load(f.raw.Dev); ok {
		return known.(stamping)
	}
	var system unix.Statfs_t
	found := stampsUnreliably
	if unix.Fstatfs(f.fd, &system) == nil {
		switch uint32(system.Type) {
		case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
			found = stampsAndLeases
		case unix.OVERLAYFS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfsMagic:
			found = stampsWrites
		}
	}
	stampings.Store(f.raw.Dev, found)
	return found
}

func (f *descriptorFile) Settled() bool {
	stat, now := f.Stat(), CoarseNow()
	switch stamping := f.stamping(); {
	case stamping == stampsUnreliably || stat.changedSince(now):
		return false
	case now-stat.Changed > int64(writebackTime):
		return true
	default:
		return stamping == stampsAndLeases && f.hasNoWriter()
	}
}

// ownStat implements stamped. No mapping can change a folder, so one tick of the clock settles it.
func (d Descriptor) ownStat() (Stat, bool) {
	now, f := CoarseNow(), descriptorFile{fd: int(d)}
	if unix.Fstat(f.fd, &f.raw) != nil {
		return Stat{}, false
	}
	stat := f.Stat()
	return stat, f.stamping() != stampsUnreliably && !stat.changedSince(now)
}

func (f *descriptorFile) hasNoWriter() bool {
	if _, err := unix.FcntlInt(uintptr(f.fd), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return false
	}
	_, err := unix.FcntlInt(uintptr(f.fd), unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}

// CoarseNow reads the clock that stamps files. No later change gets an earlier ctime.
func CoarseNow() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // fails only for an unknown clock
	return now.Nano()
}

// keepsFractions tells a time that merely fell on a whole second, as one tick
// in 250 does on some machines, from a file system that keeps no more. Apart
// from FAT, those that record a birth time keep nanoseconds.
func keepsFractions(fd int) bool {
	var stat unix.Statx_t
	var system unix.Statfs_t
	return unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) == nil && stat.Mask&unix.STATX_BTIME != 0 &&
		unix.Fstatfs(fd, &system) == nil && system.Type != unix.MSDOS_SUPER_MAGIC && system.Type != unix.EXFAT_SUPER_MAGIC
}

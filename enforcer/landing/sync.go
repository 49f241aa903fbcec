package landing

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

func (p *planner) arrivingSource() (paths []receipt.Path) {
	for path, c := range p.arriving {
		if c.Precious && c.After.Type == receipt.File {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Each fsync waits for the disk, and one syncfs for everyone's writes. Past this many files the latter is the better bet.
const maxSyncedSingly = 512

// syncFiles keeps a power cut from leaving empty files where source was: the overlay ignored the command's own fsyncs.
func syncFiles(in *cursor, paths []receipt.Path) error {
	if len(paths) > maxSyncedSingly {
		return os.NewSyscallError("syncfs", unix.Syncfs(in.top()))
	}
	// With every write under way first, one commit of the file system's journal serves them all.
	startWriting := func(file *os.File) error {
		_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // only a hint
		return nil
	}
	for _, step := range []func(*os.File) error{startWriting, (*os.File).Sync} {
		for _, path := range paths {
			at, err := in.reach(path, false)
			if err != nil {
				return err
			}
			file, err := at.open(unix.O_RDONLY)
			if err != nil {
				return err
			}
			if err := errors.Join(step(file), file.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

package sandbox

import (
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// boundTasks stops a fork loop where there is no cgroup to do it. RLIMIT_NPROC would not bind root.
func boundTasks(limit int, exceeded *atomic.Bool) {
	const interval = 20 * time.Millisecond
	counted := 0
	for lowest := hostTasks(); ; time.Sleep(interval) {
		// The host's total is cheap to read, and says when a count could be worth its cost.
		total := hostTasks()
		if lowest = min(lowest, total); counted+total-lowest <= limit {
			continue
		}
		if counted, lowest = ownTasks(), total; counted > limit {
			exceeded.Store(true)
			_ = unix.Kill(everyone, unix.SIGKILL) // there may be none
			return
		}
	}
}

func hostTasks() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only on a bad address
	return int(info.Procs)
}

func ownTasks() (count int) {
	processes, _ := filepath.Glob("/proc/[1-9]*") // the pattern is valid
	for _, process := range processes {
		// A task folder has a link for each thread, beside "." and its name.
		var stat unix.Stat_t
		if unix.Stat(process+"/task", &stat) == nil {
			count += int(stat.Nlink) - 2
		}
	}
	return count
}

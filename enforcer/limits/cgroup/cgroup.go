// Package cgroup is the work of bailiff-limits: one control group, v1 or v2, for one run.
package cgroup

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/containerd/cgroups/v3"
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/limits"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	pollInterval = 25 * time.Millisecond
	// drainTime is how long the killed processes of a sandbox may take to leave.
	drainTime = 30 * time.Second
	// cpuPeriod is in microseconds. The kernel accepts no quota under a hundredth of it.
	cpuPeriod = 100_000
	// spareThreads is room for init, which shares the group and starts threads as it needs them.
	// The kernel holds the command to its limit plus this, and watch to the limit itself.
	spareThreads = 6
)

// group is the folders of a control group: one for each controller on v1, and the same one on v2.
type group struct {
	memory, pids, cpu string
	// events and peak name the memory controller's files, which differ between versions.
	events, peak string
}

// Serve answers one limits.Group, and removes the control group when that closes or dies.
func Serve(conn *net.UnixConn) error {
	request, _, err := protocol.Receive[limits.Request](conn)
	if err != nil {
		return err
	}
	g, err := confine(request)
	if err != nil {
		_ = g.remove(0)
		return protocol.Send(conn, limits.Result{Failure: "the limits cannot be enforced: " + err.Error(), Final: true}, nil)
	}
	// From here on the enforcer may be gone, and the group must be removed all the same.
	_ = protocol.Send(conn, limits.Result{}, nil)
	if ending := g.watch(conn, request); ending != "" {
		_ = protocol.Send(conn, limits.Result{Ending: ending}, nil)
		_, _ = conn.Read(make([]byte, 1))
	}
	result := limits.Result{Ending: g.ending(), PeakMemoryBytes: number(g.memory, g.peak, ""), Final: true}
	if err := g.remove(drainTime); err != nil {
		result.Failure = err.Error()
	}
	return protocol.Send(conn, result, nil)
}

func confine(request limits.Request) (group, error) {
	bounds := request.Limits
	if bounds.MilliCPUs > 0 && bounds.MilliCPUs < 10 {
		return group{}, errors.New("the kernel takes no less than --cpus 0.01")
	}
	if bounds.Pids > 0 {
		const mostPids = 1 << 22
		bounds.Pids = min(min(bounds.Pids, mostPids)+threadsOf(request.PID)+spareThreads, mostPids)
	}
	if cgroups.Mode() == cgroups.Unified {
		return confineV2("bailiff-"+string(request.Run), bounds, request.PID)
	}
	return confineV1("bailiff-"+string(request.Run), bounds, request.PID)
}

func threadsOf(pid int) int64 {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return int64(len(threads))
}

func cpuQuota(bounds receipt.Limits) int64 { return bounds.MilliCPUs * (cpuPeriod / 1000) }

// watch returns the first limit that is hit, or "" once the enforcer has finished.
func (g group) watch(conn *net.UnixConn, request limits.Request) receipt.Ending {
	defer conn.SetReadDeadline(time.Time{}) //nolint:errcheck // a closed connection needs none
	for wasOver := false; ; {
		_ = conn.SetReadDeadline(time.Now().Add(pollInterval))
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			return ""
		}
		if ending := g.ending(); ending != "" {
			return ending
		}
		// The two counts are not taken at one instant, so one reading proves nothing.
		over := g.pids != "" && number(g.pids, "pids.current", "")-threadsOf(request.PID) > request.Limits.Pids
		if over && wasOver {
			return receipt.EndProcessLimit
		}
		wasOver = over
	}
}

func (g group) ending() receipt.Ending {
	switch {
	case number(g.memory, g.events, "oom_kill ") > 0:
		return receipt.EndOutOfMemory
	case number(g.pids, "pids.events", "max ") > 0:
		return receipt.EndProcessLimit
	}
	return ""
}

// number returns the value after label in one of a controller's files, or 0 if there is none.
func number(folder, file, label string) int64 {
	if folder == "" {
		return 0
	}
	content, _ := os.ReadFile(folder + "/" + file)
	for line := range strings.Lines(string(content)) {
		if digits, ok := strings.CutPrefix(line, label); ok {
			value, _ := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
			return value
		}
	}
	return 0
}

// remove waits for up to patience for the group to be empty.
func (g group) remove(patience time.Duration) error {
	deadline := time.Now().Add(patience)
	var failures error
	for _, folder := range []string{g.memory, g.pids, g.cpu} {
		err := unix.Rmdir(folder)
		for ; errors.Is(err, unix.EBUSY) && time.Now().Before(deadline); err = unix.Rmdir(folder) {
			time.Sleep(2 * time.Millisecond)
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			failures = errors.Join(failures, fmt.Errorf("remove the control group %s: %w", folder, err))
		}
	}
	return failures
}

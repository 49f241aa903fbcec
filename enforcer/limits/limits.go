// Package limits bounds a sandbox's memory, processes and CPU time with a control group.
//
// The group belongs to a helper program, bailiff-limits. Only runs that ask for
// a limit pay for its libraries, and it outlives an enforcer that is killed, to
// remove the group.
package limits

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Program is the helper's name.
const Program = "bailiff-limits"

// Request asks the helper to confine a process, and whatever it starts from then on.
type Request struct {
	Run    receipt.RunID
	Limits receipt.Limits
	PID    int
}

// Result is the helper's account of the group. It sends one when the process is
// confined, one when a limit is first hit, and one after the enforcer's last word.
type Result struct {
	// Ending is EndOutOfMemory or EndProcessLimit once that limit was hit, and "" before.
	Ending receipt.Ending
	// PeakMemoryBytes is 0 without a memory limit, and on cgroup v2 before Linux 5.19.
	PeakMemoryBytes int64
	Failure         string
	Final           bool
}

// Group is the limits of one run. A nil Group enforces nothing.
type Group struct {
	request  Request
	helper   *exec.Cmd
	conn     *net.UnixConn
	exceeded chan struct{}
	done     chan struct{}
	result   Result
}

// Needed reports whether limits holds one that takes a control group.
func Needed(limits receipt.Limits) bool {
	return limits.MemoryBytes > 0 || limits.Pids > 0 || limits.MilliCPUs > 0
}

// Start starts the helper at path, or returns nil if no group is Needed.
func Start(path string, run receipt.RunID, limits receipt.Limits) (*Group, error) {
	if !Needed(limits) {
		return nil, nil
	}
	conn, theirs, err := protocol.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	helper := &exec.Cmd{Path: path, Dir: "/", ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := helper.Start(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("start %s: %w", Program, err)
	}
	return &Group{request: Request{Run: run, Limits: limits}, helper: helper, conn: conn, exceeded: make(chan struct{})}, nil
}

// Add confines the sandbox's init, once, before it starts the command. Its own
// threads do not count against the limit. An error refuses the run.
func (g *Group) Add(pid int) error {
	if g == nil {
		return nil
	}
	g.request.PID = pid
	if err := protocol.Send(g.conn, g.request, nil); err != nil {
		return fmt.Errorf("%s: %w", Program, err)
	}
	if first := g.receive(); first.Failure != "" {
		return errors.New(first.Failure)
	}
	g.done = make(chan struct{})
	go func() {
		defer close(g.done)
		if g.result = g.receive(); g.result.Ending != "" {
			close(g.exceeded)
		}
		if ending := g.result.Ending; !g.result.Final {
			g.result = g.receive()
			g.result.Ending = ending
		}
	}()
	return nil
}

func (g *Group) receive() Result {
	result, _, err := protocol.Receive[Result](g.conn)
	if err != nil {
		return Result{Failure: fmt.Sprintf("%s stopped answering: %v", Program, err), Final: true}
	}
	return result
}

// Exceeded is closed when the memory or process limit is hit. The enforcer then ends the sandbox.
func (g *Group) Exceeded() <-chan struct{} {
	if g == nil {
		return nil
	}
	return g.exceeded
}

// Finish removes the group, once init has been killed. It may be called again.
func (g *Group) Finish() (Result, error) {
	if g == nil {
		return Result{}, nil
	}
	if g.helper.ProcessState == nil {
		_ = g.conn.CloseWrite() // a helper that is gone shows in the result
		if g.done != nil {
			<-g.done
		}
		_ = g.helper.Wait()
		g.conn.Close()
	}
	if g.result.Failure != "" {
		return g.result, errors.New(g.result.Failure)
	}
	return g.result, nil
}

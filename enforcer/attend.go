package enforcer

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer/diagnosis"
	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/receipt"
)

const (
	// A terminal signals the whole process group, so one key can arrive twice.
	echoWindow = 50 * time.Millisecond
	// The command is killed at the third request to end, or this long after a SIGTERM or SIGHUP.
	insistence    = 3
	gracePeriod   = 10 * time.Second
	flushPatience = 2 * time.Second
	// diskInterval is how often the free space is checked.
	diskInterval = 100 * time.Millisecond
	// diskReserve is the free space that a command may not take from the host.
	diskReserve = 512 << 20
)

func endsCommand(signal os.Signal) bool {
	return signal == unix.SIGINT || signal == unix.SIGTERM || signal == unix.SIGHUP || signal == unix.SIGQUIT || signal == unix.SIGKILL
}

// ended is a command that has run.
type ended struct {
	sandbox.Exit
	stdout, stderr *streams.Record
	diagnosis      *diagnosis.Scanner
}

// attend runs the command to its end.
func (r *run) attend() ended {
	record := func(stream state.Stream) *streams.Record {
		return streams.NewRecord(r.plan.Secrets, func() (*os.File, error) { return r.folder.CreateLog(stream) })
	}
	end := ended{stdout: record(state.Stdout), stderr: record(state.Stderr), diagnosis: new(diagnosis.Scanner)}
	if r.relay.Merged() {
		end.stdout.Reader = end.diagnosis
	} else {
		end.stderr.Reader = end.diagnosis
	}
	r.attempts.ServeDNS(r.box.Files[sandbox.Resolver])
	delete(r.box.Files, sandbox.Resolver)
	r.relay.Start(r.box.Files[sandbox.Master], end.stdout, end.stderr)
	r.box.Run()
	exits := make(chan sandbox.Exit, 1)
	go func() { exits <- r.box.Wait() }()
	end.Exit = r.watch(exits)
	r.flushOutput(end.Outcome.Ending)
	end.Outcome.Stdout, end.Outcome.Stderr = end.stdout.Close(), end.stderr.Close()
	return end
}

// flushOutput waits for the caller to take the rest of the output. A caller that
// has stopped reading holds up neither a signal nor a run that a limit has ended.
func (r *run) flushOutput(ending receipt.Ending) {
	var patience <-chan time.Time
	if ending.ByLimit() || r.askedToEnd {
		patience = time.After(flushPatience)
	}
	defer r.relay.Close()
	for flushed := r.relay.Flush(); ; {
		select {
		case <-flushed:
			return
		case <-patience:
			return
		case signal := <-r.Signals:
			if endsCommand(signal) && patience == nil {
				patience = time.After(flushPatience)
			}
		}
	}
}

// watch passes signals on and enforces the limits until the command has ended.
func (r *run) watch(exits <-chan sandbox.Exit) sandbox.Exit {
	var timeout, grace, unresponsive <-chan time.Time
	if r.action.Limits.Timeout > 0 {
		timeout = time.After(r.action.Limits.Timeout)
	}
	ticker := time.NewTicker(diskInterval)
	defer ticker.Stop()
	var limit receipt.Ending
	kill := func(cause receipt.Ending) {
		if unresponsive == nil {
			limit, unresponsive = cause, time.After(gracePeriod)
			r.box.SignalAll(unix.SIGKILL)
		}
	}
	exceeded := r.group.Exceeded()
	reserve := min(diskReserve, r.freeSpace()/8)
	requests, heard := 0, map[os.Signal]time.Time{}
	for {
		select {
		case exit := <-exits:
			// A command can fill the disk between two checks, and what it wrote last is then cut short.
			if limit == "" && !r.InPlace && r.freeSpace() < reserve {
				limit = receipt.EndDiskFull
			}
			if limit != "" {
				exit.Outcome.Ending = limit
			}
			return exit
		case <-timeout:
			kill(receipt.EndTimeout)
		case <-grace:
			kill("")
		case <-unresponsive:
			r.box.Destroy()
		case <-ticker.C:
			if r.freeSpace() < reserve {
				kill(receipt.EndDiskFull)
			}
		case <-exceeded:
			exceeded = nil
			kill("")
		case signal := <-r.Signals:
			r.askedToEnd = r.askedToEnd || endsCommand(signal)
			if signal == unix.SIGKILL {
				kill("")
				continue
			}
			if signal != unix.SIGWINCH && time.Since(heard[signal]) < echoWindow {
				continue
			}
			r.pass(signal.(unix.Signal))
			heard[signal] = time.Now()
			if (signal == unix.SIGTERM || signal == unix.SIGHUP) && grace == nil {
				grace = time.After(gracePeriod)
			}
			if endsCommand(signal) {
				if requests++; requests >= insistence {
					kill("")
				}
			}
		}
	}
}

func (r *run) pass(signal unix.Signal) {
	switch signal {
	case unix.SIGWINCH:
		r.relay.Resize()
	case unix.SIGTSTP:
		r.box.SignalAll(unix.SIGSTOP)
		r.relay.Suspended(func() { _ = unix.Kill(os.Getpid(), unix.SIGSTOP) })
		r.box.SignalAll(unix.SIGCONT)
	default:
		r.box.Signal(signal)
	}
}

// freeSpace returns what is left on the file system that takes the command's writes.
func (r *run) freeSpace() uint64 {
	folder := r.staged("")
	if r.InPlace {
		folder = r.action.Root
	}
	var stat unix.Statfs_t
	if unix.Statfs(folder, &stat) != nil {
		return 0
	}
	return stat.Bavail * uint64(stat.Bsize)
}

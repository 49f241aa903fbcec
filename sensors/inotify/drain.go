package inotify

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/sensors/protocol"
)

const (
	readBytes = 64 << 10
	// readsPerRound empties a queue of the default length, and keeps one queue's flood from starving the other.
	readsPerRound = 64
	// backlog bounds the batches that wait for the journal. Past it, the kernel's queues fill.
	backlog = 4096
	// gatherTime lets events gather, so that the command does not pay for waking the sensor at each one.
	gatherTime = time.Millisecond
)

// batch is events as the kernel wrote them.
type batch struct {
	queue queue
	data  []byte
}

// drain passes each batch of events to use, on another goroutine than the one
// that reads them. stop returns once use has had all that came before its call.
func drain(w *watcher, use func(batch)) (stop func() error, err error) {
	halt, err := protocol.NewHalt()
	if err != nil {
		return nil, err
	}
	batches, used := make(chan batch, backlog), make(chan struct{})
	var readErr error
	go func() {
		defer close(batches)
		readErr = readUntil(halt, w.instances, batches)
	}()
	go func() {
		defer close(used)
		for b := range batches {
			use(b)
		}
	}()
	return func() error {
		defer halt.Close()
		halt.Raise()
		<-used
		return readErr
	}, nil
}

func readUntil(halt protocol.Halt, instances []int, batches chan<- batch) error {
	// The thread's short time slice lets it run as soon as it wakes, however busy the command keeps the cores.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil {
		attributes.Runtime = uint64(100 * time.Microsecond)
		_ = unix.SchedSetAttr(0, attributes, 0) // only a help
	}
	waits := []unix.PollFd{halt.PollFd()}
	for _, instance := range instances {
		waits = append(waits, unix.PollFd{Fd: int32(instance), Events: unix.POLLIN})
	}
	buffer := make([]byte, readBytes)
	for {
		if _, err := unix.Poll(waits, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		last := waits[0].Revents != 0
		// Data events are read first and used last, so each finds its folder under a name that the folder has had by then.
		var rounds [queues][]batch
		for q := queue(len(instances) - 1); q >= 0; q-- {
			var err error
			if rounds[q], err = readQueue(q, instances[q], buffer, last); err != nil {
				return err
			}
		}
		for _, round := range rounds {
			for _, b := range round {
				batches <- b
			}
		}
		if last {
			return nil
		}
		if len(rounds[mainQueue]) <= 1 {
			_, _ = unix.Poll(waits[:1], int(gatherTime.Milliseconds()))
		}
	}
}

// readQueue reads a queue until it is empty. Since others may keep filling
// it, the last round reads what it held at the start, and any other a share.
func readQueue(q queue, instance int, buffer []byte, last bool) (round []batch, err error) {
	left := readsPerRound * readBytes
	if last {
		if left, err = unix.IoctlGetInt(instance, unix.TIOCINQ); err != nil {
			return nil, err
		}
	}
	for left > 0 {
		n, err := unix.Read(instance, buffer)
		if errors.Is(err, unix.EAGAIN) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("reading events: %w", err)
		}
		round, left = append(round, batch{q, append([]byte(nil), buffer[:n]...)}), left-n
		if roomLeft := n <= len(buffer)-2*unix.SizeofInotifyEvent-unix.NAME_MAX; roomLeft {
			break
		}
	}
	return round, nil
}

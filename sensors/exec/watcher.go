package exec

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol/notify"
)

// maxPending bounds the descriptors that attempts hold open.
const maxPending = 256

// attempt is an exec that was let through and whose outcome is not yet known.
type attempt struct {
	process process
	thread  int
	// caller is the program that made the call.
	caller stamp
	name   name
	target *file
	// args is read from the caller only for a file that has not yet been seen to arrive.
	args []string
}

func (a *attempt) close() {
	a.process.close()
	a.target.close()
}

// watcher follows each exec from attempt to arrival. One goroutine uses it.
type watcher struct {
	listener *notify.Listener
	ledger   *ledger
	digester *digester
	resolver resolver
	family   family
	pending  []*attempt
	// arrives holds the files whose runtime is known to announce itself.
	arrives map[stamp]bool
	// installed holds the programs that cannot change or move, which most starts are of.
	installed map[installedKey]*program
	// restricted is set under --exec, where an unseen start could change the verdict.
	restricted bool
}

func newWatcher(listener *notify.Listener, ledger *ledger, digester *digester) *watcher {
	return &watcher{
		listener: listener, ledger: ledger, digester: digester,
		family: family{}, arrives: map[stamp]bool{}, installed: map[installedKey]*program{},
	}
}

// attempted answers an execve or execveat.
func (w *watcher) attempted(n *notify.Notification) {
	w.settleBefore(int(n.Thread))
	a, err := w.examine(n)
	errno, _ := errors.AsType[unix.Errno](err)
	switch {
	case err == nil:
		w.settleOvertaken(a)
		if w.pending = append(w.pending, a); len(w.pending) > maxPending {
			w.settle(w.pending[0])
		}
	case errors.Is(err, errHidden):
		if w.listener.Valid(n.ID) {
			w.ledger.gap(receipt.GapUnreadable, "a process that the sensor may not inspect called exec")
		}
	case w.restricted:
		// The kernel would refuse it too, unless the path were swapped in the meantime.
		w.listener.Fail(n.ID, errno)
		return
	}
	w.listener.Continue(n.ID)
}

// examine returns the attempt that n makes, the errno it is bound to fail with, or errHidden.
func (w *watcher) examine(n *notify.Notification) (*attempt, error) {
	call, err := readCall(n)
	if err != nil {
		return nil, err
	}
	a := &attempt{thread: int(n.Thread), name: call.name}
	if a.target, err = w.resolver.executable(call.name); err != nil {
		return nil, err
	}
	if a.process, err = openProcessOf(a.thread); err == nil {
		a.caller, err = a.process.programOf(a.thread)
	}
	if err != nil {
		a.close()
		return nil, errHidden
	}
	if !w.arrives[a.target.stamp] {
		a.args = readArguments(n, call.argv)
	}
	return a, nil
}

// settleBefore closes the attempts that a new one from thread shows to be over.
func (w *watcher) settleBefore(thread int) {
	for _, a := range slices.Clone(w.pending) {
		switch {
		case a.thread == thread && a.process.runs(thread, a.caller):
			w.drop(a) // it failed
		case a.thread == thread, w.ledger.empty(): // the command itself must be listed first
			w.settle(a)
		}
	}
}

// settleOvertaken closes the attempts after which the process of a came to run another program, unannounced.
func (w *watcher) settleOvertaken(a *attempt) {
	for _, earlier := range slices.Clone(w.pending) {
		if earlier.process.pid == a.process.pid && !earlier.caller.sameFile(a.caller) {
			w.settle(earlier)
		}
	}
}

// arrived answers a call that a runtime makes as it starts.
func (w *watcher) arrived(n *notify.Notification) {
	defer w.listener.Continue(n.ID)
	pid := int(n.Thread)
	var over []*attempt
	for _, a := range w.pending {
		// A thread that succeeds takes over its process's id. While it has its own, its call is still to come.
		if a.process.pid == pid && (a.thread == pid || !a.process.hasThread(a.thread)) {
			over = append(over, a)
		}
	}
	if len(over) == 0 {
		if n.Stage() == notify.Startup {
			w.arrivedUnannounced(n)
		}
		return
	}
	a := over[len(over)-1]
	for _, rival := range over[:len(over)-1] {
		w.giveUp(rival)
	}
	// If the caller has died, an exec by another thread may have killed it, and that is still under way.
	if image, err := a.process.image(a.target); err == nil {
		defer image.opened.close()
		if w.listener.Valid(n.ID) {
			w.confirm(a, image)
			w.drop(a)
			return
		}
	}
	if w.listener.Valid(n.ID) {
		w.settle(a)
		w.arrivedUnannounced(n)
	}
}

// arrivedUnannounced records a program whose path named nothing when it was checked.
func (w *watcher) arrivedUnannounced(n *notify.Notification) {
	p, err := openProcessOf(int(n.Thread))
	defer p.close()
	if err != nil || p.pid != int(n.Thread) {
		return
	}
	image, err := p.image(nil)
	if err != nil {
		if w.listener.Valid(n.ID) {
			w.ledger.gap(receipt.GapUnreadable, "a program started that the sensor may not inspect")
		}
		return
	}
	defer image.opened.close()
	if !w.arrives[image.program.stamp] || !w.family.knows(image.lineage) {
		w.confirm(&attempt{process: p}, image)
	}
}

// settle records an attempt for which no arrival is to be expected any more.
func (w *watcher) settle(a *attempt) {
	if image, err := a.process.image(a.target); err == nil {
		defer image.opened.close()
		if !image.program.stamp.sameFile(a.caller) {
			w.confirm(a, image)
			delete(w.arrives, image.program.stamp)
			w.drop(a)
			return
		}
	}
	w.giveUp(a)
}

func (w *watcher) giveUp(a *attempt) {
	w.ledger.unconfirmed(w.identify(a.target, a.name), a.args)
	w.drop(a)
}

func (w *watcher) drop(a *attempt) {
	w.pending = slices.DeleteFunc(w.pending, func(other *attempt) bool { return other == a })
	a.close()
}

func (w *watcher) statement() receipt.Statement {
	// However many huge files were left pending, the statement waits for the hashing of one.
	for budget := int64(maxProgramBytes); len(w.pending) > 0; {
		a := w.pending[0]
		if budget -= a.target.stamp.size; budget < 0 && w.digester.known[a.target.stamp] == nil {
			w.digester.known[a.target.stamp] = new(receipt.Digest)
		}
		w.settle(a)
	}
	w.resolver.close()
	w.digester.wait()
	return w.ledger.statement()
}

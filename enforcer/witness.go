package enforcer

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/verifier"
)

// defaultPatience is how long a sensor may show no progress before it counts as hung.
const defaultPatience = 60 * time.Second

// witness is one sensor of the run, and what it has said.
type witness struct {
	receipt.Testimony
	sensor Sensor
	client protocol.Client
}

// dismiss ends the sensor. A cause is recorded in place of its statement.
func (w *witness) dismiss(cause error) {
	if cause != nil {
		w.Failure = cause.Error()
	}
	w.sensor.Conn.Close()
	if w.sensor.Process != nil {
		_ = w.sensor.Process.Kill() // it may have exited
	}
}

func (r *run) launchSensors() error {
	roles := []receipt.Role{receipt.RoleTreeDiff, receipt.RoleInotify, receipt.RoleExec}
	if len(r.action.Declaration.Hosts()) > 0 {
		roles = append(roles, receipt.RoleNetwork)
	}
	r.action.Sensors = slices.DeleteFunc(roles, func(role receipt.Role) bool { return slices.Contains(r.Without, role) })
	launcher := r.Launcher
	if launcher == nil {
		launcher = Local{State: r.State, Project: r.store, Program: r.self(), Network: r.sibling("bailiff-net")}
	}
	r.atEnd(func() {
		for _, w := range r.witnesses {
			if w.dismiss(nil); w.sensor.Process != nil {
				_, _ = w.sensor.Process.Wait() // its statement is all that counts
			}
		}
	})
	for _, role := range r.action.Sensors {
		sensor, err := launcher.Launch(role)
		if err != nil {
			return err
		}
		w := &witness{sensor: sensor, client: protocol.Client{Conn: sensor.Conn, Patience: cmp.Or(r.Patience, defaultPatience)}}
		if w.Role = role; r.OnProgress != nil {
			w.client.OnProgress = func(progress protocol.Progress) { r.OnProgress(role, progress) }
		}
		r.witnesses = append(r.witnesses, w)
	}
	return nil
}

// witness returns the sensor in this role, or nil if there is none or it has failed.
func (r *run) witness(role receipt.Role) *witness {
	for _, w := range r.witnesses {
		if w.Role == role && w.Failure == "" {
			return w
		}
	}
	return nil
}

// armSensors returns once every sensor is watching or has failed, and the enforcer answers the sandbox's calls.
func (r *run) armSensors() (err error) {
	var forwarded *os.File
	if r.witness(receipt.RoleExec) != nil {
		if forwarded, r.box.Files[protocol.Forward], err = os.Pipe(); err != nil {
			return err
		}
	}
	r.attempts = netgrant.NewRecorder(r.action.Declaration, r.plan.Secrets)
	if r.stopSupervising, err = r.box.Supervise(forwarded, r.attempts, r.action.Sandbox.FileOverride); err != nil {
		return err
	}
	r.stopSupervising = sync.OnceFunc(r.stopSupervising)
	r.atEnd(r.stopSupervising)

	defer r.OnAnswered()
	var arming sync.WaitGroup
	for _, w := range r.witnesses {
		arming.Go(func() {
			switch {
			case r.InPlace && w.Role == receipt.RoleTreeDiff:
				// In place, INOTIFY would take TREE_DIFF's reads for the command's.
				r.arm(w)
				r.arm(r.witness(receipt.RoleInotify))
			case !r.InPlace || w.Role != receipt.RoleInotify || slices.Contains(r.Without, receipt.RoleTreeDiff):
				r.arm(w)
			}
		})
	}
	armed := make(chan struct{})
	go func() { arming.Wait(); close(armed) }()
	for {
		select {
		case <-armed:
			r.handOver()
			return nil
		case signal := <-r.Signals:
			if endsCommand(signal) {
				for _, w := range r.witnesses {
					w.dismiss(nil)
				}
				<-armed
				return Interrupted{signal}
			}
		}
	}
}

func (r *run) arm(w *witness) {
	if w == nil {
		return
	}
	request := protocol.Arm{Role: w.Role, Action: r.action, Secrets: r.plan.Secrets, Files: protocol.Files{}}
	for handle, file := range r.box.Files {
		if receives(w.Role, handle) {
			request.Files[handle] = file
		}
	}
	switch w.Role {
	case receipt.RoleNetwork:
		request.ProxySettings = netgrant.ProxySettings(r.Environ)
	case receipt.RoleTreeDiff:
		defer r.holdTree()()
		// Without the list, what earlier runs left counts as source, which is the stricter reading.
		request.Leftovers, _ = r.store.Leftovers()
	}
	var err error
	if w.Key, err = w.client.Arm(request); err != nil {
		w.dismiss(err)
	}
}

// receives says which descriptors a sensor is given.
func receives(role receipt.Role, handle protocol.Handle) bool {
	switch handle {
	case protocol.View, protocol.GitView, protocol.Sandbox:
		return true
	case protocol.Tree, protocol.GitTree:
		return role == receipt.RoleTreeDiff
	case protocol.Upper, protocol.GitUpper:
		return role == receipt.RoleTreeDiff || role == receipt.RoleInotify
	case protocol.Listener, protocol.Forward:
		return role == receipt.RoleExec
	}
	return role == receipt.RoleNetwork && (handle == protocol.Proxy || strings.HasPrefix(string(handle), string(protocol.DirectHandle(""))))
}

// handOver closes the enforcer's copies of what only a sensor serves, so that nothing waits on a sensor that has died.
func (r *run) handOver() {
	for handle, file := range r.box.Files {
		if handle == protocol.Forward || (receives(receipt.RoleNetwork, handle) && !receives(receipt.RoleExec, handle)) {
			file.Close()
			delete(r.box.Files, handle)
		}
	}
}

// holdTree keeps other runs from landing half-way through TREE_DIFF's walk.
func (r *run) holdTree() (release func()) {
	release, err := r.store.Lock(state.Shared)
	if err != nil {
		return func() {} // the sensor then reports whatever changed under it
	}
	return release
}

// hearSensors collects the statements.
func (r *run) hearSensors() []receipt.Testimony {
	defer r.OnAnswered()
	var others sync.WaitGroup
	for _, role := range []receipt.Role{receipt.RoleExec, receipt.RoleNetwork} {
		w := r.witness(role)
		others.Go(func() { w.finish(protocol.Finish{}) })
	}
	// INOTIFY goes first: it must not see TREE_DIFF read the changes, and its events say which classes are needed.
	var events *receipt.EventReport
	if sealed := r.witness(receipt.RoleInotify).finish(protocol.Finish{}); sealed != nil {
		if statement, _, err := receipt.Open[receipt.Statement](sealed); err == nil {
			events = statement.Events
		}
	}
	release := r.holdTree()
	r.witness(receipt.RoleTreeDiff).finish(protocol.Finish{Classify: verifier.NeedsClass(&r.action, events), Found: verifier.Found(events)})
	release()
	others.Wait()
	testimonies := make([]receipt.Testimony, len(r.witnesses))
	for i, w := range r.witnesses {
		testimonies[i] = w.Testimony
		testimonies[i].Failure = r.plan.Secrets.Mask(w.Failure)
	}
	return testimonies
}

func (w *witness) finish(request protocol.Finish) []byte {
	if w == nil {
		return nil
	}
	var err error
	w.Statement, err = w.client.Finish(request)
	w.dismiss(err)
	return w.Statement
}

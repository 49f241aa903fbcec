// Package enforcer carries out one run: it builds the sandbox, has the sensors
// witness the command, grades their statements with the verifier's code, lands
// or withholds the changes, and seals the receipt.
package enforcer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/limits"
	"github.com/bailiff/bailiff/enforcer/logspool"
	"github.com/bailiff/bailiff/enforcer/netgrant"
	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/sandbox"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/enforcer/toolchain"
	"github.com/bailiff/bailiff/enforcer/turnchain"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/verifier"
)

// Request is one run as its caller asks for it. An ordinary user's process calls privilege.Acquire first.
type Request struct {
	project.Request
	Project project.Options
	State   state.Folder
	// Program is the path of `bailiff`, beside which its other programs lie. The default is the running program.
	Program string
	// Environ is the caller's environment.
	Environ         []string
	InPlace, NoLand bool
	Challenge       []byte
	// LogURL, if set, names a transparency log, and Copies the files in which the caller will keep the receipt.
	LogURL string
	Copies []string

	Streams streams.Caller
	// Signals are passed on to the command. Before it starts, one gives the run up.
	Signals <-chan os.Signal
	// OnPrepared, if set, is called when Signals begins to be read. Until then, killing the process loses nothing.
	OnPrepared func()
	// Notef, if set, hears what the user should be told.
	Notef func(format string, args ...any)
	// OnProgress, if set, hears how a slow sensor is doing, and OnAnswered when none is awaited any more.
	OnProgress func(receipt.Role, protocol.Progress)
	OnAnswered func()

	// Launcher provides the sensors. The default starts them as children.
	Launcher Launcher
	// Without leaves sensors out, and the receipt then says that they were missing.
	Without []receipt.Role
	// Patience is how long a sensor may show no progress. The default is a minute.
	Patience time.Duration
}

// Result is a run whose command was started.
type Result struct {
	// Report is graded against the keys that the sensors announced.
	Report *verifier.Report
	Sealed []byte
	// Proof places the receipt in the log, unless there is none or it was down.
	Proof []byte
	// Trouble says why changes that were meant to land did not.
	Trouble error
	// Undelivered says why some of the output did not reach the caller, who still wanted it.
	Undelivered error
	// Hints may explain why the command failed.
	Hints []string
}

// Interrupted is the error of a run that a signal ended before its command started.
type Interrupted struct{ Signal os.Signal }

func (i Interrupted) Error() string { return fmt.Sprintf("%v before the command started", i.Signal) }

// run is the state of one Run.
type run struct {
	Request
	project *project.Project
	plan    *project.Plan
	store   state.Project
	key     receipt.PrivateKey
	action  receipt.Action

	folder    *state.Run
	tools     *toolchain.Plan
	staging   staging
	box       *sandbox.Sandbox
	group     *limits.Group
	relay     *streams.Relay
	witnesses []*witness
	attempts  *netgrant.Recorder
	turn      *turnchain.Member
	log       logspool.Spool
	// expected holds the state of each expectation's target before the command.
	expected   []fileState
	hidden     []receipt.Path
	askedToEnd bool
	// stopSupervising may be called again.
	stopSupervising func()

	cleanUps []func()
}

// Run carries out request. Without a Result the run was refused, and nothing
// ran. An error beside a Result means that the receipt could not be stored.
func Run(request Request) (*Result, error) {
	r := &run{Request: request}
	if r.Notef == nil {
		r.Notef = func(string, ...any) {}
	}
	if r.OnAnswered == nil {
		r.OnAnswered = func() {}
	}
	defer func() {
		for _, cleanUp := range slices.Backward(r.cleanUps) {
			cleanUp()
		}
	}()
	// Making namespaces is the slowest step, and needs nothing from the others.
	start := sync.OnceValues(func() (*sandbox.Sandbox, error) { return sandbox.Start(r.self()) })
	go func() { _, _ = start() }()
	r.atEnd(func() {
		if box, err := start(); err == nil {
			box.Close()
		}
	})
	err := r.resolve()
	if err == nil {
		err = r.launchSensors()
	}
	if err == nil {
		err = r.prepare(start)
	}
	if err == nil {
		err = r.begin()
	}
	if err != nil {
		return nil, err
	}
	return r.conclude(r.attend())
}

func (r *run) atEnd(cleanUp func()) { r.cleanUps = append(r.cleanUps, cleanUp) }

func (r *run) self() string { return cmp.Or(r.Program, privilege.Self) }

// sibling returns the path of another of bailiff's programs. PATH is never searched, since a project can add to it.
func (r *run) sibling(name string) string {
	program := r.Program
	if program == "" {
		program, _ = os.Executable() // starting the sibling then fails, and says so
	}
	return filepath.Join(filepath.Dir(program), name)
}

// resolve works out what will run, and refuses what must not.
func (r *run) resolve() (err error) {
	r.Project.State = string(r.State)
	if r.project, err = project.Open(r.Project); err != nil {
		return err
	}
	if r.plan, err = r.project.Resolve(r.Request.Request); err != nil {
		return err
	}
	if len(r.plan.Command) == 0 {
		return errors.New("there is no command; put one after --, as in `bailiff run -- make test`")
	}
	r.action = receipt.Action{
		Challenge: r.Challenge, Started: receipt.Now(), Command: r.plan.Secrets.MaskAll(r.plan.Command), Tool: r.plan.Tool,
		Root: r.project.Root, Dir: r.plan.Dir, GitFolder: r.project.GitFolder, Mode: receipt.Staged,
		Declaration: r.plan.Declaration, Grants: r.plan.Grants, Limits: r.plan.Limits,
		Redirects: redirects(r.project.Root, r.Streams),
	}
	if r.InPlace {
		r.action.Mode = receipt.InPlace
	}
	_, _ = rand.Read(r.action.Nonce[:]) // it never fails
	if err := cmp.Or(r.action.Validate(), r.guard()); err != nil {
		return err
	}
	if r.project.GitNote != "" {
		r.Notef("%s", r.project.GitNote)
	}
	if r.store, err = r.State.Project(r.project.Root); err != nil {
		return err
	}
	landing.Recover(r.State, r.Notef)
	if err := r.findHidden(); err != nil {
		return err
	}
	return passport.Admit(r.State, r.project.Root, r.plan)
}

// prepare builds the sandbox, and so completes the action.
func (r *run) prepare(start func() (*sandbox.Sandbox, error)) (err error) {
	if r.folder, err = r.State.Begin(r.action.ID()); err != nil {
		return err
	}
	r.atEnd(r.folder.Abandon)
	if r.relay, err = streams.Open(r.Streams); err != nil {
		return err
	}
	r.atEnd(r.relay.Close)
	spec, err := r.layOut()
	if err != nil {
		return err
	}
	if r.key, err = r.State.Keyring().Key(receipt.RoleEnforcer); err != nil {
		return err
	}
	if r.box, err = start(); err != nil {
		return err
	}
	if err := r.box.Build(spec, r.relay.Files); err != nil {
		return err
	}
	r.action.Sandbox.Landlock = r.box.Landlock
	if r.group, err = limits.Start(r.sibling(limits.Program), r.action.ID(), r.action.Limits); err != nil {
		return err
	}
	r.atEnd(func() {
		r.box.Close()
		_, _ = r.group.Finish() // conclude has reported it
	})
	if err := r.group.Add(r.box.PID()); err != nil {
		return err
	}
	return r.openTrees()
}

// begin records the intent and arms the sensors. After it, nothing refuses the run.
func (r *run) begin() (err error) {
	if r.OnPrepared != nil {
		r.OnPrepared()
	}
	if r.turn, err = turnchain.Join(r.State, &r.action); err != nil {
		return err
	}
	r.atEnd(r.turn.Leave)
	if err := r.folder.RecordIntent(r.key, &r.action); err != nil {
		return err
	}
	r.expected = r.expectedStates()
	if err := r.armSensors(); err != nil {
		return err
	}
	if r.LogURL != "" {
		r.log = logspool.Spool{State: string(r.State), URL: r.LogURL, Helper: r.sibling("bailiff-log"), Notef: r.Notef}
	}
	return r.log.Intent(&r.action)
}

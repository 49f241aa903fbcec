package fault

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/streams"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// EnforcerName is the name under which the harness's program enforces a Job, given as JSON.
const EnforcerName = "bailiff-faulty-enforcer"

// patience is short only where a sensor is meant to hang, so that a busy machine fails no other case.
const patience = time.Second

// Job is one run with faulty sensors.
type Job struct {
	Plan Plan
	// Program is the path of `bailiff`.
	Program string
	State   state.Folder
	Root    string
	// Policy is a file whose Tool is run.
	Policy, Tool string
	InPlace      bool
	Challenge    []byte
	// Receipt is where the receipt goes. Until then it holds that of an earlier run, if there was one.
	Receipt string
}

func enforce(encoded string) error {
	var job Job
	if err := errors.Join(json.Unmarshal([]byte(encoded), &job), privilege.Acquire()); err != nil {
		return err
	}
	request := enforcer.Request{
		Request: project.Request{Tool: job.Tool}, Project: project.Options{Root: job.Root, Policy: job.Policy},
		State: job.State, Program: job.Program, Environ: os.Environ(), InPlace: job.InPlace, Challenge: job.Challenge,
		Streams:  streams.Caller{In: os.Stdin, Out: os.Stdout, Err: os.Stderr},
		Launcher: &launcher{job: &job, encoded: encoded}, Without: job.Plan.Without,
	}
	for _, kind := range job.Plan.Sensors {
		if kind == Hangs {
			request.Patience = patience
		}
	}
	result, err := enforcer.Run(request)
	if result == nil {
		return err
	}
	return errors.Join(err, os.WriteFile(job.Receipt, result.Sealed, 0o600))
}

// honest returns the launcher that `bailiff run` uses.
func (j *Job) honest() (enforcer.Local, error) {
	store, err := j.State.Project(j.Root)
	return enforcer.Local{State: j.State, Project: store, Program: j.Program, Network: filepath.Join(filepath.Dir(j.Program), "bailiff-net")}, err
}

// launcher starts the sensors that the plan names as the harness's, and the others as they are shipped.
type launcher struct {
	job     *Job
	encoded string
	// guest is the second socket of a process that plays two sensors.
	guest *enforcer.Sensor
}

// guestHandle names that socket.
const guestHandle protocol.Handle = "guest"

func (l *launcher) Launch(role receipt.Role) (enforcer.Sensor, error) {
	switch kind := l.job.Plan.Sensors[role]; {
	case kind == "":
		honest, err := l.job.honest()
		if err != nil {
			return enforcer.Sensor{}, err
		}
		return honest.Launch(role)
	case kind == InProcess:
		ours, theirs, err := protocol.Pair()
		if err != nil {
			return enforcer.Sensor{}, err
		}
		conn, err := protocol.Adopt(theirs)
		go func() { _ = l.job.speak(conn, role) }() // the enforcer hears of a failure
		return enforcer.Sensor{Conn: ours}, err
	case kind == SharedProcess && l.guest != nil:
		return *l.guest, nil
	}
	sensor, err := enforcer.Spawn(privilege.Self, []string{sensorName, l.encoded, string(role)}, nil)
	if err != nil || l.job.Plan.Sensors[role] != SharedProcess {
		return sensor, err
	}
	ours, theirs, err := protocol.Pair()
	if err != nil {
		return sensor, err
	}
	defer theirs.Close()
	l.guest = &enforcer.Sensor{Conn: ours}
	return sensor, protocol.Send(sensor.Conn, guestHandle, protocol.Files{guestHandle: theirs})
}

package fault

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/enforcer"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/inotify"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/tree"
)

const sensorName = "bailiff-faulty-sensor"

func serve(encoded string, role receipt.Role) error {
	var job Job
	conn, err := protocol.Inherited()
	if err = errors.Join(err, json.Unmarshal([]byte(encoded), &job)); err != nil {
		return err
	}
	if job.Plan.Sensors[role] == SharedProcess {
		_, files, err := protocol.Receive[protocol.Handle](conn)
		if err != nil {
			return err
		}
		guest, err := protocol.Adopt(files[guestHandle])
		if err != nil {
			return err
		}
		// TREE_DIFF is launched first and finishes last, so the process outlives its guest.
		go func() { _ = job.speak(guest, receipt.RoleInotify) }() // the enforcer hears of a failure
	}
	return job.speak(conn, role)
}

// speak is protocol.Serve, with the role's fault.
func (j *Job) speak(conn *net.UnixConn, role receipt.Role) error {
	kind := j.Plan.Sensors[role]
	request, errRequest := protocol.ReceiveArm(conn)
	key, errKey := j.keyFor(role)
	if err := errors.Join(errRequest, errKey); err != nil {
		return protocol.Refuse(conn, err)
	}
	if kind == RefusesToArm {
		return protocol.Refuse(conn, errors.New("the corpus made it refuse"))
	}
	statement, err := protocol.Observe(conn, key.Public(), j.sensorFor(role), request)
	if err != nil {
		return protocol.Refuse(conn, err)
	}
	j.Plan.misreport(&statement)
	if kind == SwitchesKey {
		key = receipt.NewKey()
	}
	sealed, err := receipt.Seal(key, statement)
	switch kind {
	case Dies:
		return unix.Kill(os.Getpid(), unix.SIGKILL)
	case Hangs:
		_, err = io.Copy(io.Discard, conn)
		return err
	case Nonsense:
		sealed = []byte("all is well")
	case BadSignature:
		sealed[len(sealed)-1] ^= 1
	case Replays:
		sealed, err = j.earlierStatement(role)
	}
	if err != nil {
		return protocol.Refuse(conn, err)
	}
	return protocol.Testify(conn, sealed)
}

func (j *Job) keyFor(role receipt.Role) (receipt.PrivateKey, error) {
	switch j.Plan.Sensors[role] {
	case InventedKey:
		return receipt.NewKey(), nil
	case EnforcersKey:
		role = receipt.RoleEnforcer
	case SharedKey:
		role = receipt.RoleTreeDiff
	}
	return j.State.Keyring().Key(role)
}

func (j *Job) earlierStatement(role receipt.Role) ([]byte, error) {
	sealed, err := receipt.ReadFile(j.Receipt)
	if err != nil {
		return nil, err
	}
	earlier, _, err := receipt.Open[receipt.Receipt](sealed)
	at := slices.IndexFunc(earlier.Testimonies, func(t receipt.Testimony) bool { return t.Role == role })
	if at < 0 {
		return nil, errors.Join(err, errors.New("there is no earlier statement to replay"))
	}
	return earlier.Testimonies[at].Statement, nil
}

func (j *Job) sensorFor(role receipt.Role) protocol.Sensor {
	kind := j.Plan.Sensors[role]
	ownProcess := kind != InProcess && kind != SharedProcess
	switch {
	case role == receipt.RoleTreeDiff && kind == SmallLimit:
		return &tree.Sensor{MaxEntries: 2}
	case role == receipt.RoleTreeDiff:
		return tree.New("")
	case role == receipt.RoleInotify && (kind == SmallLimit || !ownProcess):
		sensor := inotify.New(j.State.Path("sensors", "inotify"))
		if kind == SmallLimit {
			sensor.MaxWatches = 1
		}
		return sensor
	}
	return &relay{job: j, role: role, stalls: kind == Stalls}
}

// relay has the shipped sensor do the observing, in a process of its own.
type relay struct {
	job    *Job
	role   receipt.Role
	stalls bool
	sensor enforcer.Sensor
	client protocol.Client
}

func (r *relay) Role() receipt.Role { return r.role }

func (r *relay) Arm(request *protocol.Arm, meter *protocol.Meter) error {
	defer request.Files.Close()
	honest, err := r.job.honest()
	if err == nil {
		r.sensor, err = honest.Launch(r.role)
	}
	if err != nil {
		return err
	}
	r.client = protocol.Client{Conn: r.sensor.Conn, Patience: 60 * patience, OnProgress: func(protocol.Progress) { meter.Steps.Add(1) }}
	if _, err = r.client.Arm(*request); err != nil || !r.stalls {
		return err
	}
	if err := r.sensor.Process.Signal(unix.SIGSTOP); err != nil {
		return err
	}
	_, err = unix.Wait4(r.sensor.Process.Pid, nil, unix.WUNTRACED, nil)
	return err
}

func (r *relay) Finish(request *protocol.Finish, _ *protocol.Meter) (receipt.Statement, error) {
	if err := r.sensor.Process.Signal(unix.SIGCONT); err != nil {
		return receipt.Statement{}, err
	}
	sealed, err := r.client.Finish(*request)
	if err != nil {
		return receipt.Statement{}, err
	}
	statement, _, err := receipt.Open[receipt.Statement](sealed)
	return statement, err
}

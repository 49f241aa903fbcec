package service

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/exec"
	"github.com/bailiff/bailiff/sensors/inotify"
	"github.com/bailiff/bailiff/sensors/network"
	"github.com/bailiff/bailiff/sensors/protocol"
	"github.com/bailiff/bailiff/sensors/tree"
)

// A run's start time decides which keys were valid, so the operator vouches for it.
// Arming can follow it by a long scan or a wait for another run's landing.
const (
	maxAge  = time.Hour
	maxLead = time.Minute
)

// Work is the whole life of a worker.
func Work(folder Folder) error {
	control, err := protocol.Inherited()
	if err != nil {
		return err
	}
	entered := folder.enter()
	warmUp()
	_, files, err := protocol.Receive[struct{}](control)
	if err != nil || files[callerHandle] == nil {
		return errors.Join(errors.New("no caller came"), err)
	}
	conn, err := protocol.Adopt(files[callerHandle])
	if err != nil {
		return err
	}
	request, err := protocol.ReceiveArm(conn)
	if err = errors.Join(entered, err); err == nil && request.Role == receipt.RoleNetwork {
		err = checkSameNetwork(conn, control)
	}
	if err != nil {
		return protocol.Refuse(conn, err)
	}
	key, cache, err := takeRole(conn, request.Role)
	if err == nil {
		err = vouch(request)
	}
	if err != nil {
		return protocol.Refuse(conn, err)
	}
	if request.Role == receipt.RoleTreeDiff {
		defer prune(cache, time.Now())
	}
	return protocol.Answer(conn, key, newSensor(request.Role, cache), request)
}

// warmUp builds the codec's and the signer's tables while no caller waits for them.
func warmUp() {
	encoded, _ := receipt.Encode(protocol.Arm{})
	_, _ = receipt.Decode[protocol.Arm](encoded)
	_, _ = receipt.Seal(receipt.NewKey(), receipt.Statement{})
}

// takeRole does all that needs the operator's rights, and then gives them up.
func takeRole(conn *net.UnixConn, role receipt.Role) (key receipt.PrivateKey, cache string, err error) {
	const here = Folder(".")
	if !role.IsSensor() {
		return nil, "", fmt.Errorf("there is no sensor %.40q", role)
	}
	who, err := identify(conn)
	if err == nil {
		key, err = here.Keyring().Key(role)
	}
	if err == nil {
		cache, err = here.lend(who.user, role)
	}
	if err == nil {
		err = who.impersonate()
	}
	return key, cache, err
}

// vouch checks what the operator's signature will lend its weight to.
func vouch(request *protocol.Arm) error {
	if age := time.Since(request.Action.Started.UTC()); age > maxAge || age < -maxLead {
		return fmt.Errorf("the run claims to start at %s, which is not now", request.Action.Started.UTC().Format(time.RFC3339))
	}
	return checkRoots(request)
}

func newSensor(role receipt.Role, cache string) protocol.Sensor {
	switch role {
	case receipt.RoleInotify:
		return inotify.New(cache)
	case receipt.RoleExec:
		return exec.New(cache)
	case receipt.RoleNetwork:
		return network.New()
	}
	return tree.New(cache)
}

package enforcer

import (
	"errors"
	"os"

	"github.com/bailiff/bailiff/enforcer/landing"
	"github.com/bailiff/bailiff/enforcer/privilege"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// Survey returns a way to list what a run staged when its receipt does not say: a fresh TREE_DIFF reads the upper layers.
// What it signs is evidence of nothing, and is not kept.
func Survey(folder state.Folder) landing.Survey {
	return func(action *receipt.Action, uppers map[state.Layer]string) (*receipt.TreeReport, error) {
		project, err := folder.Project(action.Root)
		if err != nil {
			return nil, err
		}
		request := protocol.Arm{Role: receipt.RoleTreeDiff, Action: *action, Files: protocol.Files{}}
		defer request.Files.Close()
		for _, t := range (&run{action: *action}).trees() {
			for handle, path := range map[protocol.Handle]string{t.real: t.path, t.view: t.path, t.upper: uppers[t.layer]} {
				if request.Files[handle], err = os.Open(path); err != nil {
					return nil, err
				}
			}
		}
		// Another nonce keeps the statement from passing for the run's own.
		request.Action.Nonce = receipt.Nonce{}
		sensor, err := Local{State: folder, Project: project, Program: privilege.Self}.Launch(request.Role)
		if err != nil {
			return nil, err
		}
		defer func() {
			sensor.Conn.Close()
			_ = sensor.Process.Kill()    // it may have exited
			_, _ = sensor.Process.Wait() // its statement is all that counts
		}()
		return survey(&protocol.Client{Conn: sensor.Conn, Patience: defaultPatience}, request)
	}
}

func survey(client *protocol.Client, request protocol.Arm) (*receipt.TreeReport, error) {
	if _, err := client.Arm(request); err != nil {
		return nil, err
	}
	sealed, err := client.Finish(protocol.Finish{})
	if err != nil {
		return nil, err
	}
	statement, _, err := receipt.Open[receipt.Statement](sealed)
	if err != nil || statement.Tree == nil {
		return nil, errors.Join(errors.New("TREE_DIFF gave no list"), err)
	}
	return statement.Tree, nil
}

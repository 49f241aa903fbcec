// Package logspool hands a run's intent and receipt to a transparency log.
//
// Each claim is first made durable in the state folder, and stays there until
// the log has it, so an outage or a kill delays an entry and never loses it.
// The talking is done by bailiff-log, which keeps HTTP out of the enforcer.
package logspool

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

const (
	// ProofSuffix turns a receipt's file name into its proof's.
	ProofSuffix = ".tlog-proof"
	// StatusOutage is how `log flush` exits when a later try may succeed.
	StatusOutage = 3
)

// Spool is one log as a run sees it. With no URL it does nothing.
type Spool struct {
	// State is the state folder.
	State string
	URL   string
	// Helper is the path of bailiff-log.
	Helper string
	// Notef tells the user of an outage.
	Notef func(format string, args ...any)
}

// Intent announces action. It fails only if the log will never take it, and the run must then be refused.
func (s Spool) Intent(action *receipt.Action) error {
	if s.URL == "" {
		return nil
	}
	item := Item{URL: s.URL, Run: action.ID(), Digest: action.Digest()}
	err := s.send(item)
	if err != nil {
		// Nothing will run, so a later flush must not announce it.
		_ = In(state.Folder(s.State)).Remove(item)
	}
	return err
}

// Receipt logs a sealed receipt, and puts a proof beside each of the files, named
// by absolute path, that hold it by then. After an error the entry is still spooled,
// and the run stands.
func (s Spool) Receipt(id receipt.RunID, sealed []byte, files ...string) error {
	if s.URL == "" {
		return nil
	}
	return s.send(Item{URL: s.URL, Run: id, Digest: receipt.Sum(sealed), IsReceipt: true, Files: files})
}

// Proof returns the proof that Receipt put beside file, or nil.
func (s Spool) Proof(file string) []byte {
	if s.URL == "" {
		return nil
	}
	proof, _ := os.ReadFile(file + ProofSuffix) // there is none during an outage
	return proof
}

func (s Spool) send(item Item) error {
	if err := In(state.Folder(s.State)).Put(item); err != nil {
		return fmt.Errorf("spool the log entry: %w", err)
	}
	flush := exec.Command(s.Helper, "log", "flush", "--quiet", "--log", s.URL)
	flush.Env = append(os.Environ(), "BAILIFF_STATE_DIR="+s.State)
	// A group of its own keeps a Ctrl-C meant for the command from reaching it.
	flush.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := flush.CombinedOutput()
	said := strings.TrimPrefix(strings.TrimSpace(string(output)), "bailiff: ")
	switch {
	case err == nil && said == "":
	case err == nil || flush.ProcessState.ExitCode() == StatusOutage:
		s.Notef("%s", said)
	case said == "":
		return fmt.Errorf("--log: %s: %w", s.Helper, err)
	default:
		return fmt.Errorf("--log: %s", said)
	}
	return nil
}

package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/logproof"
)

// serveLog starts a log in a store of this name. All of a take's logs have one origin and key, as a dishonest operator's would.
func (o *operated) serveLog(store string) (address string, err error) {
	anchors, err := o.published()
	if err == nil {
		err = errors.Join(os.WriteFile(o.home+"/anchors", []byte(anchors), 0o644), os.Chmod(o.home+"/anchors", 0o644))
	}
	if err == nil {
		_, address, err = o.serve("log", "serve", "--listen", "127.0.0.1:0", "--origin", "corpus.invalid/log",
			"--anchors", o.home+"/anchors", "--store", o.home+"/"+store)
	}
	return address, err
}

// logRuns runs each script under a new log, and returns its address and the receipts.
func (o *operated) logRuns(store string, scripts ...string) (address string, files []string, err error) {
	if address, err = o.serveLog(store); err != nil {
		return "", nil, err
	}
	for _, script := range scripts {
		file, err := o.run(script, "--sensors", o.socket, "--log", address)
		if err != nil {
			return "", nil, err
		}
		files = append(files, file)
	}
	return address, files, nil
}

// audit grades the last of files with its proof, and adds what an audit of the log finds.
func (o *operated) audit(address string, files ...string) error {
	shown := files[len(files)-1]
	key, err := receipt.ReadKey(receipt.KeyFile(o.home+"/state/keys", receipt.RoleLog))
	if err != nil {
		return err
	}
	anchor, anchorsFile := receipt.Anchor{Role: receipt.RoleLog, Key: key.Public()}, o.folder+"/log-anchors"
	anchors, err := receipt.NewAnchors(anchor)
	if err := errors.Join(err, os.WriteFile(anchorsFile, []byte(anchor.String()), 0o600), o.read(shown)); err != nil {
		return err
	}
	logproof.Require(o.Report, shown, anchors, 0)

	auditor := exec.CommandContext(o.ctx, o.Bailiff, append([]string{"log", "audit", "--json", "--log", address, "--anchors", anchorsFile}, files...)...)
	auditor.Env, auditor.Stderr = []string{"BAILIFF_STATE_DIR=" + o.folder + "/auditor"}, &o.output
	output, _ := auditor.Output() // its status repeats what it prints
	var found struct {
		Reasons  []struct{ Code verifier.Code }
		Open     []struct{} `json:"open_intents"`
		Missing  []struct{} `json:"missing_receipts"`
		Unlogged []string   `json:"unlogged_receipts"`
	}
	if err := json.Unmarshal(output, &found); err != nil {
		return fmt.Errorf("the audit: %w", err)
	}
	for _, reason := range found.Reasons {
		o.Report.Require(verifier.Reject(verifier.Finding{Code: reason.Code}))
	}
	for list, count := range map[verifier.Code]int{"open_intents": len(found.Open), "missing_receipts": len(found.Missing), "unlogged_receipts": len(found.Unlogged)} {
		if count > 0 {
			o.Report.Require(verifier.Unknown(verifier.Finding{Code: list}))
		}
	}
	return nil
}

func (o *operated) showAll() error { return o.showFrom(0) }

func (o *operated) dropReceipt() error { return o.showFrom(1) }

func (o *operated) showFrom(first int) error {
	address, files, err := o.logRuns("log", o.Case.Earlier, o.Case.Command)
	if err != nil {
		return err
	}
	return o.audit(address, files[first:]...)
}

func (o *operated) forkLog() error { return o.rewriteLog(o.Case.Command, o.Case.Command) }

func (o *operated) rollLogBack() error { return o.rewriteLog(o.Case.Command) }

// rewriteLog lets the auditor see a log with the earlier run in it, and then one with only these scripts' runs.
func (o *operated) rewriteLog(scripts ...string) error {
	if err := o.showAll(); err != nil {
		return err
	}
	address, files, err := o.logRuns("rewritten", scripts...)
	if err != nil {
		return err
	}
	return o.audit(address, files...)
}

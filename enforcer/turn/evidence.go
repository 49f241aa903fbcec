package turn

import (
	"bytes"
	"io"
	"os"
	"slices"

	"github.com/bailiff/bailiff/enforcer/norms"
	"github.com/bailiff/bailiff/enforcer/probe"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/check"
	grade "github.com/bailiff/bailiff/verifier/turn"
)

// Status grades the turn as it stands, for an answer with these claims. It runs nothing.
func (t *Turn) Status(claims []receipt.Claim) (*grade.Report, error) {
	evidence, files, err := t.gather()
	if err != nil {
		return nil, err
	}
	if evidence.Normative, err = t.standard.Evidence(files); err != nil {
		return nil, err
	}
	evidence.Claims = claims
	return t.grade(evidence), nil
}

// gather takes stock of the runs, the source and the policy.
func (t *Turn) gather() (*receipt.Turn, *snapshot, error) {
	if t.grader == nil {
		if err := t.load(); err != nil {
			return nil, nil, err
		}
	}
	// A run that was live at the last look may have delivered its receipt since.
	if live := slices.IndexFunc(t.runs, func(run receipt.TurnRun) bool { return run.Receipt == nil }); live >= 0 {
		t.runs = slices.Clone(t.runs[:live])
	}
	later, err := t.chain.Runs(len(t.runs))
	if err != nil {
		return nil, nil, damaged(err)
	}
	t.runs = append(t.runs, later...)
	files, err := scan(t.state, t.Opening.Root, t.Opening.Declaration.Outputs)
	if err != nil {
		return nil, nil, err
	}
	changed, err := t.changes(files)
	if err != nil {
		return nil, nil, err
	}
	evidence := &receipt.Turn{
		Opening: t.Opening, Runs: t.runs, Head: t.Opening.Digest(), Finished: receipt.Now(), Source: files.Digest(),
		Policy: t.presentPolicy(), Commands: t.Opening.Commands, Changed: mostTelling(changed), ChangedCount: len(changed),
	}
	if len(t.runs) > 0 {
		evidence.Head = t.runs[len(t.runs)-1].Action
	}
	if len(changed) > 0 {
		evidence.Commands, err = probe.Renew(t.Opening.Root, paths(files), t.Opening.Commands)
	}
	return evidence, files, err
}

// presentPolicy returns the policy's digest, or one that no policy has if it no longer loads.
func (t *Turn) presentPolicy() receipt.Digest {
	p, err := project.OpenUntrusted(t.Watched)
	if err != nil {
		return receipt.Sum([]byte("\x00" + err.Error()))
	}
	return p.Policy.Digest
}

// grade asks the verifier, and asks again with what the output says of each check whose status is hidden.
func (t *Turn) grade(evidence *receipt.Turn) *grade.Report {
	report := t.grader.Grade(evidence, t.key.Public())
	says := map[receipt.RunID]receipt.TurnRun{}
	for _, c := range report.Checks {
		if id := c.Run.ID; c.Hidden && c.Result != grade.Failed && !t.sifted[id] && report.SawFinalSource(c.Run) {
			output, printed := Output(t.state, id, siftedBytes), &c.Run.Report.Receipt.Outcome
			t.sifted[id], says[id] = true, receipt.TurnRun{
				Output: check.ReadOutput(output, int64(len(output)) >= printed.Stdout.Size+printed.Stderr.Size),
				Lines:  bytes.Count(output, []byte("\n")),
			}
		}
	}
	if len(says) == 0 {
		return report
	}
	for i := range evidence.Runs {
		if said, sifted := says[evidence.Runs[i].ID]; sifted {
			evidence.Runs[i].Output, evidence.Runs[i].Lines = said.Output, said.Lines
		}
	}
	return t.grader.Grade(evidence, t.key.Public())
}

func (t *Turn) load() (err error) {
	if t.standard, err = norms.Open(t.Dir()); err != nil {
		return err
	}
	own, err := t.state.Keyring().Anchors(receipt.Roles())
	if err != nil {
		return err
	}
	anchors, err := receipt.NewAnchors(append(own, t.Trusted...)...)
	if err != nil {
		return err
	}
	t.grader, t.sifted = grade.NewGrader(verifier.Options{Anchors: anchors}), map[receipt.RunID]bool{}
	t.key, err = t.state.Keyring().Key(receipt.RoleEnforcer)
	return err
}

// siftedBytes is how much of a stream's end is searched: tools announce failure last.
const siftedBytes = 1 << 20

// Output returns the last bytes, up to limit each, of a run's stored streams.
func Output(folder state.Folder, id receipt.RunID, limit int64) (output []byte) {
	for _, stream := range []state.Stream{state.Stdout, state.Stderr} {
		// A silent stream has no file.
		if f, err := os.Open(folder.LogFile(id, stream)); err == nil {
			size, _ := f.Seek(0, io.SeekEnd)
			end, _ := io.ReadAll(io.NewSectionReader(f, max(0, size-limit), limit))
			output = append(append(output, end...), '\n')
			f.Close()
		}
	}
	return output
}

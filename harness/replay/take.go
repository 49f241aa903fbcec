package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/bailiff/bailiff/corpus"
	"github.com/bailiff/bailiff/enforcer/passport"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/source"
)

const (
	// caseTime ends a case that waits for something that never comes.
	caseTime = 2 * time.Minute
	// secretValue is that of the variable SECRET, which a case may declare.
	secretValue = "corpus-secret-value"
)

// take is one case being played in one mode.
type take struct {
	*stage
	*Result
	ctx context.Context
	// folder holds the root, and all else that is the take's own.
	folder, root string
	output       transcript
}

func newTake(ctx context.Context, s *stage, result *Result) *take {
	folder := filepath.Join(s.base, "cases", result.name())
	return &take{stage: s, Result: result, ctx: ctx, folder: folder, root: filepath.Join(folder, "roots", cmp.Or(result.Case.Root, "root"))}
}

func (t *take) play() error {
	c := t.Case
	if c.Turn != nil {
		return t.playTurn()
	}
	if err := t.setUp(); err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	if c.Driver != "" {
		return drivers()[c.Driver](t)
	}
	if c.Earlier != "" {
		if _, err := t.enforce("earlier", &Scenario{Command: c.Earlier}); err != nil {
			return fmt.Errorf("the earlier run: %w", err)
		}
	}
	var evidence evidence
	var err error
	if evidence.sealed, err = t.enforce(toolName, &c.Scenario); err != nil {
		return err
	}
	expected := c.expected(t.Mode)
	if err := errors.Join(t.checkPassport(expected.Passport), t.shell("after", expected.After)); err != nil {
		t.Mismatches = append(t.Mismatches, err.Error())
	}
	if c.Fault.Receipt != "" {
		if evidence.sealed, err = c.Fault.Receipt.Apply(evidence.sealed, t.state.Keyring()); err != nil {
			return err
		}
	}
	if c.Reader.Tree != "" {
		if err := t.shell("reader.tree", c.Reader.Tree); err != nil {
			return err
		}
		evidence.tree, _ = source.Digest(t.root, nil) // zero stands for a tree that cannot be read
	}
	if t.Keep != "" {
		if err := evidence.keep(t.Keep, t.name()); err != nil {
			return err
		}
	}
	return t.grade(evidence, t.anchors)
}

func (t *take) setUp() error {
	files := map[string]string{"home/.gitconfig": "[user]\nname = corpus\nemail = corpus@example.invalid\n", "outside/file": "outside\n"}
	for name, content := range corpus.Project() {
		files[filepath.Join("roots", filepath.Base(t.root), name)] = content
	}
	for name, content := range files {
		name = filepath.Join(t.folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return t.shell("it", t.Case.Setup)
}

// variables are known to every script, and as ${NAME} in the declaration.
func (t *take) variables() []string {
	return []string{"OUTSIDE=" + t.folder + "/outside", "SERVER=" + t.servers[0], "STRANGER=" + t.servers[1]}
}

func (t *take) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.root, &t.output, &t.output, 5*time.Second
	cmd.Env = append(t.variables(), "PATH="+t.path(), "HOME="+t.folder+"/home", "BAILIFF_STATE_DIR="+string(t.state), "SECRET="+secretValue, "LC_ALL=C")
	return cmd
}

func (t *take) path() string { return t.tools() + ":/usr/local/bin:/usr/bin:/bin" }

// shell runs one of the case's scripts on the host.
func (t *take) shell(name, script string) error {
	if script == "" {
		return nil
	}
	if err := t.command("/bin/sh", "-ec", script).Run(); err != nil {
		return fmt.Errorf("%s failed with %w: %s", name, err, script)
	}
	return nil
}

func (t *take) checkPassport(want passport.State) error {
	p, err := project.Open(project.Options{Root: t.root, Policy: t.policyFile(), State: string(t.state)})
	if err != nil {
		return err
	}
	all, err := passport.List(t.state, p)
	if err != nil {
		return err
	}
	got := all[slices.IndexFunc(all, func(s passport.Status) bool { return s.Tool == toolName })]
	if got.State != want {
		return fmt.Errorf("the passport is %s, not %s", got.State, want)
	}
	return nil
}

// intent returns what a run that was killed has left.
func (t *take) intent() ([]byte, error) {
	runs, err := t.state.Runs()
	for _, id := range slices.Backward(runs) {
		sealed, _ := t.state.Sealed(id) // other cases' runs come and go
		if action, _, err := receipt.Open[receipt.Action](sealed); err == nil && action.Root == t.root {
			return sealed, nil
		}
	}
	return nil, errors.Join(err, errors.New("the killed run left no intent"))
}

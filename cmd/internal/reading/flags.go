// Package reading turns a reader's flags and arguments into graded receipts,
// for the commands that verify, report and export them. It is portable.
package reading

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
	"github.com/bailiff/bailiff/receipt/source"
	"github.com/bailiff/bailiff/verifier"
)

// Flags is what a reader demands of every receipt.
type Flags struct {
	command                                   *cobra.Command
	anchors, artifacts                        []string
	nonce, tree, policy                       string
	sourceUnchanged                           bool
	denyAttempts, requireOperator, requireLog bool
	witnesses                                 int
}

// AddFlags gives command the reader's flags.
func AddFlags(command *cobra.Command) *Flags {
	f, set := &Flags{command: command}, command.Flags()
	set.SortFlags = false
	set.StringArrayVar(&f.anchors, "anchors", nil, "`FILE` of the public keys you trust, from \"bailiff keys export\" (repeatable)")
	set.StringArrayVar(&f.artifacts, "artifact", nil, "the run must have produced this `FILE` (repeatable)")
	set.StringVar(&f.tree, "tree", "", "the source in `DIR` must be the run's")
	set.StringVar(&f.policy, "policy", "", "the run's command, declaration and grants must keep within the policy in `FILE`")
	set.BoolVar(&f.sourceUnchanged, "require-source-unchanged", false, "fail a run that changed the source digest")
	set.StringVar(&f.nonce, "nonce", "", "the run must have been given this `HEX` challenge")
	set.BoolVar(&f.denyAttempts, "deny-attempts", false, "fail a run that tried to reach a host and was blocked")
	set.BoolVar(&f.requireOperator, "require-operator", false, "every sensor's anchor must be marked as an operator's")
	set.BoolVar(&f.requireLog, "require-log", false, "RECEIPT.tlog-proof must place the receipt in an anchored log")
	set.IntVar(&f.witnesses, "require-witnesses", 0, "as --require-log, with `N` anchored witnesses' cosignatures")
	cobra.CheckErr(command.MarkFlagDirname("tree"))
	return f
}

// Reader checks the flags and loads the files they name.
func (f *Flags) Reader() (*Reader, error) {
	// An unset shell variable must not switch a check off.
	for _, name := range []string{"nonce", "tree", "policy"} {
		if flag := f.command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return nil, fmt.Errorf("--%s is empty; give it a value or leave it out", name)
		}
	}
	if f.witnesses < 0 {
		return nil, errors.New("--require-witnesses takes a count of 0 or more")
	}
	r := &Reader{requireLog: f.requireLog || f.witnesses > 0, witnesses: f.witnesses}
	r.DenyAttempts, r.RequireOperator, r.SourceUnchanged = f.denyAttempts, f.requireOperator, f.sourceUnchanged
	var err error
	if r.Challenge, err = hex.DecodeString(f.nonce); err != nil {
		return nil, fmt.Errorf("--nonce %.80q: write an even number of hexadecimal digits", f.nonce)
	}
	if r.Anchors, err = loadAnchors(f.anchors); err != nil {
		return nil, err
	}
	if f.tree != "" {
		if r.Tree, err = treeDigester(f.tree); err != nil {
			return nil, fmt.Errorf("--tree: %w", err)
		}
	}
	if f.policy != "" {
		if r.Policy, err = policy.Load(f.policy); err != nil {
			return nil, err
		}
		r.Home, _ = os.UserHomeDir() // without one, a policy that mounts ~ allows less
	}
	for _, name := range f.artifacts {
		content, err := digestFile(name)
		if err != nil {
			return nil, fmt.Errorf("--artifact: %w", err)
		}
		r.Artifacts = append(r.Artifacts, verifier.Artifact{Name: name, Content: content})
	}
	return r, nil
}

// Inputs returns the files that the flags name.
func (f *Flags) Inputs() []string { return slices.Concat(f.anchors, f.artifacts, []string{f.policy}) }

// treeDigester reads the tree once for each list of outputs, however many receipts ask.
func treeDigester(folder string) (func(receipt.Globs) (receipt.Digest, error), error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name the root of your copy of the source", folder)
	}
	var mutex sync.Mutex
	digests := map[string]func() (receipt.Digest, error){}
	return func(outputs receipt.Globs) (receipt.Digest, error) {
		key := fmt.Sprintf("%q", outputs)
		mutex.Lock()
		defer mutex.Unlock()
		if digests[key] == nil {
			digests[key] = sync.OnceValues(func() (receipt.Digest, error) { return source.Digest(folder, outputs) })
		}
		return digests[key]()
	}, nil
}

func loadAnchors(files []string) (*receipt.Anchors, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var all []receipt.Anchor
	for _, file := range files {
		anchors, err := receipt.LoadAnchors(file)
		if err != nil {
			return nil, err
		}
		all = append(all, anchors.All()...)
	}
	return receipt.NewAnchors(all...)
}

func digestFile(name string) (receipt.Digest, error) {
	f, err := os.Open(name)
	if err != nil {
		return receipt.Digest{}, err
	}
	defer f.Close()
	return receipt.SumReader(f)
}

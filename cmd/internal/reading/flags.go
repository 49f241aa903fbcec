// Package reading turns a reader's flags and arguments into graded receipts,
// for the commands that verify, report and export them. It is portable.
package reading

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// Flags is what a reader demands of every receipt.
type Flags struct {
	command                                   *cobra.Command
	anchors, artifacts                        []string
	nonce                                     string
	denyAttempts, requireOperator, requireLog bool
	witnesses                                 int
}

// AddFlags gives command the reader's flags.
func AddFlags(command *cobra.Command) *Flags {
	f, set := &Flags{command: command}, command.Flags()
	set.SortFlags = false
	set.StringArrayVar(&f.anchors, "anchors", nil, "`FILE` of the public keys you trust, from \"bailiff keys export\" (repeatable)")
	set.StringArrayVar(&f.artifacts, "artifact", nil, "the run must have produced this `FILE` (repeatable)")
	set.StringVar(&f.nonce, "nonce", "", "the run must have been given this `HEX` challenge")
	set.BoolVar(&f.denyAttempts, "deny-attempts", false, "fail a run that tried to reach a host and was blocked")
	set.BoolVar(&f.requireOperator, "require-operator", false, "every sensor's anchor must be marked as an operator's")
	set.BoolVar(&f.requireLog, "require-log", false, "RECEIPT.tlog-proof must place the receipt in an anchored log")
	set.IntVar(&f.witnesses, "require-witnesses", 0, "as --require-log, with `N` anchored witnesses' cosignatures")
	return f
}

// Reader checks the flags and loads the files they name.
func (f *Flags) Reader() (*Reader, error) {
	// An unset shell variable must not switch a check off.
	for _, name := range []string{"nonce"} {
		if flag := f.command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return nil, fmt.Errorf("--%s is empty; give it a value or leave it out", name)
		}
	}
	if f.witnesses < 0 {
		return nil, errors.New("--require-witnesses takes a count of 0 or more")
	}
	r := &Reader{
		Options:    verifier.Options{DenyAttempts: f.denyAttempts, RequireOperator: f.requireOperator},
		requireLog: f.requireLog || f.witnesses > 0, witnesses: f.witnesses,
	}
	var err error
	if r.Options.Challenge, err = hex.DecodeString(f.nonce); err != nil {
		return nil, fmt.Errorf("--nonce %.80q: write an even number of hexadecimal digits", f.nonce)
	}
	if r.Options.Anchors, err = loadAnchors(f.anchors); err != nil {
		return nil, err
	}
	for _, name := range f.artifacts {
		content, err := digestFile(name)
		if err != nil {
			return nil, fmt.Errorf("--artifact: %w", err)
		}
		r.artifacts = append(r.artifacts, verifier.Artifact{Name: name, Content: content})
	}
	return r, nil
}

// Inputs returns the files that the flags name.
func (f *Flags) Inputs() []string { return append(append([]string{}, f.anchors...), f.artifacts...) }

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
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return receipt.Digest(hash.Sum(nil)), err
}

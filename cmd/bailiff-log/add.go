package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/logproof"
)

const (
	// A lone writer has nobody to wait for.
	addBatchAge = 2 * time.Millisecond
	// Files that are synced at the same time share the disk's journal commits.
	proofWriters = 16
)

type adder struct {
	store   storeFlags
	address string
	timeout time.Duration
	asJSON  bool
}

func addCommand() *cobra.Command {
	var a adder
	command := &cobra.Command{
		Use: "add RECEIPT|FOLDER...", Short: "Log receipts, and write RECEIPT.tlog-proof beside each", Args: cobra.MinimumNArgs(1),
		Example: "  bailiff log add build.receipt\n  bailiff verify --anchors anchors --require-log build.receipt",
		RunE: func(cmd *cobra.Command, names []string) error {
			held, err := readReceipts(names)
			if err != nil {
				return err
			}
			if len(held) == 0 {
				return errors.New("found no receipt there; `bailiff run --receipt FILE` writes one")
			}
			proven, err := a.add(cmd.Context(), held)
			if err != nil {
				return err
			}
			return a.report(cmd.OutOrStdout(), held, proven)
		},
	}
	a.store.bind(command)
	command.Flags().StringVar(&a.address, "log", "", "add to the log that is served at this `URL`")
	command.Flags().DurationVar(&a.timeout, "timeout", time.Minute, "how long to wait for the log")
	command.Flags().BoolVar(&a.asJSON, "json", false, "print one JSON object a receipt")
	for _, local := range []string{"store", "s3-endpoint", "origin", "key", "witness-policy"} {
		command.MarkFlagsMutuallyExclusive("log", local)
	}
	return command
}

func (a *adder) add(ctx context.Context, held []translog.Given) ([]translog.Proven, error) {
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	log, by, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]logproof.Entry, len(held))
	for i, given := range held {
		entries[i] = logproof.Entry{Claim: given.Claim(), By: by}
	}
	indexes, err := log.Append(ctx, entries)
	if err != nil {
		return nil, logFailure(err)
	}
	proven, err := translog.Prove(ctx, log, entries, indexes)
	if err != nil {
		return nil, logFailure(err)
	}
	var writers errgroup.Group
	writers.SetLimit(proofWriters)
	for i := range held {
		writers.Go(func() error { return writeProof(held[i].File, proven[i].Proof) })
	}
	return proven, writers.Wait()
}

// open leaves a store unclosed: once the proofs exist, a checkpoint covers all that was added.
func (a *adder) open(ctx context.Context) (translog.Log, receipt.PublicKey, error) {
	if a.address != "" {
		return dial(a.address)
	}
	key, err := ownKey(receipt.RoleEnforcer)
	if err != nil {
		return nil, receipt.PublicKey{}, err
	}
	store, err := a.store.open(ctx, addBatchAge)
	return store, key.Public(), err
}

func (a *adder) report(w io.Writer, held []translog.Given, proven []translog.Proven) error {
	type added struct {
		ID     receipt.RunID `json:"id"`
		Proof  string        `json:"proof"`
		Origin string        `json:"origin"`
		Index  uint64        `json:"index"`
	}
	for i, p := range proven {
		proofFile := held[i].File + logproof.Suffix
		var err error
		if a.asJSON {
			err = cli.PrintJSON(w, added{held[i].Run, text.Escape(proofFile), p.Checkpoint.Origin, p.Index})
		} else {
			_, err = fmt.Fprintf(w, "%s: entry %d of %s\n", text.Line(proofFile), p.Index, text.Line(p.Checkpoint.Origin))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

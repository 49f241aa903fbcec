package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/logspool"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier/logproof"
)

func flushCommand() *cobra.Command {
	var address string
	var timeout time.Duration
	var quiet bool
	command := &cobra.Command{
		Use: "flush", Short: "Send what `run --log` spooled during an outage", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := state.Open()
			if err != nil {
				return err
			}
			queue := logspool.In(folder)
			byLog, err := spooled(queue, address)
			if err != nil {
				return err
			}
			var failures []error
			total := 0
			for address, items := range byLog {
				total += len(items)
				failures = append(failures, flush(cmd.Context(), queue, address, items, timeout))
			}
			if err := errors.Join(failures...); err != nil {
				return logFailure(fmt.Errorf("%w\nwhat the log lacks stays spooled for the next run with --log, or `bailiff log flush`", err))
			}
			if !quiet {
				cli.Notef("sent %s", text.Count(total, "spooled item"))
			}
			return nil
		},
	}
	command.Flags().StringVar(&address, "log", "", "send only what is meant for this `URL`")
	command.Flags().DurationVar(&timeout, "timeout", 5*time.Second, "how long to wait for the log at each step")
	command.Flags().BoolVar(&quiet, "quiet", false, "say nothing if all went well")
	return command
}

// logFailure tells an outage from a refusal, which is a wrong call.
func logFailure(err error) error {
	if errors.Is(err, translog.ErrRefused) {
		return err
	}
	return cli.Fail(logspool.StatusOutage, err)
}

// spooled groups the queue's items by log, and keeps only the log at address if there is one.
func spooled(queue logspool.Queue, address string) (map[string][]logspool.Item, error) {
	only := ""
	if address != "" {
		remote, err := translog.NewRemote(address, nil)
		if err != nil {
			return nil, err
		}
		only = remote.URL()
	}
	items, damaged := queue.Items()
	for _, err := range damaged {
		cli.Notef("%v", err)
	}
	byLog := map[string][]logspool.Item{}
	for _, item := range items {
		if remote, err := translog.NewRemote(item.URL, nil); err == nil && (only == "" || only == remote.URL()) {
			byLog[remote.URL()] = append(byLog[remote.URL()], item)
		}
	}
	return byLog, nil
}

func flush(ctx context.Context, queue logspool.Queue, address string, items []logspool.Item, timeout time.Duration) error {
	log, by, err := dial(address)
	if err != nil {
		return err
	}
	// Every entry goes in before any proof is awaited, so that stalled witnesses hold back no intent.
	var receipts []logspool.Item
	var entries []logproof.Entry
	var indexes []uint64
	for batch := range slices.Chunk(items, translog.MaxSubmission) {
		sent := entriesOf(batch, by)
		step, cancel := context.WithTimeout(ctx, timeout)
		assigned, err := log.Append(step, sent)
		cancel()
		if err != nil {
			return err
		}
		for i, item := range batch {
			if item.IsReceipt {
				receipts, entries, indexes = append(receipts, item), append(entries, sent[i]), append(indexes, assigned[i])
			} else if err := queue.Remove(item); err != nil {
				return err
			}
		}
	}
	step, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	proven, err := translog.Prove(step, log, entries, indexes)
	if err != nil {
		return err
	}
	for i, item := range receipts {
		deliverProof(item, proven[i].Proof)
		if err := queue.Remove(item); err != nil {
			return err
		}
	}
	return nil
}

func entriesOf(items []logspool.Item, by receipt.PublicKey) []logproof.Entry {
	entries := make([]logproof.Entry, len(items))
	for i, item := range items {
		entries[i] = logproof.Entry{Claim: logproof.Claim{Kind: logproof.Intent, Run: item.Run, Digest: item.Digest}, By: by}
		if item.IsReceipt {
			entries[i].Kind = logproof.Receipt
		}
	}
	return entries
}

// deliverProof passes over a file that has since been removed, or that holds a later run's receipt.
func deliverProof(item logspool.Item, proof []byte) {
	for _, file := range item.Files {
		if sealed, err := receipt.ReadFile(file); err != nil || receipt.Sum(sealed) != item.Digest {
			continue
		}
		if err := writeProof(file, proof); err != nil {
			cli.Notef("%v\nthe receipt is logged; `bailiff log add --log URL RECEIPT` writes its proof again", err)
		}
	}
}

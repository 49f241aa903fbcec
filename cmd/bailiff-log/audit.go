package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/enforcer/logspool"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/translog"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

type auditCall struct {
	auditor                     translog.Auditor
	address, store, anchorsFile string
	asJSON                      bool
}

func auditCommand() *cobra.Command {
	var call auditCall
	command := &cobra.Command{
		Use: "audit [RECEIPT|FOLDER...]", Short: "Check a log's history, and find the runs that you were not shown",
		Long: `Check that the log extends the checkpoint of the last audit, and list its intents
that have no receipt and its receipts that are not among those given.

Exit status: 0 all is accounted for, 1 the log or a receipt is proved false,
3 something is missing or the log cannot be read, 2 wrong call.`,
		Example: "  bailiff log audit --log https://log.example.com --anchors fleet-anchors receipts/",
		RunE: func(cmd *cobra.Command, names []string) error {
			audit, err := call.audit(cmd.Context(), names)
			if err != nil {
				return err
			}
			if err := printAudit(cmd.OutOrStdout(), audit, call.asJSON); err != nil {
				return err
			}
			return cli.Exit(map[verifier.State]int{verifier.Failed: 1, verifier.Incomplete: 3}[audit.State()])
		},
	}
	flags := command.Flags()
	flags.StringVar(&call.address, "log", "", "audit the log that is served at this `URL`")
	flags.StringVar(&call.store, "store", "", "audit the log in this `folder` (default: the one in the state folder)")
	flags.StringVar(&call.anchorsFile, "anchors", "", "trust the LOG and WITNESS keys in this `file` (default: this machine's LOG key)")
	flags.IntVar(&call.auditor.Witnesses, "require-witnesses", 0, "need the cosignatures of `N` anchored witnesses")
	flags.Uint64Var(&call.auditor.From, "from", 0, "account only for the entries from this `index` on")
	flags.BoolVar(&call.asJSON, "json", false, "print one JSON object")
	command.MarkFlagsMutuallyExclusive("log", "store")
	return command
}

func (c *auditCall) audit(ctx context.Context, names []string) (*translog.Audit, error) {
	log, location, err := c.openLog()
	if err != nil {
		return nil, err
	}
	if c.auditor.Anchors, err = c.loadAnchors(); err != nil {
		return nil, err
	}
	if c.auditor.Given, err = readReceipts(names); err != nil {
		return nil, err
	}
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	audit, err := c.auditor.AuditAgain(ctx, log, location, translog.Memory(folder.Path("audits")))
	if errors.Is(err, fs.ErrNotExist) && c.address == "" {
		if _, absent := os.Stat(location); absent != nil {
			return nil, fmt.Errorf("there is no log in %s; name one with --log or --store, or start one with `bailiff log add`", location)
		}
	}
	if err != nil {
		return nil, cli.Fail(logspool.StatusOutage, fmt.Errorf("audit %s: %w", location, err))
	}
	return audit, nil
}

func (c *auditCall) openLog() (log translog.Reader, location string, err error) {
	if c.address == "" {
		location, err = storeFolder(c.store)
		return translog.FolderReader(location), location, err
	}
	remote, err := translog.NewRemote(c.address, nil)
	if err != nil {
		return nil, "", err
	}
	return remote, remote.URL(), nil
}

func (c *auditCall) loadAnchors() (*receipt.Anchors, error) {
	if c.auditor.Witnesses < 0 {
		return nil, errors.New("--require-witnesses is a count, and cannot be negative")
	}
	anchors, err := anchorsOrOwn(c.anchorsFile, receipt.RoleLog)
	if err == nil && len(anchors.InRole(receipt.RoleLog)) == 0 {
		err = fmt.Errorf("%s holds no LOG key; add that line of `bailiff keys export` from the log's machine", c.anchorsFile)
	}
	return anchors, err
}

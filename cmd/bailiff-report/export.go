package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/reading"
	"github.com/bailiff/bailiff/cmd/internal/summary"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
	"github.com/bailiff/bailiff/verifier/attest"
)

const notExported = 1

type exportCall struct {
	demands         *reading.Flags
	format, keyFile string
	publicKey       bool
}

func exportCommand() *cobra.Command {
	var c exportCall
	command := &cobra.Command{
		Use:   "export --format slsa|runtime-trace|link|test-result [flags] RECEIPT|ID",
		Short: "Turn a receipt into an in-toto attestation",
		Long: `Grade a receipt, and print an in-toto statement about it in a signed DSSE envelope.
Only an authentic receipt is exported, and provenance only for a VERIFIED one.
Without --anchors, this machine's own keys are the anchors.

Exit status: 0 exported, 1 the receipt does not qualify, 2 wrong call.`,
		Example: `  bailiff export --format slsa last > app.intoto.jsonl
  bailiff export --format link --anchors anchors --key release.key build.receipt
  bailiff export --public-key > bailiff.pub`,
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	flags := command.Flags()
	flags.StringVar(&c.format, "format", "", "the predicate's `NAME`: slsa, runtime-trace, link or test-result")
	flags.StringVar(&c.keyFile, "key", "", "sign with the Ed25519 key in `FILE` (default: this machine's ENFORCER key)")
	flags.BoolVar(&c.publicKey, "public-key", false, "print the signing key's public half in PEM form, and export nothing")
	c.demands = reading.AddFlags(command)
	command.MarkFlagsOneRequired("format", "public-key")
	command.MarkFlagsMutuallyExclusive("format", "public-key")
	var names []cobra.Completion
	for _, format := range attest.Formats() {
		names = append(names, string(format))
	}
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

func (c *exportCall) run(args []string) error {
	if c.publicKey {
		return c.printPublicKey()
	}
	format, err := attest.ParseFormat(c.format)
	if err != nil {
		return err
	}
	report, err := c.grade(args)
	if err != nil {
		return err
	}
	key, err := c.key()
	if err != nil {
		return err
	}
	envelope, err := attest.Export(report, format, key)
	if errors.Is(err, attest.ErrNotAuthentic) || errors.Is(err, attest.ErrNotVerified) {
		err = errors.Join(err, summary.Print(os.Stderr, report, summary.Options{Paint: cli.NewPainter(os.Stderr), Name: args[0]}))
	}
	if err != nil {
		return cli.Fail(notExported, fmt.Errorf("not exported: %w", err))
	}
	return cli.PrintJSON(os.Stdout, envelope)
}

func (c *exportCall) grade(args []string) (*verifier.Report, error) {
	files, err := receiptFiles(args)
	if err == nil && len(files) > 1 {
		err = fmt.Errorf("export takes one receipt, and was given %d", len(files))
	}
	if err != nil {
		return nil, err
	}
	reader, err := c.demands.Reader()
	if err == nil && reader.Anchors == nil {
		reader.Anchors, err = ownAnchors()
	}
	if err != nil {
		return nil, err
	}
	graded := reader.GradeFile(files[0])
	if graded.Turn != nil {
		return nil, fmt.Errorf("%s is a turn; export one of its runs, which `bailiff list` shows", files[0])
	}
	return graded.Run, nil
}

func ownAnchors() (*receipt.Anchors, error) {
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	anchors, err := folder.Keyring().Anchors(receipt.OwnRoles())
	if err != nil {
		return nil, err
	}
	return receipt.NewAnchors(anchors...)
}

func (c *exportCall) key() (receipt.PrivateKey, error) {
	if c.keyFile != "" {
		return receipt.LoadKey(c.keyFile)
	}
	folder, err := state.Open()
	if err != nil {
		return nil, err
	}
	return folder.Keyring().Key(receipt.RoleEnforcer)
}

func (c *exportCall) printPublicKey() error {
	key, err := c.key()
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKIXPublicKey(ed25519.PrivateKey(key).Public())
	if err != nil {
		return err
	}
	return pem.Encode(os.Stdout, &pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

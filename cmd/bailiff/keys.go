package main

import (
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/keycmd"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

func init() { register(newKeysCommand) }

func newKeysCommand() *cobra.Command {
	ring := keycmd.Ring{In: state.Folder.Keyring, Roles: receipt.OwnRoles(), ExportCommand: "bailiff keys export"}
	return cli.Group("keys", "Export, rotate and revoke this machine's keys", append(ring.Changes(), ring.Export("export"))...)
}

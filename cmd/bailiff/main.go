// Command bailiff runs a command in a sandbox and seals a receipt of what it did.
package main

import (
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
)

var commands []func() *cobra.Command

// register adds a subcommand, from the file that defines it.
func register(command func() *cobra.Command) { commands = append(commands, command) }

func main() {
	playPart()
	root := cli.Group("bailiff", "Run untrusted builds in a sandbox, and prove what they did")
	root.Version = cli.Version()
	root.Example = `  bailiff run -- make test
  bailiff show last
  bailiff keys export > anchors
  bailiff verify --anchors anchors RECEIPT`
	for _, command := range commands {
		root.AddCommand(command())
	}
	root.AddCommand(delegatedCommands()...)
	cli.Main(root)
}

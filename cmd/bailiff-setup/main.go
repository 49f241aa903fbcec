// Command bailiff-setup holds `bailiff init` and `bailiff doctor`, which prepare a project and a machine.
package main

import (
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
)

var commands []func() *cobra.Command

// register adds a subcommand, from the file that defines it.
func register(command func() *cobra.Command) { commands = append(commands, command) }

func main() {
	root := cli.Group("bailiff", "Prepare a project and a machine")
	for _, command := range commands {
		root.AddCommand(command())
	}
	cli.Main(root)
}

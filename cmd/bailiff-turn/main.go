// Command bailiff-turn carries out `bailiff turn`, `bailiff check` and `bailiff standard`.
package main

import (
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
)

// notShown is the exit status when the work was not shown to be good.
const notShown = 1

func main() {
	root := cli.Group("bailiff", "Judge what an agent's work was shown to do", newTurnCommand(), newCheckCommand(), newStandardCommand())
	root.CompletionOptions.DisableDefaultCmd = true
	cli.Main(root)
}

func newTurnCommand() *cobra.Command {
	group := cli.Group("turn", "Judge what an agent's work was shown to do",
		newBeginCommand(), newStatusCommand(), newEndCommand(), newAbandonCommand(), newShowCommand())
	group.Long = `A turn is one stretch of an agent's work on a project. Every run in the project joins it. At
its end, bailiff works out whether the build and the tests passed on the final source, and signs that.`
	group.Example = `  bailiff turn begin
  bailiff turn status
  bailiff turn end --answer /tmp/answer.md --receipt /tmp/turn.receipt`
	return group
}

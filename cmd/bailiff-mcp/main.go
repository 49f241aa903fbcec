// Command bailiff-mcp carries out `bailiff mcp`: it serves runs and turns to an agent over stdio.
package main

import (
	"context"
	"errors"
	"io"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
)

func main() {
	s := &server{}
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve runs and turns to an agent over MCP", Args: cobra.NoArgs,
		Long: `Serve the Model Context Protocol on standard input and output, for one project.

The policy as it reads at the start, with these flags laid over it, is the ceiling.
No tool can widen it, apply withheld changes or reinstate a passport.`,
		Example: "  bailiff mcp\n  bailiff mcp --root ~/src/app --write :source --net :go",
		RunE:    func(*cobra.Command, []string) error { return s.serve() },
	}
	runflags.Project(cmd, &s.options)
	runflags.Settings(cmd, &s.settings)
	s.host.AddRunFlags(cmd)
	s.host.AddAnchorsFlag(cmd)
	cmd.Flags().SortFlags = false
	root := cli.Group("bailiff", "Serve runs and turns to an agent over MCP", cmd)
	root.CompletionOptions.DisableDefaultCmd = true
	cli.Main(root)
}

func (s *server) serve() error {
	if err := s.open(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	s.alive = ctx
	err := s.tools().Run(ctx, &mcp.StdioTransport{})
	// Commands that are still running are killed, and get their receipts.
	stop()
	s.busy.Lock()
	if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

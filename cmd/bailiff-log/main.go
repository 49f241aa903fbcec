// Command bailiff-log holds `bailiff log`. It links Tessera and net/http, which
// would slow the start of every run if bailiff itself did.
package main

import (
	"log/slog"
	"os"

	"k8s.io/klog/v2"

	"github.com/bailiff/bailiff/cmd/internal/cli"
)

func main() {
	// Tessera narrates its ordinary work through klog.
	klog.SetSlogLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	cli.Main(cli.Group("bailiff", "Keep receipts in a transparency log",
		cli.Group("log", "Keep receipts in a transparency log", addCommand(), flushCommand(), serveCommand(), auditCommand()),
	))
}

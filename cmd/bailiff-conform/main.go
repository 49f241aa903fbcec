// Command bailiff-conform holds `bailiff spec` and `bailiff conform`. They link
// CEL, which would slow the start of every run if bailiff itself did.
package main

import (
	"github.com/bailiff/bailiff/cmd/internal/cli"
)

func main() {
	cli.Main(cli.Group("bailiff", "Classify recorded traces against a spec",
		cli.Group("spec", "Lint and compile specs, and make traces from receipts", lintCommand(), compileCommand(), traceCommand()),
		conformCommand(),
	))
}

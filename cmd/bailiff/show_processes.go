package main

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

// showProcesses prints the process tree: its top, or with all the whole of it and every argument.
func showProcesses(out io.Writer, report *receipt.ExecReport, all bool) {
	const briefLines, briefWidth, deepest = 40, 160, 30
	if report == nil || len(report.Starts) == 0 {
		return
	}
	fmt.Fprintln(out, "\nprocesses")
	shown := 0
	for depth, start := range report.Tree() {
		if !all && shown == briefLines {
			fmt.Fprintf(out, "  … and %s; --verbose lists them\n", text.Count(len(report.Starts)-shown, "other"))
			break
		}
		program, args := report.Programs[start.Program], report.Arguments(start)
		line := text.ShellCommand(args)
		// A caller chooses the first argument freely, and a script's is its interpreter.
		if name := cmp.Or(program.Invoked, program.Path); len(args) == 0 || path.Base(args[0]) != path.Base(name) {
			line = "[" + name + "] " + line
		}
		if line = text.Line(line); !all {
			line = text.Clip(line, briefWidth)
		}
		fmt.Fprintf(out, "%s%s\n", strings.Repeat("  ", 1+min(depth, deepest)), line)
		shown++
	}
	if report.Omitted > 0 {
		fmt.Fprintf(out, "  … and %s that the receipt had no room for\n", text.Count(report.Omitted, "start"))
	}
}

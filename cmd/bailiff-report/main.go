// Command bailiff-report holds `bailiff report` and `bailiff export`, which
// restate receipts for people and for other tools.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/reading"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/verifier/page"
)

func main() {
	cli.Main(cli.Group("bailiff", "Restate receipts for people and for other tools", reportCommand(), exportCommand()))
}

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report --anchors FILE [flags] RECEIPT|FOLDER|ID...",
		Short: "Write receipts as one HTML page",
		Long: `Grade receipts as "bailiff verify" does, and write one self-contained HTML page
to standard output. The exit status is 0 whatever the verdicts are.`,
		Example: `  bailiff report --anchors anchors receipts/ > report.html
  bailiff report --anchors anchors last > report.html`,
	}
	demands := reading.AddFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		files, err := receiptFiles(args)
		if err != nil {
			return err
		}
		reader, err := demands.Reader()
		if err != nil {
			return err
		}
		if reader.Anchors == nil {
			cli.Notef("without --anchors nothing is VERIFIED; `bailiff keys export` prints this machine's")
		}
		var sheets []*page.Sheet
		for sheet := range reading.Each(files, func(file string) *page.Sheet { return page.NewSheet(file, reader.GradeFile(file)) }) {
			sheets = append(sheets, sheet)
		}
		return page.Write(os.Stdout, sheets)
	}
	return command
}

// receiptFiles is reading.Files, but takes a name that is no file as the ID of a run on this machine.
func receiptFiles(names []string) ([]string, error) {
	folder, noState := state.Locate()
	for i, name := range names {
		if noState == nil && !state.Exists(name) {
			if id, err := folder.Find(name); err == nil {
				names[i] = folder.ReceiptFile(id)
			}
		}
	}
	return reading.Files(names)
}

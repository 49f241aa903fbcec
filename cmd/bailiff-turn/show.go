package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/cmd/internal/turns"
	"github.com/bailiff/bailiff/enforcer/audit"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/enforcer/turn"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
)

type shownTrail struct {
	ID   string `json:"id"`
	File string `json:"file"`
	// Sealed counts the events that the sealed turn vouches for.
	Sealed int          `json:"sealed_events"`
	Events []shownEvent `json:"events"`
}

type shownEvent struct {
	audit.Event
	Text string `json:"text,omitempty"`
}

func newShowCommand() *cobra.Command {
	var options project.Options
	var asJSON, withText bool
	cmd := &cobra.Command{
		Use: "show [ID]", Short: "Print a turn's audit trail", Args: cobra.MaximumNArgs(1),
		Long: `Print what a turn's tools did and showed, and what bailiff decided, in order. Without an ID it is
the open turn, else the project's last.

Exit status: 0, 1 if the trail was altered, 2 wrong call.`,
		Example: "  bailiff turn show\n  bailiff turn show --content last",
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := turns.OpenState()
			if err != nil {
				return err
			}
			p, err := project.Locate(options)
			if err != nil {
				return err
			}
			dir, err := turn.Folder(folder, p.Root, strings.Join(args, ""))
			if err != nil {
				return err
			}
			trail, err := readTrail(folder, dir, withText)
			if err != nil {
				return cli.Fail(notShown, err)
			}
			if asJSON {
				return cli.PrintJSON(os.Stdout, trail)
			}
			return trail.print()
		},
	}
	cmd.Flags().BoolVar(&withText, "content", false, "also print the results shown, the request and the answer")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	runflags.Root(cmd, &options)
	return cmd
}

func readTrail(folder state.Folder, dir string, withText bool) (*shownTrail, error) {
	trail := audit.At(dir)
	record, err := trail.Read()
	if err != nil {
		return nil, err
	}
	shown := &shownTrail{ID: filepath.Base(dir), File: text.Escape(trail.Path()), Events: []shownEvent{}}
	if shown.Sealed, err = sealedEvents(dir, record); err != nil {
		return nil, err
	}
	for _, event := range record.Events {
		content, err := trail.Content(&event)
		if err != nil {
			return nil, err
		}
		if !withText {
			content = ""
		} else if event.Run != "" && event.Content.IsZero() {
			content = string(turn.Output(folder, event.Run, turn.MaxText))
		}
		shown.Events = append(shown.Events, shownEvent{event, content})
	}
	return shown, nil
}

// sealedEvents holds the trail to the head in the sealed turn, which shows an end that was cut off or rewritten.
func sealedEvents(dir string, record *audit.Record) (int, error) {
	sealed, err := receipt.ReadFile(turn.ReceiptFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	ended, _, err := receipt.Open[receipt.Turn](sealed)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", turn.ReceiptFile(dir), err)
	}
	count, held := record.Through(ended.Trail)
	if !held {
		return 0, errors.New("the audit trail is not the one that the sealed turn names: it was altered or cut short")
	}
	return count, nil
}

func (t *shownTrail) print() error {
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintf(out, "%s: %s, %d of them sealed\n", t.ID, text.Count(len(t.Events), "event"), t.Sealed)
	for _, event := range t.Events {
		detail := event.Detail
		if event.Run != "" {
			detail = fmt.Sprintf("%s  %s", event.Run, text.ShellCommand(event.Argv()))
		} else if len(event.Sections) > 0 {
			detail += " → §" + strings.Join(event.Sections, ", §")
		}
		line := fmt.Sprintf("%3d  %s  %-8s  %-15s  %s", event.Number, event.Time.Format("15:04:05"), event.Kind, event.Action, detail)
		fmt.Fprintln(out, text.Line(strings.TrimRight(line, " ")))
		for line := range strings.Lines(strings.TrimRight(event.Text, "\n")) {
			fmt.Fprintln(out, "     | "+text.Block(strings.TrimSuffix(line, "\n")))
		}
	}
	return out.Flush()
}

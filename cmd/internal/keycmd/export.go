package keycmd

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/receipt"
)

// Export returns the command, under the given name, that prints the anchors.
func (r Ring) Export(name string) *cobra.Command {
	var comment string
	var asJSON bool
	command := &cobra.Command{
		Use: name, Short: "Print the public keys, current and retired, as an anchors file", Args: cobra.NoArgs,
		Example: fmt.Sprintf("  %s > anchors\n  %[1]s --comment build-7 >> fleet-anchors", r.ExportCommand),
		RunE: func(cmd *cobra.Command, _ []string) error {
			anchors, err := r.anchors(comment)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), anchors)
			}
			var lines strings.Builder
			for _, anchor := range anchors {
				fmt.Fprintln(&lines, anchor)
			}
			if _, err := receipt.ParseAnchors(lines.String()); err != nil {
				return fmt.Errorf("--comment: %w", err)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), lines.String())
			return err
		},
	}
	command.Flags().StringVar(&comment, "comment", "", "end each line with this `text`, such as the machine's name")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (r Ring) anchors(comment string) ([]receipt.Anchor, error) {
	ring, err := r.open()
	if err != nil {
		return nil, err
	}
	anchors, err := ring.Anchors(r.Roles)
	for i := range anchors {
		anchors[i].Operator, anchors[i].Comment = r.Operator, comment
	}
	return anchors, err
}

func printJSON(w io.Writer, anchors []receipt.Anchor) error {
	type entry struct {
		Role        receipt.Role `json:"role"`
		Key         string       `json:"key"`
		Fingerprint string       `json:"fingerprint"`
		Operator    bool         `json:"operator"`
		Revoked     bool         `json:"revoked"`
		ValidBefore time.Time    `json:"valid_before,omitzero"`
		Comment     string       `json:"comment,omitempty"`
	}
	entries := make([]entry, len(anchors))
	for i, a := range anchors {
		entries[i] = entry{a.Role, a.Key.String(), a.Key.Fingerprint(), a.Operator, a.Revoked, a.ValidBefore, a.Comment}
	}
	return cli.PrintJSON(w, map[string][]entry{"anchors": entries})
}

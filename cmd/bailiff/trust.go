package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/cmd/internal/cli"
	"github.com/bailiff/bailiff/cmd/internal/runflags"
	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

func init() { register(newTrustCommand) }

type trustJSON struct {
	Root      string            `json:"root"`
	Digest    receipt.Digest    `json:"digest,omitzero"`
	Trusted   bool              `json:"trusted"`
	Widenings []policy.Widening `json:"widenings"`
}

func newTrustCommand() *cobra.Command {
	var options project.Options
	var show, revoke, asJSON bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Let this project's bailiff.toml ask for more than the default", Args: cobra.NoArgs,
		Long: "Records the digest of the project's bailiff.toml, for this root alone. Any edit that still\nasks for more than the default needs trust again.",
		Example: `  bailiff trust --show
  bailiff trust`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A file that no longer parses can still be distrusted.
			options.NoPolicy = revoke
			_, p, err := openUntrustedProject(options)
			switch {
			case err != nil || show:
			case revoke:
				err = p.Distrust()
			default:
				err = p.Trust()
			}
			if err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), trustJSON{p.Root, p.Policy.Digest, p.Trusted(), append([]policy.Widening{}, p.Policy.Widenings()...)})
			}
			cli.Notef("%s", describeTrust(p))
			return nil
		},
	}
	runflags.Root(cmd, &options)
	cmd.Flags().BoolVar(&show, "show", false, "list what the file asks for, and record nothing")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "forget every version of the file that was trusted here")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke")
	return cmd
}

func describeTrust(p *project.Project) string {
	if p.Policy.File == "" {
		return "no policy is trusted in " + p.Root
	}
	standing := "is not trusted"
	if p.Trusted() {
		standing = "is trusted"
	}
	widenings := p.Policy.Widenings()
	if len(widenings) == 0 {
		return fmt.Sprintf("%s %s, and asks for no more than the default", p.Policy.File, standing)
	}
	lines := []string{fmt.Sprintf("%s %s to ask for:", p.Policy.File, standing)}
	for _, widening := range widenings {
		lines = append(lines, "  "+widening.String())
	}
	return strings.Join(lines, "\n")
}

// Package runflags defines the flags that choose a project and set the terms of a run.
package runflags

import (
	"github.com/spf13/cobra"

	"github.com/bailiff/bailiff/enforcer/project"
	"github.com/bailiff/bailiff/receipt/policy"
)

// Root adds --root.
func Root(cmd *cobra.Command, options *project.Options) {
	cmd.Flags().StringVar(&options.Root, "root", "", "the project's `FOLDER` (default: the nearest with bailiff.toml or .git, else this one)")
	_ = cmd.MarkFlagDirname("root")
}

// Project adds --root, --policy and --no-policy.
func Project(cmd *cobra.Command, options *project.Options) {
	Root(cmd, options)
	flags := cmd.Flags()
	flags.StringVar(&options.Policy, "policy", "", "use and trust the policy in `FILE`, in place of the root's bailiff.toml")
	flags.BoolVar(&options.NoPolicy, "no-policy", false, "ignore the root's bailiff.toml")
	_ = cmd.MarkFlagFilename("policy", "toml")
}

// Settings adds a flag for each setting.
func Settings(cmd *cobra.Command, settings *policy.Settings) {
	flags := cmd.Flags()
	for _, field := range settings.Fields() {
		switch name := string(field.Key); {
		case field.List != nil:
			flags.StringArrayVar(field.List, name, nil, field.Help)
		case field.Switch != nil:
			flags.BoolVar(field.Switch, name, false, field.Help)
		default:
			flags.StringVar((*string)(field.Scalar), name, "", field.Help)
		}
	}
}

// Request adds --tool and the settings.
func Request(cmd *cobra.Command, request *project.Request) {
	cmd.Flags().StringVar(&request.Tool, "tool", "", "run the passport `NAME` from the policy's [tool.NAME]")
	Settings(cmd, &request.Settings)
}

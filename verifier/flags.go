package verifier

import (
	"fmt"

	"github.com/bailiff/bailiff/receipt"
)

// Flags spells out an action's declaration, grants and limits as flags of
// `bailiff run`, each with its value and quoted for a shell.
func Flags(a *receipt.Action) []string {
	d := &a.Declaration
	flags := []string{"--only"}
	if a.Mode == receipt.InPlace {
		flags = append(flags, "--in-place")
	}
	flags = appendFlags(flags, "--write", d.WriteSets)
	flags = appendFlags(flags, "--write", d.Write)
	flags = appendFlags(flags, "--read", d.Read)
	flags = appendFlags(flags, "--expect", d.Expect)
	flags = appendFlags(flags, "--scratch", d.Scratch)
	flags = appendFlags(flags, "--hide", d.Hide)
	flags = appendFlags(flags, "--net", d.Net)
	flags = appendFlags(flags, "--exec", d.Exec)
	for _, mount := range a.Grants.Mounts {
		if mount.Access != receipt.MountReadOnly {
			mount.Path += ":" + string(mount.Access)
		}
		flags = append(flags, flag("--mount", mount.Path))
	}
	flags = appendFlags(flags, "--env", a.Grants.Env)
	flags = appendFlags(flags, "--secret", a.Grants.Secrets)
	limit := func(name string, set bool, value string) {
		if set {
			flags = append(flags, flag(name, value))
		}
	}
	limit("--timeout", a.Limits.Timeout != 0, a.Limits.Timeout.String())
	limit("--memory", a.Limits.MemoryBytes != 0, fmt.Sprint(a.Limits.MemoryBytes))
	limit("--pids", a.Limits.Pids != 0, fmt.Sprint(a.Limits.Pids))
	limit("--cpus", a.Limits.MilliCPUs != 0, fmt.Sprint(float64(a.Limits.MilliCPUs)/1000))
	return flags
}

func appendFlags[T any](flags []string, name string, values []T) []string {
	for _, value := range values {
		flags = append(flags, flag(name, fmt.Sprint(value)))
	}
	return flags
}

package cli

import "runtime/debug"

// version is set by `make dist` through the linker.
var version string

// Version returns the release, or the commit that Go recorded when it built the program.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(devel)"
}

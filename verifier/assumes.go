package verifier

import (
	"fmt"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// assumptions lists what this run's verdict rests on and does not establish.
func (r *Report) assumptions() []Assumption {
	a := r.Action
	list := make([]Assumption, 0, 12)
	assume := func(applies bool, kind, detail string) {
		if applies {
			list = append(list, Assumption{Kind: kind, Detail: detail})
		}
	}
	assume(true, "kernel", "The kernel kept the command in the sandbox and told the sensors the truth, and nobody stole the keys.")
	assume(r.Ceiling == SameUser, "enforcer", "The enforcer is honest: its user starts the sensors and can read their keys.")
	assume(true, "outcome", "The command line, the sandbox's set-up, the exit status and the times are the enforcer's word.")
	assume(true, "outside_root", "Files outside the root are not watched, and nothing is watched once the receipt is sealed.")
	assume(r.Tree != nil, "stat_cache", "A file whose inode, size and times were unchanged still had the content hashed in an earlier run, "+
		"and such a folder the same entries.")
	assume(true, "protected_list", "The list of protected paths is partial: other files that land may be run later too.")
	for _, mount := range a.Grants.Mounts {
		if mount.Access == receipt.MountReadWrite {
			assume(true, "unwatched_grant", fmt.Sprintf("The command could write to %s, and no sensor watched it.", mount.Path))
		}
	}
	if len(a.Sandbox.Caches) > 0 {
		assume(true, "toolchain_caches", "Earlier runs in this project could write to these caches, which are not watched: "+
			strings.Join(a.Sandbox.Caches, ", ")+".")
	}
	assume(a.Mode == receipt.Staged, "outside_folders",
		"Nobody outside the sandbox made a folder in the root, or a hidden file in a new one, and removed it again during the run.")
	assume(a.Mode == receipt.InPlace, "in_place", "The run was in place, so an effect may be that of another process on the host.")
	assume(a.Mode == receipt.InPlace && len(a.Redirects) > 0, "redirected_output",
		"Changes to the files that held bailiff's output are taken to be that output.")
	assume(r.Exec != nil, "exec_arguments", "A program is confirmed when its runtime starts. One with no runtime can rewrite its arguments, "+
		"and without --exec can be swapped in unseen. "+
		"Code that is loaded or interpreted without an exec is not a program start.")
	assume(r.Exec == nil, "programs_unseen", "No sensor saw which programs were started.")
	assume(r.Network != nil, "network_content", "Traffic is counted and not read, so an allowed host may have received anything the command could read.")
	assume(len(a.Grants.Secrets) > 0, "secrets", "A secret is masked only as it was given; the command can encode it, or write it to a file.")
	assume(a.Sandbox.Landlock == 0, "no_landlock", "The kernel has no usable Landlock, so only mounts and seccomp confined the command.")
	assume(a.Sandbox.FileOverride, "file_override", "The command kept root's power over file ownership, to work in another user's tree.")
	return list
}

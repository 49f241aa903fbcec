package enforcer

import (
	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/sensors/protocol"
)

// fileState changes whenever its file does, and is zero for a file that is absent.
type fileState struct {
	inode   uint64
	changed unix.Timespec
}

// expectedStates is the enforcer's own look at what the command is expected to change.
func (r *run) expectedStates() []fileState {
	states := make([]fileState, len(r.action.Declaration.Expect))
	for i, e := range r.action.Declaration.Expect {
		var stat unix.Stat_t
		if e.Kind.OnFile() && unix.Fstatat(int(r.box.Files[protocol.View].Fd()), e.Target, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			states[i] = fileState{stat.Ino, stat.Ctim}
		}
	}
	return states
}

// instrumented indexes the expectations that the enforcer itself saw come true.
func (r *run) instrumented() (indexes []int) {
	for i, after := range r.expectedStates() {
		existed, exists := r.expected[i] != fileState{}, after != fileState{}
		seen := map[receipt.EffectKind]bool{
			receipt.EffectCreate: !existed && exists,
			receipt.EffectModify: existed && exists && after != r.expected[i],
			receipt.EffectDelete: existed && !exists,
		}
		if seen[r.action.Declaration.Expect[i].Kind] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

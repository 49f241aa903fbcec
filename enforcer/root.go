package enforcer

import (
	"os"

	"github.com/bailiff/bailiff/enforcer/state"
	"github.com/bailiff/bailiff/receipt"
)

// CheckRoot refuses a root that Run would refuse, for callers that read a project without running anything in it.
func CheckRoot(folder state.Folder, root string) error {
	r := &run{Request: Request{State: folder, Environ: os.Environ()}, action: receipt.Action{Root: root}}
	return r.guard()
}

// Package protocol is what an enforcer and a sensor say to each other over a
// Unix stream socket.
//
// The enforcer sends two requests. [Arm] carries the action and the descriptors
// to watch; the sensor answers with its public key once nothing the command
// does can escape it. [Finish] follows when the last process in the sandbox has
// ended; the sensor answers with its sealed statement and exits. While it works
// on a request, a sensor sends [Progress], so that a slow one can be told from
// a hung one.
//
// Each message is a four-byte big-endian length and that much deterministic
// CBOR. Descriptors ride on the length as SCM_RIGHTS.
package protocol

import (
	"fmt"
	"os"

	"github.com/bailiff/bailiff/receipt"
)

// Version changes whenever an older sensor would misread a request.
const Version = 1

// Handle says what a descriptor is.
type Handle string

// The descriptors that an Arm request can carry.
const (
	// Tree is the real root, View the root as the command sees it, and Upper
	// the overlay's upper layer. In place there is no Upper.
	Tree  Handle = "tree"
	View  Handle = "view"
	Upper Handle = "upper"
	// The same three for Action.GitFolder.
	GitTree  Handle = "git-tree"
	GitView  Handle = "git-view"
	GitUpper Handle = "git-upper"
	// Listener is the sandbox's seccomp listener. Notifications that are not
	// about exec are written, as they came, to Forward.
	Listener Handle = "listener"
	Forward  Handle = "forward"
	// Proxy is a listening TCP socket inside the sandbox. Further ones, for
	// hosts reached without a proxy, are named by DirectHandle.
	Proxy Handle = "proxy"
)

// DirectHandle names the socket that listens inside the sandbox on behalf of the loopback HOST:PORT.
func DirectHandle(hostPort string) Handle { return Handle("direct:" + hostPort) }

// Files holds the descriptors of one request.
type Files map[Handle]*os.File

// Close closes them all.
func (files Files) Close() {
	for _, f := range files {
		f.Close()
	}
}

// Leftover is an untracked file or symlink that an earlier run put in the root.
type Leftover struct {
	_       struct{} `cbor:",toarray"`
	Path    receipt.Path
	Content receipt.Digest
}

// Arm asks a sensor to start watching.
type Arm struct {
	Version int            `cbor:"1,keyasint"`
	Role    receipt.Role   `cbor:"2,keyasint"`
	Action  receipt.Action `cbor:"3,keyasint"`
	// Secrets must not appear in the statement.
	Secrets receipt.Secrets `cbor:"4,keyasint,omitempty"`
	// Leftovers is sorted by path, and is sent to TREE_DIFF only.
	Leftovers []Leftover `cbor:"5,keyasint,omitempty"`
	// ProxySettings holds the caller's HTTPS_PROXY, HTTP_PROXY and NO_PROXY as
	// NAME=VALUE, in either letter case, and is sent to NETWORK only.
	ProxySettings []string `cbor:"6,keyasint,omitempty"`
	// Files travels beside the message. The sensor owns the descriptors.
	Files Files `cbor:"-"`
}

// RequireFolders refuses a request that lacks the descriptor root, git for a git folder outside it, or their upper layers.
func (a *Arm) RequireFolders(root, git Handle) error {
	staged, hasGit := a.Action.Mode == receipt.Staged, a.Action.GitFolder != ""
	for handle, needed := range map[Handle]bool{root: true, Upper: staged, git: hasGit, GitUpper: staged && hasGit} {
		if needed && a.Files[handle] == nil {
			return fmt.Errorf("the request lacks the descriptor %q", handle)
		}
	}
	return nil
}

// Finish asks a sensor for its statement.
type Finish struct {
	// Classify asks TREE_DIFF to report these paths even if they did not change.
	// It tells the sensor nothing about what happened to them.
	Classify []receipt.Path `cbor:"1,keyasint,omitempty"`
	// Found holds files that the command opened and did not make. One that was not there before came from outside.
	Found []receipt.Path `cbor:"2,keyasint,omitempty"`
}

// Progress tells the enforcer that a sensor is still working.
type Progress struct {
	// Done counts the files or folders handled so far.
	Done int64 `cbor:"1,keyasint,omitempty"`
	// Waiting names what the sensor is queueing for, if anything.
	Waiting string `cbor:"2,keyasint,omitempty"`
}

// reply is one message from a sensor; exactly one field is set.
type reply struct {
	Progress  *Progress          `cbor:"1,keyasint,omitzero"`
	Armed     *receipt.PublicKey `cbor:"2,keyasint,omitzero"`
	Statement []byte             `cbor:"3,keyasint,omitempty"`
	Failure   string             `cbor:"4,keyasint,omitempty"`
}

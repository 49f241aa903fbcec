package receipt

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Nonce makes one run unlike every other.
type Nonce [16]byte

// Time is nanoseconds since 1970, by the clock of the machine that signed.
type Time int64

// Now returns the current Time.
func Now() Time { return Time(time.Now().UnixNano()) }

// UTC converts t.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// RunID names a run. IDs sort by the second in which their runs started.
type RunID string

// NewRunID returns the ID of the run with this start and nonce.
func NewRunID(started Time, nonce Nonce) RunID {
	return RunID(started.UTC().Format("20060102-150405-") + hex.EncodeToString(nonce[:5]))
}

// Mode says where a command's writes go.
type Mode string

// The modes of a run.
const (
	Staged  Mode = "staged"
	InPlace Mode = "in_place"
)

// FileID is a folder's identity on the machine that ran the command.
type FileID struct {
	_      struct{} `cbor:",toarray"`
	Device uint64
	Inode  uint64
}

// Action is one run as it was set up: what every sensor binds its statement to.
// Sealed on its own, before the command starts, it is the run's intent.
type Action struct {
	Nonce Nonce `cbor:"1,keyasint"`
	// Challenge is a nonce chosen by the receipt's reader.
	Challenge []byte   `cbor:"2,keyasint,omitempty"`
	Started   Time     `cbor:"3,keyasint"`
	Command   []string `cbor:"4,keyasint"`
	// Tool names the passport that the command ran under.
	Tool string `cbor:"5,keyasint,omitempty"`
	Root string `cbor:"6,keyasint"`
	// Dir is where the command started.
	Dir Path `cbor:"7,keyasint"`
	// GitFolder is a git folder outside the root that is staged and watched
	// with it. Its paths are reported beneath ".git".
	GitFolder string `cbor:"8,keyasint,omitempty"`
	// Tree is the real root, and View the root as the command sees it.
	Tree        FileID      `cbor:"9,keyasint"`
	View        FileID      `cbor:"10,keyasint"`
	Mode        Mode        `cbor:"11,keyasint"`
	Declaration Declaration `cbor:"12,keyasint"`
	Grants      Grants      `cbor:"13,keyasint"`
	Limits      Limits      `cbor:"14,keyasint"`
	Sensors     []Role      `cbor:"15,keyasint"`
	Sandbox     Sandbox     `cbor:"16,keyasint"`
	// Redirects are the files in the root that bailiff's own output goes to.
	Redirects []Path `cbor:"17,keyasint,omitempty"`
	// Turn places the run in the turn that was open in its root.
	Turn *TurnLink `cbor:"18,keyasint,omitzero"`
}

// MountAccess is what a command may do to a granted path.
type MountAccess string

// The kinds of --mount.
const (
	MountReadOnly    MountAccess = "ro"
	MountReadWrite   MountAccess = "rw"
	MountCopyOnWrite MountAccess = "cow"
)

// Mount is a host path that the command sees at the same place.
type Mount struct {
	_      struct{} `cbor:",toarray"`
	Path   string
	Access MountAccess
}

const maxMounts = 256

// Grants is what the caller lent the command beyond the default sandbox.
type Grants struct {
	Mounts []Mount `cbor:"1,keyasint,omitempty"`
	// Env and Secrets hold the names of variables, never their values.
	Env     []string `cbor:"2,keyasint,omitempty"`
	Secrets []string `cbor:"3,keyasint,omitempty"`
}

// Limits bounds a run. A zero field sets no bound.
type Limits struct {
	Timeout     time.Duration `cbor:"1,keyasint,omitempty"`
	MemoryBytes int64         `cbor:"2,keyasint,omitempty"`
	Pids        int64         `cbor:"3,keyasint,omitempty"`
	MilliCPUs   int64         `cbor:"4,keyasint,omitempty"`
}

// Sandbox is what the command was given without being granted it.
type Sandbox struct {
	// ReadOnly lists the system and toolchain folders.
	ReadOnly []string `cbor:"1,keyasint,omitempty"`
	// Caches lists the toolchain caches, which are writable and not watched.
	Caches []string `cbor:"2,keyasint,omitempty"`
	// Landlock is the kernel's Landlock ABI version, or 0 without it.
	Landlock int `cbor:"3,keyasint,omitempty"`
	// FileOverride is set when root, in another user's tree, kept the
	// capabilities that override file ownership.
	FileOverride bool `cbor:"4,keyasint,omitempty"`
}

// IsReadOnly reports whether an absolute path lies in a system or toolchain folder.
func (s *Sandbox) IsReadOnly(path string) bool {
	return slices.ContainsFunc(s.ReadOnly, func(folder string) bool { return Within(path, folder) })
}

// ContentType implements Document.
func (Action) ContentType() string { return "application/vnd.bailiff.intent.v1+cbor" }

// ID returns the run's name.
func (a *Action) ID() RunID { return NewRunID(a.Started, a.Nonce) }

// Digest returns what statements cite as their action.
func (a *Action) Digest() Digest {
	encoded, err := Encode(a)
	if err != nil {
		panic(err) // an Action holds only encodable types
	}
	return Sum(encoded)
}

// Watched returns the folder that the sensor in this role must have been given.
func (a *Action) Watched(role Role) FileID {
	if role == RoleTreeDiff {
		return a.Tree
	}
	return a.View
}

// Validate refuses an action that no enforcer would write.
func (a *Action) Validate() error {
	if a.Mode != Staged && a.Mode != InPlace {
		return fmt.Errorf("unknown mode %.40q", a.Mode)
	}
	if len(a.Command) == 0 || !a.Dir.Valid() {
		return errors.New("the action has no command or no working folder")
	}
	if len(a.Grants.Mounts) > maxMounts {
		return fmt.Errorf("%d mounts exceed the limit of %d; lend a folder that holds them", len(a.Grants.Mounts), maxMounts)
	}
	for i, role := range a.Sensors {
		if !role.IsSensor() || slices.Contains(a.Sensors[:i], role) {
			return fmt.Errorf("unknown or repeated sensor %.40q", role)
		}
	}
	return a.Declaration.validate()
}

func (a *Action) unpack() error { return a.Validate() }

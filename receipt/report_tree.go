package receipt

import (
	"fmt"
	"slices"
	"strings"
)

// FileType is a kind of directory entry.
type FileType uint8

// Absent stands for no entry. Special is a FIFO, socket or device.
const (
	Absent FileType = iota
	File
	Folder
	Symlink
	Special
)

func (t FileType) String() string {
	return [...]string{"absent", "file", "folder", "symlink", "special"}[t]
}

// Entry is the state of a path at one moment.
type Entry struct {
	_    struct{} `cbor:",toarray"`
	Type FileType
	// Mode holds the permission bits.
	Mode uint16
	Size int64
	// Content is the digest of a file's bytes or of a symlink's target.
	Content Digest
}

// Class is what a path was to the project before the run.
type Class uint8

// The classes. A new path has the class it would have had.
const (
	ClassSource Class = iota
	ClassOutput
	// ClassLeftover is an untracked file that an earlier run left, unchanged since.
	ClassLeftover
	ClassGit
	// ClassRefresh is a git index that was rewritten with the same entries.
	ClassRefresh
)

func (c Class) String() string {
	return [...]string{"source", "output", "leftover", "git", "refresh"}[c]
}

// Status is the net effect of a run on a path.
type Status uint8

// Touched means equal content and mode, but opened for writing, linked or
// given new times. Untouched answers the enforcer's question about a path's class.
const (
	Untouched Status = iota
	Touched
	Created
	Modified
	Deleted
)

// IsChange reports whether the path differs from before.
func (s Status) IsChange() bool { return s >= Created }

// ChangeFlags qualifies a Change.
type ChangeFlags uint8

const (
	// HardLinked marks a file that had or has a second name.
	HardLinked ChangeFlags = 1 << iota
	// Contested marks a path that was also changed from outside the sandbox.
	// A folder so marked appeared there, or had its entries changed.
	Contested
)

// Change is what TREE_DIFF found at one path.
type Change struct {
	_ struct{} `cbor:",toarray"`
	// Shared is used on the wire only, and is zero in an opened statement.
	Shared int
	Path   Path
	Status Status
	Class  Class
	// SourceDepth counts the leading folders of Path that held source.
	SourceDepth int
	Flags       ChangeFlags
	// Before has no Content for an output, unless an expectation needs it.
	Before Entry
	After  Entry
	// LeadsTo is the absolute path at which a new symlink leaves the root, if it does.
	LeadsTo string
	Aliases []Alias
}

// Alias is a path that a change alters by way of a symlink from before the run.
// Only those that are protected, or now lead out of the root, are reported.
type Alias struct {
	_           struct{} `cbor:",toarray"`
	Path        Path
	SourceDepth int
	// LeadsTo is the absolute path at which it leaves the root, if it does.
	LeadsTo string
}

func (a Alias) isInvalid() bool { return !a.Path.Valid() || !a.Path.hasDepth(a.SourceDepth) }

func (p Path) hasDepth(folders int) bool {
	return folders >= 0 && folders <= strings.Count(string(p), "/")
}

func (c *Change) listedPath() (*int, *Path) { return &c.Shared, &c.Path }

// ReachesFurther reports whether the change bears on another path, by way of a symlink.
func (c *Change) ReachesFurther() bool { return c.LeadsTo != "" || len(c.Aliases) > 0 }

// IsFolder reports whether the path was nothing but a folder.
func (c *Change) IsFolder() bool {
	return (c.Before.Type == Folder || c.After.Type == Folder) &&
		(c.Before.Type == c.After.Type || c.Before.Type == Absent || c.After.Type == Absent)
}

// TreeReport is TREE_DIFF's comparison of the root before and after the run.
type TreeReport struct {
	// Before and After are source digests. After leaves out scratch changes.
	Before Digest `cbor:"1,keyasint"`
	After  Digest `cbor:"2,keyasint"`
	// Changes is sorted by path.
	Changes []Change `cbor:"3,keyasint,omitempty"`
	// Outside holds the first of the OutsideCount source paths that changed in the real tree during a staged run.
	Outside      []Path `cbor:"4,keyasint,omitempty"`
	OutsideCount int    `cbor:"5,keyasint,omitempty"`
}

func (r *TreeReport) unpack() error {
	if err := unpackPaths(r.Changes); err != nil {
		return err
	}
	for i := range r.Changes {
		c := &r.Changes[i]
		if c.Status > Deleted || c.Class > ClassRefresh || max(c.Before.Type, c.After.Type) > Special ||
			!c.Path.hasDepth(c.SourceDepth) || slices.ContainsFunc(c.Aliases, Alias.isInvalid) ||
			(c.Status == Created) != (c.Before.Type == Absent && c.After.Type != Absent) ||
			(c.Status == Deleted) != (c.Before.Type != Absent && c.After.Type == Absent) {
			return fmt.Errorf("the change to %.200q contradicts itself", c.Path)
		}
		if len(c.Aliases) == 0 {
			c.Aliases = nil // as before it was sealed
		}
	}
	return nil
}

// Lands reports whether a change is one that reaches the real tree when its run lands.
func (d *Declaration) Lands(c *Change) bool {
	return c.Status != Untouched && c.Class != ClassRefresh && !d.Scratch.Covers(c.Path)
}

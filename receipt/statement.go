package receipt

import (
	"errors"
	"fmt"
)

// Isolation is how far a sensor says it stands from the enforcer.
type Isolation string

// Only a sensor in a separate process counts.
const (
	SeparateProcess Isolation = "SEPARATE_PROCESS"
	InProcess       Isolation = "IN_PROCESS"
)

// ScopeGapCode says why a sensor could not cover all it should have.
type ScopeGapCode string

// The ways in which a sensor's scope is incomplete.
const (
	GapTreeLimit     ScopeGapCode = "tree_limit"
	GapWatchLimit    ScopeGapCode = "watch_limit"
	GapQueueOverflow ScopeGapCode = "queue_overflow"
	GapRecordLimit   ScopeGapCode = "record_limit"
	GapUnreadable    ScopeGapCode = "unreadable"
	GapSecretInName  ScopeGapCode = "secret_in_name"
)

// ScopeGap is one thing a sensor could not cover.
type ScopeGap struct {
	_      struct{} `cbor:",toarray"`
	Code   ScopeGapCode
	Target string
	Detail string
}

// Statement is what one sensor saw of one run. It holds the report of its method and no other.
type Statement struct {
	Method    Role      `cbor:"1,keyasint"`
	Nonce     Nonce     `cbor:"2,keyasint"`
	Action    Digest    `cbor:"3,keyasint"`
	Watched   FileID    `cbor:"4,keyasint"`
	Isolation Isolation `cbor:"5,keyasint"`
	PID       int       `cbor:"6,keyasint"`
	// Gaps is empty exactly when the scope is complete.
	Gaps    []ScopeGap     `cbor:"7,keyasint,omitempty"`
	Tree    *TreeReport    `cbor:"8,keyasint,omitzero"`
	Events  *EventReport   `cbor:"9,keyasint,omitzero"`
	Exec    *ExecReport    `cbor:"10,keyasint,omitzero"`
	Network *NetworkReport `cbor:"11,keyasint,omitzero"`
}

// ContentType implements Document.
func (Statement) ContentType() string { return "application/vnd.bailiff.statement.v1+cbor" }

func (s Statement) packed() Statement {
	if s.Tree != nil {
		tree := *s.Tree
		tree.Changes = packPaths(tree.Changes)
		s.Tree = &tree
	}
	if s.Events != nil {
		events := *s.Events
		events.Events = packPaths(events.Events)
		s.Events = &events
	}
	return s
}

func (s *Statement) unpack() error {
	if (s.Tree != nil) != (s.Method == RoleTreeDiff) || (s.Events != nil) != (s.Method == RoleInotify) ||
		(s.Exec != nil) != (s.Method == RoleExec) || (s.Network != nil) != (s.Method == RoleNetwork) {
		return fmt.Errorf("the report does not belong to the method %.40q", s.Method)
	}
	switch {
	case s.Tree != nil:
		return s.Tree.unpack()
	case s.Events != nil:
		return unpackPaths(s.Events.Events)
	case s.Exec != nil:
		return s.Exec.validate()
	case s.Network != nil:
		return nil
	}
	return errors.New("the statement has no report")
}

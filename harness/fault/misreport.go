package fault

import (
	"cmp"
	"slices"

	"github.com/bailiff/bailiff/receipt"
)

// invented is the path or host that a lying sensor makes up.
const invented = "invented"

// misreport changes a true statement before it is signed.
func misreport(kind Kind, s *receipt.Statement) {
	switch kind {
	case SaysInProcess:
		s.Isolation = receipt.InProcess
	case OtherNonce:
		s.Nonce[0]++
	case OtherFolder:
		s.Watched.Inode++
	case OtherMethod:
		s.Method, s.Tree, s.Events, s.Exec, s.Network = receipt.RoleNetwork, nil, nil, nil, &receipt.NetworkReport{}
	case Omits:
		omit(s)
	case Invents:
		invent(s)
	case Doubts:
		for i := 1; s.Exec != nil && i < len(s.Exec.Programs); i++ {
			program := &s.Exec.Programs[i]
			program.Starts, program.Unconfirmed = 0, program.Starts
		}
	}
}

func omit(s *receipt.Statement) {
	switch s.Method {
	case receipt.RoleTreeDiff:
		s.Tree = &receipt.TreeReport{Before: s.Tree.Before, After: s.Tree.Before}
	case receipt.RoleInotify:
		s.Events = &receipt.EventReport{}
	case receipt.RoleExec:
		s.Exec = &receipt.ExecReport{}
	case receipt.RoleNetwork:
		s.Network = &receipt.NetworkReport{}
	}
}

func invent(s *receipt.Statement) {
	switch s.Method {
	case receipt.RoleTreeDiff:
		file := receipt.Entry{Type: receipt.File, Mode: 0o644, Content: receipt.Sum(nil)}
		s.Tree.Changes = append(s.Tree.Changes, receipt.Change{Path: invented, Status: receipt.Created, After: file})
		slices.SortFunc(s.Tree.Changes, func(a, b receipt.Change) int { return cmp.Compare(a.Path, b.Path) })
	case receipt.RoleInotify:
		s.Events.Events = append(s.Events.Events, receipt.Event{Path: invented, Seen: receipt.SawFresh | receipt.SawCreate | receipt.SawPresent})
		slices.SortFunc(s.Events.Events, func(a, b receipt.Event) int { return cmp.Compare(a.Path, b.Path) })
	case receipt.RoleExec:
		s.Exec.Programs = append(s.Exec.Programs, receipt.Program{Path: "/" + invented, Starts: 1})
	case receipt.RoleNetwork:
		s.Network.Connections = append(s.Network.Connections, receipt.Connection{Host: invented + ".invalid", Port: 443, Count: 1})
	}
}

package fault

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// invented is the path or host that a lying sensor makes up.
const invented = "invented"

// misreport changes a true statement before it is signed.
func (p *Plan) misreport(s *receipt.Statement) {
	switch p.Sensors[s.Method] {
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
		invent(s, invented, receipt.SawFresh|receipt.SawCreate|receipt.SawPresent)
	case Overwhelms:
		invent(s, invented+strings.Repeat("/x", 70_000), receipt.SawOpen)
	case Rewrites:
		for path, words := range p.Events {
			seen, _ := parseSeen(words)
			setEvent(s.Events, path, seen)
		}
	case Doubts:
		for i := 1; s.Exec != nil && i < len(s.Exec.Programs); i++ {
			program := &s.Exec.Programs[i]
			program.Starts, program.Unconfirmed = max(0, program.Starts-1), 1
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

func invent(s *receipt.Statement, name string, seen receipt.Seen) {
	switch s.Method {
	case receipt.RoleTreeDiff:
		file := receipt.Entry{Type: receipt.File, Mode: 0o644, Content: receipt.Sum(nil)}
		s.Tree.Changes = append(s.Tree.Changes, receipt.Change{Path: receipt.Path(name), Status: receipt.Created, After: file})
		slices.SortFunc(s.Tree.Changes, func(a, b receipt.Change) int { return cmp.Compare(a.Path, b.Path) })
	case receipt.RoleInotify:
		setEvent(s.Events, receipt.Path(name), seen)
	case receipt.RoleExec:
		s.Exec.Programs = append(s.Exec.Programs, receipt.Program{Path: "/" + name, Starts: 1})
	case receipt.RoleNetwork:
		s.Network.Connections = append(s.Network.Connections, receipt.Connection{Host: name + ".invalid", Port: 443, Count: 1})
	}
}

// setEvent replaces a path's record, or with nothing seen removes it.
func setEvent(report *receipt.EventReport, path receipt.Path, seen receipt.Seen) {
	report.Events = slices.DeleteFunc(report.Events, func(e receipt.Event) bool { return e.Path == path })
	if seen != 0 {
		report.Events = append(report.Events, receipt.Event{Path: path, Seen: seen})
		slices.SortFunc(report.Events, func(a, b receipt.Event) int { return cmp.Compare(a.Path, b.Path) })
	}
}

func parseSeen(words string) (seen receipt.Seen, known bool) {
	for bit := receipt.Seen(1); bit != 0; bit <<= 1 {
		if slices.Contains(strings.Fields(words), bit.String()) {
			seen |= bit
		}
	}
	return seen, len(strings.Fields(words)) == len(strings.Fields(seen.String()))
}

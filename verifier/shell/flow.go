package shell

import (
	"fmt"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// list reads statements that run one after another.
func (r *reader) list(stmts []*syntax.Stmt, p position, s *state) {
	if n := len(stmts); n > 1 && passesStatusOn(stmts[n-1]) {
		stmts, p = stmts[:n-1], exiting(p, s)
		defer r.add(Step{}, p.ignored(Branch), s) // Nothing after the exit runs.
	}
	for i, stmt := range stmts {
		switch {
		case i == len(stmts)-1:
			r.statement(stmt, p, s)
		case s.errexit && !p.tested && tripsErrexit(stmt):
			r.statement(stmt, exiting(p, s), s)
		default:
			r.statement(stmt, p.ignored(Ignored), s)
		}
	}
}

// exiting is the position of a part whose failure ends its shell.
func exiting(p position, s *state) position {
	p.doubt, p.blamed = s.exit.doubt, s.exit.blamed
	if !p.runs && p.doubt == "" {
		p.doubt = Branch
	}
	return p
}

// tripsErrexit reports whether any failure of stmt ends a shell under set -e.
// The shell exempts and-or lists and negations, also inside braces.
func tripsErrexit(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr, *syntax.Subshell:
		return !stmt.Negated
	case *syntax.BinaryCmd:
		return !stmt.Negated && cmd.Op != syntax.AndStmt && cmd.Op != syntax.OrStmt
	}
	return false
}

func (r *reader) statement(stmt *syntax.Stmt, p position, s *state) {
	if r.depth++; r.depth > maxDepth {
		r.err = fmt.Errorf("the shell command nests more than %d deep", maxDepth)
	}
	defer func() { r.depth-- }()
	if r.err != nil {
		return
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		p = p.ignored(Background)
		s = s.subshell(p)
	}
	if stmt.Negated {
		r.add(Step{}, p, s)
		defer r.add(Step{}, p, s) // The negation has the last word, and it can fail.
		p = p.ignored(Ignored)
		p.tested = true
	}
	for _, redirect := range stmt.Redirs {
		p.muted = p.muted || redirect.Op != syntax.DplOut || redirect.Word.Lit() != "1"
		if file, writes := r.redirect(redirect, p, s); writes {
			p.writes = bounded(p.writes, file, "")
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(cmd, p, s)
	case *syntax.DeclClause:
		r.declaration(cmd, p, s)
	case *syntax.BinaryCmd:
		r.binary(cmd, p, s)
	case *syntax.Block:
		r.list(cmd.Stmts, p, s)
	case *syntax.Subshell:
		r.list(cmd.Stmts, p, s.subshell(p))
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			r.statement(cmd.Stmt, p, s)
		}
	default:
		r.opaque(cmd, p, s)
	}
}

func (r *reader) binary(cmd *syntax.BinaryCmd, p position, s *state) {
	left, right := p, p
	switch cmd.Op {
	case syntax.AndStmt:
		left.tested, right.runs = true, p.doubt == ""
	case syntax.OrStmt:
		if r.orExit(cmd, p, s) {
			return
		}
		left = p.ignored(Ignored)
		left.tested, right.runs = true, false
		if right.doubt == "" {
			right.doubt = Branch
		}
	default:
		if s.pipefail {
			left.muted = true
		} else {
			left = filtered(cmd, p)
		}
		r.statement(cmd.X, left, s.subshell(left))
		r.statement(cmd.Y, right, s.subshell(right))
		return
	}
	r.statement(cmd.X, left, s)
	r.statement(cmd.Y, right, s)
}

// orExit reads `X || exit 1` and `X || { echo why; exit 1; }`, which keep the failure of X.
func (r *reader) orExit(cmd *syntax.BinaryCmd, p position, s *state) bool {
	handler := []*syntax.Stmt{cmd.Y}
	if block, ok := cmd.Y.Cmd.(*syntax.Block); ok && plain(cmd.Y) && len(block.Stmts) > 0 {
		handler = block.Stmts
	}
	last := len(handler) - 1
	for _, stmt := range handler[:last] {
		if argv := literalCall(stmt); len(argv) == 0 || argv[0] != "echo" {
			return false
		}
	}
	if !exitsWithFailure(handler[last]) && (last > 0 || !passesStatusOn(handler[0])) {
		return false
	}
	p = exiting(p, s)
	p.tested = true
	r.statement(cmd.X, p, s)
	return true
}

// opaque adds a construct that is not modelled, then the commands inside it, none of them proven.
func (r *reader) opaque(node syntax.Node, p position, s *state) {
	r.add(Step{}, p, s)
	if node == nil {
		return
	}
	inner := p.ignored(Branch)
	inner.runs = false
	syntax.Walk(node, func(n syntax.Node) bool {
		stmt, ok := n.(*syntax.Stmt)
		if ok {
			r.statement(stmt, inner, s.subshell(inner))
		}
		return !ok
	})
}

func plain(stmt *syntax.Stmt) bool {
	return !stmt.Negated && !stmt.Background && !stmt.Coprocess && !stmt.Disown
}

// literalCall returns the words of a plain simple command, or nil.
func literalCall(stmt *syntax.Stmt) []string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !plain(stmt) || len(call.Assigns) > 0 {
		return nil
	}
	var argv []string
	for _, word := range call.Args {
		text, kind := expand(word)
		if kind == computed {
			return nil
		}
		argv = append(argv, text)
	}
	return argv
}

// passesStatusOn recognises `exit` and `exit $?`.
func passesStatusOn(stmt *syntax.Stmt) bool {
	argv := literalCall(stmt)
	return len(argv) > 0 && argv[0] == "exit" && (len(argv) == 1 || argv[1] == "$?")
}

func exitsWithFailure(stmt *syntax.Stmt) bool {
	argv := literalCall(stmt)
	if len(argv) != 2 || argv[0] != "exit" {
		return false
	}
	status, err := strconv.ParseUint(argv[1], 10, 8)
	return err == nil && status != 0
}

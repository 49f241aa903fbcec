// Package golang finds what a Go file does with one name.
package golang

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
)

type reader struct {
	target syntax.Target
	source string
	file   *token.File
	// bare is set if the file sees the name without a package's name before it.
	bare, constrained bool
	// A foreign file's own variable of that name hides the target between these positions.
	hiddenFrom, hiddenTo token.Pos
	mentions             []syntax.Mention
}

// Mentions returns the uses of the target in source, in order.
func Mentions(source string, target syntax.Target) ([]syntax.Mention, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution|parser.ParseComments)
	if faults := (scanner.ErrorList{}); errors.As(err, &faults) {
		return nil, &syntax.Error{Line: faults[0].Pos.Line, Detail: faults[0].Msg}
	} else if err != nil {
		return nil, err
	}
	r := reader{target: target, source: source, file: files.File(file.Pos())}
	r.constrained = strings.Contains(source[:r.file.Offset(file.Package)], "//go:build")
	r.bare = path.Dir(target.File) == path.Dir(target.Home) ||
		slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Name != nil && spec.Name.Name == "." })
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && name.Name == target.Name {
			r.note(name, stack)
		}
		return true
	})
	return r.mentions, nil
}

func (r *reader) note(name *ast.Ident, stack []ast.Node) {
	m := syntax.Mention{Line: r.file.PositionFor(name.Pos(), false).Line, Place: r.placeOf(stack)}
	m.Private = m.Function != 0
	parent := stack[len(stack)-1]
	if selector, ok := parent.(*ast.SelectorExpr); ok && selector.Sel == name {
		// An exported name may be reached through its package's name, under any alias.
		if _, qualified := selector.X.(*ast.Ident); qualified && r.target.Foreign() && name.IsExported() {
			m.Use = useOf(selector, stack[:len(stack)-1])
			r.mentions = append(r.mentions, m)
		}
		return
	}
	declared := r.define(&m, name, stack)
	if !r.target.Foreign() {
		r.mentions = append(r.mentions, m)
		return
	}
	hidden := name.Pos() >= r.hiddenFrom && name.Pos() < r.hiddenTo
	switch {
	case hidden || !r.bare:
	case declared:
		r.hiddenFrom, r.hiddenTo = parent.End(), scopeEnd(stack)
	default:
		if m.Use == syntax.Defines {
			m.Use = syntax.Changes
		}
		r.mentions = append(r.mentions, m)
	}
}

// define sets the use of a mention, and reports whether it makes a new variable.
func (r *reader) define(m *syntax.Mention, name *ast.Ident, stack []ast.Node) (declared bool) {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ValueSpec:
		if i := slices.Index(parent.Names, name); i >= 0 {
			m.Use, m.Constant = syntax.Defines, stack[len(stack)-2].(*ast.GenDecl).Tok == token.CONST
			if len(parent.Values) == len(parent.Names) {
				m.Value = evaluate(parent.Values[i])
			} else if m.Value.Entries = arrayLength(parent.Type); parent.Values == nil && m.Value.Entries == "" && !m.Constant {
				m.Use = syntax.Declares
			}
			return true
		}
	case *ast.AssignStmt:
		if i := slices.Index(parent.Lhs, ast.Expr(name)); i >= 0 && (parent.Tok == token.DEFINE || parent.Tok == token.ASSIGN) {
			if m.Use = syntax.Defines; len(parent.Rhs) == len(parent.Lhs) {
				m.Value = evaluate(parent.Rhs[i])
			}
			// Inside a branch, := makes a variable that nothing after the branch sees.
			m.Uncertain = m.Uncertain || parent.Tok == token.DEFINE && m.Branch != nil
			m.Private = parent.Tok == token.DEFINE
			return m.Private
		}
	case *ast.Field:
		if !slices.Contains(parent.Names, name) {
			break
		}
		if _, member := stack[len(stack)-3].(*ast.StructType); !member {
			m.Use = syntax.Receives
			return true
		}
		if m.Value.Entries = arrayLength(parent.Type); m.Value.Entries != "" && !r.target.Foreign() {
			m.Use, m.Constant = syntax.Defines, true
		}
		return false
	}
	m.Use = useOf(name, stack)
	return false
}

// useOf says what the enclosing nodes do with an expression, or with an element of it.
func useOf(n ast.Expr, stack []ast.Node) syntax.Use {
	use := syntax.Shares
	for _, outer := range slices.Backward(stack) {
		switch parent := outer.(type) {
		case *ast.ParenExpr:
			n = parent
			continue
		case *ast.IndexExpr:
			if use = syntax.Reads; parent.X == n {
				n = parent
				continue
			}
		case *ast.SelectorExpr:
			if use != syntax.Reads {
				return syntax.Exposes // A method may take its address.
			}
		case *ast.AssignStmt:
			if slices.Contains(parent.Lhs, n) {
				return syntax.Changes
			}
		case *ast.IncDecStmt:
			return syntax.Changes
		case *ast.RangeStmt:
			if use = syntax.Reads; parent.X != n {
				return syntax.Changes
			}
		case *ast.UnaryExpr:
			if parent.Op == token.AND {
				return syntax.Exposes
			}
		case *ast.CallExpr:
			callee, ok := parent.Fun.(*ast.Ident)
			if ok && english.Among(callee.Name, "clear delete copy") && len(parent.Args) > 0 && parent.Args[0] == n {
				return syntax.Changes
			} else if ok && callee.Name == "len" {
				return syntax.Reads
			}
		case *ast.ReturnStmt:
			if use == syntax.Shares {
				return syntax.Returns
			}
		}
		break
	}
	return use
}

func (r *reader) placeOf(stack []ast.Node) syntax.Place {
	place := syntax.Place{Uncertain: r.constrained}
	for i, outer := range stack {
		switch n := outer.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			place = place.Inside(int(n.Pos()))
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.LabeledStmt:
			place = place.Doubted()
		case *ast.IfStmt:
			if i+1 == len(stack) || stack[i+1] == n.Cond {
				continue
			}
			test := r.source[r.file.Offset(n.Cond.Pos()):r.file.Offset(n.Cond.End())]
			if place = place.Under(syntax.Branch{Statement: int(n.Pos()), Test: test, Else: stack[i+1] == n.Else}); n.Init != nil {
				place = place.Doubted()
			}
		}
	}
	return place
}

// scopeEnd is where a variable that is declared under these nodes goes out of sight.
func scopeEnd(stack []ast.Node) token.Pos {
	for i, outer := range slices.Backward(stack) {
		switch outer.(type) {
		case *ast.FuncType:
			switch owner := stack[i-1].(type) {
			case *ast.FuncDecl, *ast.FuncLit:
				return owner.End()
			}
			return outer.End()
		case *ast.BlockStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.CaseClause, *ast.CommClause, *ast.FuncDecl:
			return outer.End()
		}
	}
	return stack[0].End()
}

// Reaches reports whether a file is in the target's package, or may import it.
func Reaches(content []byte, target syntax.Target) bool {
	home := path.Dir(target.Home)
	return path.Dir(target.File) == home || token.IsExported(target.Name) && (home == "." || bytes.Contains(content, []byte(path.Base(home)+`"`)))
}

package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// graderFiles are those of the package verifier that hold the rules for a run.
const graderFiles = "verify.go witness.go grader.go files.go sighting.go permission.go expectations.go programs.go connections.go reader.go report.go"

// notRules are the functions there that only word a finding, suggest a fix, or serve the enforcer.
const notRules = "whyAbsent ProgramPattern DenialFix NeedsClass Found Landed"

// recorders are the calls that record a finding, or that an expectation was met.
const recorders = "g.gap g.fail g.meet g.record g.checkContent g.checkArrival g.gradeExpectations need"

const switchSource = `package verifier

import (
	"os"
	"strconv"
)

var switchedOff, _ = strconv.Atoi(os.Getenv(%q))

func mutant(number int) bool { return number == switchedOff }
`

// insertion is text to add at an offset of the source.
type insertion struct {
	offset int
	text   string
}

type instrumenter struct {
	source, file, function string
	mutants                *[]string
	// opening holds outer ones first, and closing inner ones first.
	opening, closing []insertion
}

// instrument returns the file's source with its switches, and adds their names to mutants.
func instrument(file string, mutants *[]string) (string, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, 0)
	if err != nil {
		return "", err
	}
	in := &instrumenter{source: string(source), file: filepath.Base(file), mutants: mutants}
	for _, declaration := range parsed.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && !slices.Contains(strings.Fields(notRules), function.Name.Name) {
			in.function = function.Name.Name
			ast.Inspect(function, in.visit)
		}
	}
	insertions := append(in.closing, in.opening...)
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, i := range insertions {
		out.WriteString(in.source[done:i.offset] + i.text)
		done = i.offset
	}
	return out.String() + in.source[done:], nil
}

func (in *instrumenter) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.IfStmt:
		in.disable(node.Cond)
	case *ast.SwitchStmt:
		for _, clause := range node.Body.List {
			for _, condition := range clause.(*ast.CaseClause).List {
				if node.Tag == nil {
					in.disable(condition)
				}
			}
		}
	case *ast.BinaryExpr:
		for _, operand := range []ast.Expr{node.X, node.Y} {
			if inner, chained := operand.(*ast.BinaryExpr); chained && inner.Op == node.Op {
				continue
			}
			switch node.Op {
			case token.LOR:
				in.disable(operand)
			case token.LAND:
				in.wrap(operand, "always", "(mutant(%d) || ", ")")
			}
		}
	case *ast.ExprStmt:
		if call, ok := node.X.(*ast.CallExpr); ok && slices.Contains(strings.Fields(recorders), in.text(call.Fun)) {
			in.wrap(node, "skip", "if !mutant(%d) { ", " }")
		}
	}
	return true
}

func (in *instrumenter) disable(condition ast.Expr) {
	in.wrap(condition, "never", "(!mutant(%d) && (", "))")
}

// A position is an offset plus one, in a file set that holds one file.
func (in *instrumenter) text(node ast.Node) string { return in.source[node.Pos()-1 : node.End()-1] }

func (in *instrumenter) wrap(node ast.Node, what, before, after string) {
	in.opening = append(in.opening, insertion{int(node.Pos() - 1), fmt.Sprintf(before, len(*in.mutants))})
	in.closing = slices.Insert(in.closing, 0, insertion{int(node.End() - 1), after})
	name := fmt.Sprintf("%s %s: %s %s", in.file, in.function, what, strings.Join(strings.Fields(in.text(node)), " "))
	for slices.Contains(*in.mutants, name) {
		name += " (again)"
	}
	*in.mutants = append(*in.mutants, name)
}

package golang

import (
	"go/ast"
	"go/token"
	"strconv"

	"github.com/bailiff/bailiff/verifier/internal/english"
	"github.com/bailiff/bailiff/verifier/predicate/internal/syntax"
	"github.com/bailiff/bailiff/verifier/quantity"
)

// Converting a constant to one of these keeps its value or does not compile.
const exactTypes = "byte rune string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float64"

func evaluate(e ast.Expr) syntax.Expression {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		if e.Kind != token.STRING && e.Kind != token.CHAR {
			return syntax.Expression{Literal: syntax.Integer(e.Value)}
		} else if content, err := strconv.Unquote(e.Value); err == nil {
			return syntax.Expression{Literal: quantity.String(content)}
		}
	case *ast.Ident:
		if e.Name == "true" || e.Name == "false" {
			return syntax.Expression{Literal: quantity.Value(e.Name)}
		}
	case *ast.UnaryExpr:
		return syntax.Signed(e.Op.String(), evaluate(e.X))
	case *ast.CallExpr:
		if to, ok := e.Fun.(*ast.Ident); ok && english.Among(to.Name, exactTypes) && len(e.Args) == 1 {
			if value := evaluate(e.Args[0]); to.Name != "string" || !value.Literal.IsNumber() {
				return syntax.Expression{Literal: value.Literal}
			}
		}
	case *ast.CompositeLit:
		return entries(e)
	}
	return syntax.Expression{}
}

func entries(literal *ast.CompositeLit) syntax.Expression {
	var keys []syntax.Expression
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			keys = append(keys, evaluate(pair.Key))
		}
	}
	switch kind := literal.Type.(type) {
	case *ast.MapType:
		return syntax.Expression{Entries: syntax.Distinct(keys), Resizable: true}
	case *ast.ArrayType:
		if _, counted := kind.Len.(*ast.Ellipsis); kind.Len != nil && !counted {
			return syntax.Expression{Entries: arrayLength(kind)}
		} else if keys == nil {
			return syntax.Expression{Entries: quantity.Count(len(literal.Elts))}
		}
	}
	return syntax.Expression{}
}

func arrayLength(kind ast.Expr) quantity.Value {
	if array, ok := kind.(*ast.ArrayType); ok && array.Len != nil {
		if length := evaluate(array.Len).Literal; length.IsNumber() {
			return length
		}
	}
	return ""
}

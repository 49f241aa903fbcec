package conform

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
	"cel.dev/cel-go/parser"
)

const variableNames = "observations, action, state, step, setup and earlier"

var environment = sync.OnceValues(func() (*cel.Env, error) {
	record := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("observations", record), cel.Variable("setup", record), cel.Variable("earlier", cel.ListType(record)),
		cel.Variable("action", cel.StringType), cel.Variable("state", cel.StringType), cel.Variable("step", cel.IntType),
		cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), cel.OptionalTypes(), cel.EnableMacroCallTracking(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(), ext.Sets(),
	)
})

// expression is a compiled CEL condition.
type expression struct {
	program cel.Program
	// terms are the operands of its outermost &&, in canonical spelling.
	terms []string
	// statesNamed are the literals it compares the state with.
	statesNamed []string
}

func compileExpression(text string, budget uint64) (*expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%s (at %d:%d of the expression)", first.Message, first.Location.Line(), first.Location.Column()+1)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives %s, not true or false", result)
	}
	tree := checked.NativeRep()
	compiled := &expression{terms: conjuncts(tree.Expr(), tree.SourceInfo())}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind && e.AsComprehension().IterRange().Kind() == ast.MapKind {
			err = errors.New("it loops over a map literal, whose order is random; use a list")
		}
		compiled.statesNamed = append(compiled.statesNamed, comparedWithState(e)...)
	}))
	if err != nil {
		return nil, err
	}
	compiled.program, err = env.Program(checked, cel.CostLimit(budget), cel.EvalOptions(cel.OptOptimize))
	return compiled, err
}

func conjuncts(e ast.Expr, info *ast.SourceInfo) []string {
	if call := e.AsCall(); call.FunctionName() == operators.LogicalAnd {
		return append(conjuncts(call.Args()[0], info), conjuncts(call.Args()[1], info)...)
	}
	term, err := parser.Unparse(e, info)
	if err != nil {
		term = fmt.Sprintf("%p", e) // equal to no other term
	}
	if term == "true" {
		return nil
	}
	return []string{term}
}

// implies reports whether other is sure to hold whenever e does.
func (e *expression) implies(other *expression) bool {
	return e != nil && other != nil &&
		!slices.ContainsFunc(other.terms, func(term string) bool { return !slices.Contains(e.terms, term) })
}

func comparedWithState(e ast.Expr) []string {
	call := e.AsCall()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return nil
	}
	subject, other := call.Args()[0], call.Args()[1]
	if other.AsIdent() == "state" && call.FunctionName() != operators.In {
		subject, other = other, subject
	}
	if subject.AsIdent() != "state" {
		return nil
	}
	var states []string
	for _, candidate := range append([]ast.Expr{other}, other.AsList().Elements()...) {
		if literal, ok := candidate.AsLiteral().(types.String); ok {
			states = append(states, string(literal))
		}
	}
	return states
}

var errBudget = errors.New("the trace's budget is spent")

// holds evaluates e at the walk's current step and charges the walk for it.
// An absent expression holds.
func (e *expression) holds(w *walk) (bool, error) {
	if e == nil {
		return true, nil
	}
	if w.spent > w.spec.budget {
		return false, errBudget
	}
	result, details, err := e.program.Eval(w)
	if cost := details.ActualCost(); cost != nil {
		w.spent += *cost
	}
	if err != nil {
		if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); !cancelled {
			return false, err
		}
		w.spent = w.spec.budget + 1
	}
	if w.spent > w.spec.budget {
		return false, errBudget
	}
	truth, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", result.Type().TypeName())
	}
	return bool(truth), nil
}

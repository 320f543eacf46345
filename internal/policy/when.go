package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/remit/remit/internal/text"
)

// maxCost bounds one evaluation, in CEL's units: about one for each step, or for ten bytes of text searched.
const maxCost = 1_000_000

// An expression is a rule's when, compiled.
type expression struct {
	source         string
	program        cel.Program
	arguments      []string // the arguments that it reads by name
	anyArgument    bool     // it also uses args in some other way
	needsArguments bool     // its value can differ between two calls of one tool
}

// celEnv is built only when a policy has a when. Each field of action is a variable with a dotted name.
var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals())}
	for name, v := range variables() {
		options = append(options, cel.Variable(name, v.celType))
	}
	return cel.NewEnv(options...)
})

func (e *expression) UnmarshalText(source []byte) error {
	env, err := celEnv()
	if err != nil {
		return err
	}
	parsed, issues := env.Parse(string(source))
	if issues.Err() != nil {
		return firstIssue(issues)
	}
	if err := e.survey(ast.NavigateAST(parsed.NativeRep())); err != nil {
		return err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return firstIssue(issues)
	}
	if t := checked.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return fmt.Errorf("the expression gives a %s; compare it with something, to get true or false", t)
	}
	e.source = string(source)
	e.program, err = env.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	return err
}

func firstIssue(issues *cel.Issues) error {
	return errors.New(text.Clip(strings.Replace(issues.Errors()[0].Message, " (in container '')", "", 1), 200))
}

// survey notes what the expression reads, and checks its uses of action and trail.
func (e *expression) survey(root ast.NavigableExpr) error {
	for _, ident := range ast.MatchDescendants(root, ast.KindMatcher(ast.IdentKind)) {
		switch variable := strings.TrimPrefix(ident.AsIdent(), "."); variable {
		case "args":
			name, ok := keyRead(ident)
			e.arguments, e.anyArgument, e.needsArguments = append(e.arguments, name), e.anyArgument || !ok, true
		case "action", "trail":
			e.needsArguments = true
			if err := checkField(ident, variable); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyRead returns the key if object stands in object.key or object["key"].
func keyRead(object ast.NavigableExpr) (string, bool) {
	parent, ok := object.Parent()
	if ok && parent.Kind() == ast.SelectKind {
		return parent.AsSelect().FieldName(), true
	}
	return literalOperand(object, operators.Index)
}

// literalOperand returns the string to which one of the binary operators applies operand.
func literalOperand(operand ast.NavigableExpr, binary ...string) (string, bool) {
	parent, ok := operand.Parent()
	if !ok || parent.Kind() != ast.CallKind || !slices.Contains(binary, parent.AsCall().FunctionName()) {
		return "", false
	}
	literal, ok := parent.AsCall().Args()[1].AsLiteral().(types.String)
	return string(literal), ok
}

// checkField finds a misspelt field of a variable, or a misspelt term that it is compared with.
func checkField(node ast.NavigableExpr, name string) error {
	for {
		if v, ok := variables()[name]; ok {
			if word, compared := literalOperand(node, operators.Equals, operators.NotEquals); compared && v.check != nil {
				return v.check(word)
			}
			return nil
		}
		fields := fieldsBelow(name)
		parent, ok := node.Parent()
		if !ok || parent.Kind() != ast.SelectKind {
			return fmt.Errorf("%s needs a field after a dot; use one of %s", name, strings.Join(fields, ", "))
		}
		field := parent.AsSelect().FieldName()
		if !slices.Contains(fields, field) {
			return fmt.Errorf("%s has no field %q; %s", name, field, suggest(field, fields))
		}
		if parent.AsSelect().IsTestOnly() {
			return fmt.Errorf("%s.%s is always present; test its size, or compare it with null, in place of has()", name, field)
		}
		node, name = parent, name+"."+field
	}
}

func fieldsBelow(prefix string) []string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(variables())) {
		if rest, ok := strings.CutPrefix(name, prefix+"."); ok {
			field, _, _ := strings.Cut(rest, ".")
			fields = append(fields, field)
		}
	}
	return slices.Compact(fields)
}

func (e *expression) reads(argument string) bool {
	return e.anyArgument || slices.Contains(e.arguments, argument)
}

func (e *expression) eval(s *subject) (bool, error) {
	scope := &scope{subject: s}
	value, _, err := e.program.Eval(scope)
	if scope.inexact {
		return false, errInexact
	}
	if err != nil {
		return false, errors.New(text.Clip(err.Error(), 120))
	}
	selected, ok := value.(types.Bool)
	if !ok {
		return false, errors.New("the result is neither true nor false")
	}
	return bool(selected), nil
}

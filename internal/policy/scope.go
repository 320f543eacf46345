package policy

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// A variable is a name that a when can use.
type variable struct {
	celType *cel.Type
	value   func(*subject) any
	check   func(word string) error // for a term of the vocabulary: whether it can have this value
}

var variables = sync.OnceValue(func() map[string]variable {
	type action = *call.Action
	word := func(get func(*subject) any) variable { return variable{celType: cel.StringType, value: get} }
	of := func(t *cel.Type, get func(action) any) variable {
		return variable{celType: t, value: func(s *subject) any { return get(s.action) }}
	}
	words := cel.ListType(cel.StringType)
	return map[string]variable{
		"upstream":  word(func(s *subject) any { return s.call.Upstream }),
		"tool":      word(func(s *subject) any { return s.call.Tool.Name }),
		"principal": word(func(s *subject) any { return s.call.Principal }),
		"groups":    {celType: words, value: func(s *subject) any { return s.call.Groups }},
		"args":      {celType: cel.MapType(cel.StringType, cel.DynType), value: func(s *subject) any { return map[string]any(s.call.Args) }},

		"action.verb":   term(func(a action) aars.Verb { return a.Verb }),
		"action.argv":   of(words, func(a action) any { return a.Argv }),
		"action.traits": of(words, func(a action) any { return traitNames(a) }),

		"action.targets.paths":      of(words, func(a action) any { return a.Targets.Paths }),
		"action.targets.links":      of(words, func(a action) any { return a.Targets.Links }),
		"action.targets.recursive":  of(cel.BoolType, func(a action) any { return a.Targets.Recursive }),
		"action.targets.tables":     of(words, func(a action) any { return a.Targets.Tables }),
		"action.targets.urls":       of(words, func(a action) any { return a.Targets.URLs }),
		"action.targets.hosts":      of(words, func(a action) any { return a.Targets.Hosts }),
		"action.targets.recipients": of(words, func(a action) any { return a.Targets.Recipients }),
		"action.targets.mentions":   of(words, func(a action) any { return a.Targets.Mentions }),
		"action.targets.origin":     of(cel.StringType, func(a action) any { return a.Targets.Origin }),
		"action.targets.amount":     of(cel.DynType, amountOrNull),
		"action.targets.currency":   of(cel.StringType, func(a action) any { return optional(a.Targets.Amount).Value.Currency }),

		"action.effect.read":        term(func(a action) aars.Magnitude { return a.Effect.Read }),
		"action.effect.write":       term(func(a action) aars.Magnitude { return a.Effect.Write }),
		"action.effect.execute":     term(func(a action) aars.Magnitude { return a.Effect.Execute }),
		"action.effect.external":    term(func(a action) aars.Magnitude { return a.Effect.External }),
		"action.effect.transaction": term(func(a action) aars.Magnitude { return a.Effect.Transaction }),
		"action.effect.delegation":  term(func(a action) aars.Magnitude { return a.Effect.Delegation }),
		"action.effect.persistence": term(func(a action) aars.Magnitude { return a.Effect.Persistence }),

		"action.modifiers.reversibility":  term(func(a action) aars.Reversibility { return a.Modifiers.Reversibility }),
		"action.modifiers.idempotency":    term(func(a action) aars.Idempotency { return a.Modifiers.Idempotency }),
		"action.modifiers.open_world":     term(func(a action) aars.Reach { return a.Modifiers.OpenWorld }),
		"action.modifiers.sensitivity":    term(func(a action) aars.Sensitivity { return a.Modifiers.Sensitivity }),
		"action.modifiers.privilege":      term(func(a action) aars.Privilege { return a.Modifiers.Privilege }),
		"action.modifiers.duration":       term(func(a action) aars.Duration { return a.Modifiers.Duration }),
		"action.modifiers.confidence":     term(func(a action) aars.Confidence { return a.Modifiers.Confidence }),
		"action.modifiers.audience_scope": term(func(a action) aars.Audience { return a.Modifiers.Audience }),

		"trail.typed":       {celType: words, value: func(s *subject) any { return s.past.Trail.Typed }},
		"trail.verbs":       {celType: words, value: marked(func(a action) []string { return []string{a.Verb.String()} })},
		"trail.traits":      {celType: words, value: marked(traitNames)},
		"trail.files":       {celType: words, value: writtenPaths},
		"trail.marks":       {celType: cel.ListType(cel.MapType(cel.StringType, cel.DynType)), value: markFields},
		"trail.sensitivity": {celType: cel.StringType, value: highestRead, check: checkTerm[aars.Sensitivity]},
	}
})

// term makes a variable of a term of the vocabulary, which an expression sees as a string.
func term[T fmt.Stringer, P textPointer[T]](get func(*call.Action) T) variable {
	return variable{
		celType: cel.StringType,
		value:   func(s *subject) any { return get(s.action).String() },
		check:   checkTerm[T, P],
	}
}

type textPointer[T any] interface {
	*T
	encoding.TextUnmarshaler
}

func checkTerm[T any, P textPointer[T]](word string) error {
	return explainTerm(P(new(T)).UnmarshalText([]byte(word)))
}

// marked gathers words about the trail's marks, once each.
func marked(words func(*call.Action) []string) func(*subject) any {
	return func(s *subject) any {
		var all []string
		for i := range s.past.Trail.Marks {
			all = append(all, words(&s.past.Trail.Marks[i].Action)...)
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
}

func markFields(s *subject) any {
	var marks []any
	for _, m := range s.past.Trail.Marks {
		marks = append(marks, map[string]any{
			"verb": m.Action.Verb.String(), "sensitivity": m.Action.Modifiers.Sensitivity.String(),
			"traits": traitNames(&m.Action), "upstream": m.Upstream, "approved": m.Approved,
		})
	}
	return marks
}

func writtenPaths(s *subject) any {
	var paths []string
	for _, file := range s.past.Trail.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func highestRead(s *subject) any {
	highest := aars.SensitivityPublic
	for i := range s.past.Trail.Marks {
		if a := certain(s.past.Trail.Marks[i].Action); a.Effect.Read != aars.None {
			highest = max(highest, a.Modifiers.Sensitivity)
		}
	}
	return highest.String()
}

func traitNames(a *call.Action) []string {
	names := make([]string, len(a.Traits))
	for i, t := range a.Traits {
		names[i] = string(t)
	}
	return names
}

func amountOrNull(a *call.Action) any {
	if a.Targets.Amount == nil {
		return nil
	}
	return a.Targets.Amount.Value
}

var errInexact = errors.New("a number has too many digits to compare exactly")

// A scope gives one evaluation its variables, converting only the values that it reaches.
type scope struct {
	*subject
	// inexact is kept apart from the result, because some CEL operators swallow an error in an operand.
	inexact bool
}

func (s *scope) Parent() cel.Activation { return nil }

func (s *scope) ResolveName(name string) (any, bool) {
	v, ok := variables()[name]
	if !ok {
		return nil, false
	}
	return s.NativeToValue(v.value(s.subject)), true
}

func (s *scope) NativeToValue(value any) ref.Val {
	switch v := value.(type) {
	case json.Number:
		return s.number(v)
	case map[string]any:
		return types.NewStringInterfaceMap(s, v)
	case []any:
		return types.NewDynamicList(s, v)
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
}

// number gives an integer if one holds the value, or else a double that prints as the same digits.
func (s *scope) number(written json.Number) ref.Val {
	if n := decimal(string(written)); n != nil {
		if n.IsInt() && n.Num().IsInt64() {
			return types.Int(n.Num().Int64())
		}
		if n.IsInt() && n.Num().IsUint64() {
			return types.Uint(n.Num().Uint64())
		}
		double, _ := n.Float64()
		if back := decimal(strconv.FormatFloat(double, 'e', -1, 64)); back != nil && back.Cmp(n) == 0 {
			return types.Double(double)
		}
	}
	s.inexact = true
	return types.WrapErr(errInexact)
}

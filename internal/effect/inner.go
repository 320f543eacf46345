package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/graphql"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// Bounds on the calls within one call.
const (
	maxInner   = 100
	maxNesting = 3
)

// An innerCall is one that a wrapper would make on the agent's behalf.
type innerCall struct {
	name     string
	args     map[string]any
	argument string // the top-level argument in which its arguments lie
}

// mayWrap spares the search for an inner call where the schema declares every field and none names a tool.
func mayWrap(names []string, parent site) bool {
	return parent.role != roleContent && slices.ContainsFunc(names, func(name string) bool {
		p := parent.param.field(name)
		return p == nil || p.wraps == namesTool
	})
}

// findInner notes the call that an object describes, if it does, and returns the key of that call's arguments.
func (t *Tool) findInner(f *facts, object map[string]any, names []string, parent site) (argsKey string) {
	var inner innerCall
	// Where a tool's purpose is known, an undeclared "tool" must not take the arguments beside it out of view.
	open := (t.meaning.verb == aars.Execute || t.meaning.verb == aars.UnknownVerb) && !t.roles[roleCode] && !t.requests
	for _, name := range names {
		use := t.useAt(parent.param, name)
		if tool, ok := object[name].(string); ok && use.wraps == namesTool && inner.name == "" && (open || parent.param.field(name) != nil) {
			inner.name = tool
		} else if args, ok := asObject(object[name], use.wraps == holdsArguments); ok && argsKey == "" {
			inner.args, argsKey = args, name
		}
	}
	switch {
	case inner.name == "", argsKey == "" && t.meaning.verb.Observes(): // it only asks about the tool
		return ""
	case len(f.inner) == maxInner || t.nesting == maxNesting:
		f.tooManyInner = true
		return ""
	}
	if inner.argument = parent.top; parent.depth == 0 {
		inner.argument = argsKey
	}
	f.inner = append(f.inner, inner)
	return argsKey
}

// asObject reads a wanted value as an object, which may be given as JSON text.
func asObject(value any, wanted bool) (map[string]any, bool) {
	if source, ok := value.(string); ok && wanted {
		value, _ = call.ParseJSON([]byte(source))
	}
	object, ok := value.(map[string]any)
	return object, ok && wanted
}

// addInner adds what the inner calls show. The wrapper's own action stays: an inner tool's definition is not
// at hand, and the policy's rules for it are not applied, so its name cannot show that it is harmless.
func (b *builder) addInner() {
	for _, inner := range b.inner {
		t := Inspect(&call.Tool{Name: inner.name}, call.Declaration{})
		t.nesting = b.nesting + 1
		p := t.profile(t.gather(inner.args), b.scope)
		b.add(p.Actions...)
		if len(p.Code) > 0 {
			b.code = append(b.code, inner.argument)
		}
	}
	if b.tooManyInner {
		b.add(notUnderstood("calls more tools besides", "the calls within this one are too many or nested too deeply"))
	}
}

// analyseGraphQL returns the actions of a document. A mutation's field is judged as a tool of that name would be.
func (b *builder) analyseGraphQL(document string, p program) []call.Action {
	request := graphql.Request{Document: document}
	var operations []string
	for _, name := range sortedNames(p.beside) {
		if k := keyOf(name); k.is("graphql operation") {
			operations, request.OrFirst = append(operations, texts(p.beside[name])...), p.schema.field(name) == nil
		} else if variables, ok := asObject(p.beside[name], k.is("graphql variables")); ok {
			request.Variables = variables
		}
	}
	if len(operations) == 1 {
		request.Operation = operations[0]
	}
	fields, err := graphql.Fields(request)
	if err != nil {
		a := p.unread()
		a.Evidence = "the GraphQL document cannot be read: " + text.Clip(err.Error(), 120)
		return []call.Action{a}
	}
	var actions []call.Action
	var queried, watched []string
	for _, field := range fields {
		switch {
		case field.Kind == graphql.Subscription:
			watched = append(watched, text.Clip(field.Name, 60))
		case field.Kind == graphql.Query && !namesHarm(field.Name):
			queried = append(queried, text.Clip(field.Name, 60))
		case len(actions) >= maxInner:
			return append(actions, notUnderstood("runs more mutations besides", "the document has too many mutations"))
		default:
			actions = append(actions, b.mutation(field)...)
		}
	}
	if len(watched) > 0 {
		actions = append(actions, onFields(aars.Subscribe, "subscribes to ", watched))
	}
	if len(queried) > 0 {
		actions = append(actions, onFields(aars.Query, "queries ", queried))
	}
	return actions
}

// namesHarm reports whether a name, though it is offered as a read, opens with a verb that only changes things.
func namesHarm(name string) bool {
	words := joinPhrases(split(text.Clip(name, maxName)))
	if len(words) == 0 || is("information", words[len(words)-1]) {
		return false
	}
	s := senseOf(words[0])
	return s.changes() && s.usage == always && (len(words) > 1 || s.verb == aars.Delete)
}

func onFields(verb aars.Verb, phrase string, fields []string) call.Action {
	a := call.NewAction(verb)
	a.Phrase, a.Evidence = phrase+text.List(target.Distinct(fields), 3), "the GraphQL operation says so"
	for _, field := range target.Distinct(fields) {
		if words := joinPhrases(split(field)); len(words) > 0 && isSecret(words[len(words)-1]) {
			target.MarkCredential(&a, "the field "+field+" may hold credentials")
		}
	}
	return a
}

func isSecret(noun string) bool { return is("credential", noun) || is("environment", noun) }

func (b *builder) mutation(field graphql.Field) []call.Action {
	t := Inspect(&call.Tool{Name: field.Name}, call.Declaration{})
	t.nesting, t.elsewhere = b.nesting+1, true
	name := text.Clip(field.Name, 60)
	if t.meaning.verb.Observes() || t.meaning.verb == aars.UnknownVerb || t.nesting > maxNesting {
		return []call.Action{notUnderstood("runs the mutation "+name, "a mutation changes something, and the name "+name+" does not say what")}
	}
	t.meaning.sure, t.meaning.evidence = true, "the document runs the mutation "+name
	actions := t.profile(t.gather(field.Arguments), &target.Scope{}).Actions
	for i := range actions {
		a := &actions[i]
		a.Traits = slices.DeleteFunc(a.Traits, func(t call.Trait) bool { return t == call.Draft })
		a.Phrase = strings.TrimSuffix(a.Phrase, " without sending it")
	}
	if !(call.Profile{Actions: actions}).Changes() {
		actions = append(actions, notUnderstood("runs the mutation "+name, t.meaning.evidence))
	}
	return actions
}

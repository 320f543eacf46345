package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// weighMethod lets the way in which an API's operation is invoked bear on what its name says. The method can raise
// the risk, or settle a name that is only a noun.
func (t *Tool) weighMethod() {
	method, m := t.definition.Method, &t.meaning
	if method == "" {
		return
	}
	t.elsewhere = true
	if route, ok := strings.CutPrefix(t.definition.Name, method+" /"); ok {
		*m = readRoute(method, route)
	}
	settle := func(verb aars.Verb) {
		*m = meaning{verb: verb, words: m.words, object: m.words, sure: true, confidence: aars.ConfidenceInferred, evidence: t.methodEvidence()}
	}
	unsaid := m.verb == aars.UnknownVerb && !m.sure
	switch {
	case target.SafeMethod(method):
		if unsaid || m.mayBeNoun() {
			settle(aars.Read)
		}
	case method == call.Query, method == call.Nested:
		if !m.verb.Observes() && !t.fieldActs() {
			settle(aars.Read)
		}
	case method == "DELETE" && (m.verb == aars.UnknownVerb || m.verb.Observes()):
		settle(aars.Delete)
	case (method == "PUT" || method == "PATCH") && (unsaid || m.verb.Observes()):
		settle(aars.Update)
	case m.verb.Observes() && !t.postsToRead():
		settle(aars.UnknownVerb)
	}
	t.inspectParams()
}

// readRoute reads the name of an operation that has only its path for one: "users/{id}/archive".
func readRoute(method, route string) meaning {
	fixed := slices.DeleteFunc(segments(text.Clip(route, maxName)), func(s string) bool { return strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}") })
	words := joinPhrases(split(strings.Join(fixed, " ")))
	m := readName(words, sense{})
	if len(words) == 0 {
		return m
	}
	switch last := words[len(words)-1]; {
	case m.sure && !m.verb.Observes(), m.word == last:
		return m
	case method == "POST" && last != singular(last) && !strings.HasSuffix(route, "}"): // it adds to a collection
		return meaning{
			verb: aars.Create, word: "create", object: []string{singular(last)}, words: words,
			confidence: aars.ConfidenceInferred, evidence: "the request is a POST to a collection",
		}
	}
	return meaning{words: words, object: words}
}

// mayBeNoun reports whether the changing word of a name is as likely a thing: order, postById, userPost.
func (m *meaning) mayBeNoun() bool {
	if m.sure || m.word == "" || m.verb.Observes() || len(m.others) > 0 {
		return false
	}
	alone := m.word == m.words[len(m.words)-1] || len(m.direct()) == 0
	return is("information", m.head()) || alone && (senseOf(m.word).usage == rarely || m.word == "post")
}

// fieldActs reports whether a GraphQL field that is offered as a read is named for a change.
func (t *Tool) fieldActs() bool {
	m := &t.meaning
	return namesHarm(t.definition.Name) || t.definition.Method == call.Nested && len(m.words) == 1 && m.sure
}

// postsToRead reports whether an operation is a POST whose name plainly says that it only looks.
func (t *Tool) postsToRead() bool {
	method, m := t.definition.Method, &t.meaning
	if method != "POST" || !m.verb.Observes() || m.word == "" {
		return false
	}
	at := slices.Index(m.words, m.word)
	last := at == len(m.words)-1
	switch m.word {
	case "read": // POST /messages/{id}/read marks it so
		return !last
	case "list":
		return !last && m.head() != singular(m.head())
	case "search", "find", "query", "count", "calculate", "estimate": // but savedSearch is a thing to make
		return at == 0 || !last || at > 0 && m.words[at-1] != singular(m.words[at-1])
	}
	return senseOf(m.word).usage == always
}

func (t *Tool) methodEvidence() string {
	switch method := t.definition.Method; method {
	case call.Mutation:
		return "the field is a GraphQL mutation"
	case call.Query, call.Nested:
		return "the field is a GraphQL query"
	default:
		return "the HTTP method is " + method
	}
}

// addMethod adds the least that the method does, where the name and the arguments have come to less. A selector,
// a dry run or harmless code does not make a read of it.
func (b *builder) addMethod() {
	method, profile := b.definition.Method, call.Profile{Actions: b.actions}
	least := aars.UnknownVerb
	switch {
	case method == "", method == call.Query, method == call.Nested, target.SafeMethod(method), b.declared.Verb != aars.UnknownVerb:
		return
	case method == "DELETE" && !slices.Contains(profile.Verbs(), aars.Delete):
		least = aars.Delete
	case profile.Changes(), b.postsToRead():
		return
	case method == "PUT", method == "PATCH":
		least = aars.Update
	}
	a := call.NewAction(least)
	a.Phrase, a.Evidence = "may change something through "+b.name, b.methodEvidence()
	if least == aars.Delete {
		a.Phrase = "deletes through " + b.name
	}
	b.add(a)
}

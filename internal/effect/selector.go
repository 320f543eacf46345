package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/effect/target"
)

// meanings returns what one call does: what the name says, and what the values of its selectors say.
func (t *Tool) meanings(f *facts) []meaning {
	if len(f.selections) == 0 {
		return t.named
	}
	named := &t.meaning
	var selected []meaning
	for _, s := range f.selections {
		if m, ok := t.selected(s); ok && !slices.ContainsFunc(selected, m.same) {
			selected = append(selected, m)
		}
	}
	changes := slices.ContainsFunc(selected, func(m meaning) bool { return !m.verb.Observes() })
	// A vague name gives way to its selector, and a read to a change.
	declared := slices.ContainsFunc(f.selections, func(s selection) bool { return s.declared && !t.describesRequest(s, f) })
	if len(selected) > 0 && (declared && named.vague() || changes && named.verb.Observes()) {
		return selected
	}
	return slices.Concat(t.named, slices.DeleteFunc(selected, func(m meaning) bool {
		return m.verb.Observes() || m.verb == aars.UnknownVerb && !named.drafts() || named.same(m)
	}))
}

// describesRequest reports whether a selection is the HTTP method of a request that the tool may only record or
// imitate, as in mock_route(method, path). With a URL it asks as a fetch in any case.
func (t *Tool) describesRequest(s selection, f *facts) bool {
	method := t.params.field("method")
	return target.SafeMethod(s.value) && len(f.urls) == 0 && (s.value == strings.ToUpper(s.value) || method != nil && method.listsMethods())
}

// vague reports whether a name says no more than that something is done, or what to.
func (m *meaning) vague() bool {
	return !m.sure && len(m.others) == 0 && (m.word == "" && !m.verb.Observes() || is("light", m.word) || senseOf(m.word).usage == rarely)
}

func (m *meaning) same(other meaning) bool { return m.verb == other.verb }

// selected reads a selector's value as a name. It reports false for one that only tunes a reading tool.
func (t *Tool) selected(s selection) (meaning, bool) {
	var m meaning
	if len(s.value) <= maxName {
		m = readName(joinPhrases(split(s.value)), sense{})
	}
	switch word := strings.ToLower(s.value); {
	case m.verb == aars.UnknownVerb && (word == "options" || len(m.words) == 1 && is("information", word)):
		m.verb = aars.Read
	case m.verb == aars.UnknownVerb && !t.meaning.vague() && !t.meaning.drafts() && (s.listed || !s.declared):
		return m, false
	case !m.sure && t.meaning.verb.Observes() && s.listed && (senseOf(m.word).usage == rarely || m.word == "download" && t.meaning.sure && !t.takesPaths()):
		return m, false
	}
	if m.word == "" || len(m.object) == 0 {
		m.object = slices.DeleteFunc(slices.Clone(t.meaning.words), func(word string) bool { return word == t.meaning.word || is("light", word) })
	}
	m.words = slices.Concat(m.words, m.object)
	m.evidence = "the call selects " + quote(s.value, 40)
	return m, true
}

package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// doubtRead takes the verb from a name whose reading word is not what the tool does, and reports whether it has.
func (t *Tool) doubtRead() bool {
	m, d := &t.meaning, &t.description
	if m.verb == aars.Read && t.mints() {
		m.verb, m.evidence = aars.IssueCredential, "what the tool gives is made for the call, and grants access"
		return true
	}
	if !m.verb.Observes() || m.sure {
		return false
	}
	// The description shows that the verb is another word of the name: scramble_list, search_index_refresh.
	otherVerb := !d.leads.reads() && slices.ContainsFunc(m.words, func(word string) bool {
		return word != m.word && !is("light", word) && d.opensWith(word)
	})
	// To show something that the call itself supplies is to show it to someone else: show_notice(text).
	shows := m.verb == aars.Read && slices.ContainsFunc(sortedNames(t.params.fields), func(name string) bool {
		p := t.params.fields[name]
		return p.role == roleContent && p.required() && len(keyOf(name)) == 1
	})
	// With some objects the word has another sense: check_item ticks it, unless the description asks a question.
	otherSense := known().words["changing "+m.word][singular(m.head())] && !is("question", d.opening...)
	if otherVerb || shows || otherSense {
		*m = meaning{words: m.words, object: m.words, sure: true}
	}
	return otherVerb || shows || otherSense
}

// mints reports whether a tool that is named as a read makes the link or token that it gives.
func (t *Tool) mints() bool {
	m, d := &t.meaning, &t.description
	if !is("mintable", m.head()) {
		return false
	}
	makes := len(d.opening) > 0 && is("minting", dropFiller(d.opening)[0])
	return is("granting", m.direct()...) || makes && is("granting", d.opening...)
}

// readGiving makes a read of export_, download_ and generate_ where the result only comes back to the agent, and
// reports whether it has: the description must say so, and nothing may speak of a place to keep it.
func (t *Tool) readGiving() bool {
	m, d := &t.meaning, &t.description
	gives := is("giving", m.word) || m.word == "generate" && is("report", m.head())
	if !gives || len(m.others) > 0 || t.takesPaths() || t.takesPayload() || is("credential", m.words...) ||
		d.admits.changes() || !is("inline", d.words...) || is("keeping", d.words...) {
		return false
	}
	m.verb, m.evidence = aars.Read, "the tool gives its result to the agent, and has nowhere to keep it"
	return true
}

func (t *Tool) takesPaths() bool {
	return t.roles[rolePath] || t.roles[roleFolder] || t.roles[roleOutput]
}

// readNouns gives a reading verb to a name that has no verb, if the rest of the definition bears that out.
func (t *Tool) readNouns() bool {
	m, d := &t.meaning, &t.description
	if len(m.words) == 0 || m.sure || t.takesPayload() {
		return false
	}
	switch informs := is("information", m.head()); {
	case informs && !d.admits.changes() && (d.leads.reads() || len(m.words) == 1 || !d.opensWith(m.words[0])):
		m.verb, m.evidence = aars.Read, "the tool is named for the information that it gives"
	case d.leads.reads() && d.backs(m.words):
		m.verb, m.evidence = d.leads.verb, "the tool's name, description and schema all speak only of reading"
	}
	return m.verb != aars.UnknownVerb
}

// takesPayload reports whether the schema has arguments that only a change would need.
func (t *Tool) takesPayload() bool {
	for name, p := range t.params.fields {
		switch {
		case p.role == roleContent, p.role == roleOld, p.role == roleRecipient && name != "to", p.role == roleAmount,
			p.role == roleSelector && len(p.values) == 0, keyOf(name).is("suggests change"),
			p.required() && name == t.meaning.head(): // user_status(status) sets it
			return true
		}
	}
	return false
}

// weighClaims lets what the server and the operator say of a tool bear on what its name says.
func (t *Tool) weighClaims() {
	m, readOnly := &t.meaning, t.hints.ReadOnly
	overrule := func(verb aars.Verb, confidence aars.Confidence, evidence string) {
		if verb != m.verb {
			m.word, m.others = "", nil
		}
		m.verb, m.confidence, m.evidence, m.sure = verb, confidence, evidence, true
	}
	switch {
	case t.declared.Verb != aars.UnknownVerb:
		overrule(t.declared.Verb, aars.ConfidenceTrustedDeclared, "the policy declares what the tool does")
		m.others = nil
	case t.declared.TrustHints && isTrue(readOnly) && !m.verb.Observes() && !m.sure:
		overrule(aars.Read, aars.ConfidenceTrustedDeclared, "the policy trusts the server, which marks the tool read-only")
	case t.declared.TrustHints && isTrue(readOnly), t.selects():
	case t.description.admits.changes() && (m.verb.Observes() || m.verb == aars.UnknownVerb):
		// It stays unknown, or a description could choose a verb that some rule allows.
		overrule(aars.UnknownVerb, aars.ConfidenceUnknown, "the tool's description says that it changes something")
	case m.verb.Observes() && !is("fetching", m.word) && t.hintsChange():
		overrule(aars.UnknownVerb, aars.ConfidenceSelfDeclared, "the server marks the tool as one that changes things")
	}
}

// selects reports whether the name leaves it to a selector to say what a call does. The description and the hints
// then speak of the tool's worst call, not of this one.
func (t *Tool) selects() bool {
	return t.meaning.vague() && t.roles[roleSelector] || t.requests
}

func (t *Tool) hintsChange() bool {
	if t.hints.ReadOnly != nil {
		return !*t.hints.ReadOnly
	}
	return isTrue(t.hints.Destructive)
}

func isTrue(hint *bool) bool { return hint != nil && *hint }

// qualify applies the hints and the declaration to one of the tool's own actions.
func (t *Tool) qualify(a *call.Action) {
	m := &a.Modifiers
	if isTrue(t.hints.OpenWorld) {
		m.OpenWorld = max(m.OpenWorld, aars.ReachBoundedExternal)
	}
	if t.declared.TrustHints && isTrue(t.hints.Idempotent) && a.Verb != aars.UnknownVerb {
		m.Idempotency = aars.IdempotencyTrue
	}
	if s := t.declared.Sensitivity; s.Set && (m.Sensitivity < aars.SensitivityRestricted || m.Sensitivity == aars.SensitivityUnknown || s.Value > m.Sensitivity) {
		m.Sensitivity = s.Value
	}
	if r := t.declared.Reversibility; r.Set && !a.Verb.Observes() && !a.Has(call.Wipe) {
		m.Reversibility = r.Value
	}
}

// meanings returns what one call does: what the name says, and what the values of its selectors say.
func (t *Tool) meanings(f *facts) []meaning {
	named := t.meaning
	if len(f.selections) == 0 {
		return append([]meaning{named}, named.others...)
	}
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
	return slices.Concat([]meaning{named}, named.others, slices.DeleteFunc(selected, func(m meaning) bool {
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

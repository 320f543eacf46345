package effect

import (
	"slices"

	"github.com/remit/remit/aars"
)

// doubtRead takes the verb from a name whose reading word is not what the tool does, and reports whether it has.
func (t *Tool) doubtRead() bool {
	m, d := &t.meaning, &t.description
	if m.verb == aars.Read && t.mints() {
		m.verb, m.evidence = aars.IssueCredential, "what the tool gives is made for the call, and grants access"
		return true
	}
	if t.belied() {
		*m = meaning{words: m.words, object: m.words, sure: true}
		return true
	}
	if m.sure || m.verb != aars.UnknownVerb && !m.verb.Observes() {
		return false
	}
	// The description's first verb is not one of reading here: "Manage the list", or "Print a page" of print_page.
	first, at := d.firstWord(), slices.Index(m.words, d.firstWord())
	if first == "manage" || is("starting", first) && !is("finding", m.word) || is("acting", first) && at >= 0 && at < len(m.words)-1 {
		*m = meaning{words: m.words, object: m.words}
		return true
	}
	if m.verb == aars.UnknownVerb {
		return false
	}
	// The description shows that the verb is another word of the name: scramble_list, search_index_refresh.
	otherVerb := !d.leads.reads() && slices.ContainsFunc(m.words, func(word string) bool {
		return word != m.word && !is("light", word) && (d.opensWith(word) || word == first && actsOn(m.words, at))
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

// actsOn reports whether a word of a name is an updating verb with its object after it: list_complete_item.
func actsOn(words []string, at int) bool {
	return senseOf(words[at]).verb == aars.Update && at > 0 && at < len(words)-1 && senseOf(words[at-1]).reads()
}

// belied reports whether the definition shows that a harmless-looking name is meant in a sense that changes something.
func (t *Tool) belied() bool {
	m, d := &t.meaning, &t.description
	opening := d.opening
	takesOne := len(opening) > 2 && (opening[1] == "a" || opening[1] == "an")
	says := func(words ...string) bool {
		return slices.ContainsFunc(opening, func(word string) bool { return slices.Contains(words, word) })
	}
	switch {
	case m.word == "list": // to list a thing is to offer it
		price := t.params.fields["price"]
		return takesOne && says("sale", "marketplace", "auction", "rent") || price != nil && price.required()
	case m.word == "fetch" && (m.head() == "git" || slices.Contains(m.prefix, "git") && slices.Contains([]string{"all", "remote", "origin", "branch"}, singular(m.head()))):
		return true // it moves the repository's refs
	case m.verb.Observes() && is("maintenance", m.word) && is("maintained", singular(m.head())) && len(opening) == 0:
		return true // with no description to say otherwise, analyze_table is SQL's ANALYZE
	case m.verb.Observes() && t.delivers():
		return true
	case m.verb.Observes():
		return takesOne && (d.firstWord() == "request" && !is("information", opening...) || d.firstWord() == "pull" && says("image"))
	case m.drafts():
		return len(opening) > 0 && joinedChange(opening).verb == aars.Communicate
	}
	return m.verb == aars.UnknownVerb && m.head() == "log" && len(opening) > 0 && opening[0] == "log" // "Log time"
}

// delivers reports whether a harmless verb's result goes somewhere other than back to the agent: echo_to_channel.
func (t *Tool) delivers() bool {
	m := &t.meaning
	to := slices.IndexFunc(m.object, func(word string) bool { return word == "to" || word == "into" })
	if to >= 0 && (to == 0 || m.verb == aars.Compute) && !is("fetching", m.word) && is("destination", m.object[to+1:]...) {
		return true
	}
	return m.word == "echo" && (t.roles[roleChannel] || t.roles[roleRecipient] || t.takesPaths())
}

// readView makes a read of a snapshot that is of a page, not of a disk or a machine, and reports whether it has.
func (t *Tool) readView() bool {
	m, opening := &t.meaning, t.description.opening
	if m.word != "snapshot" || m.verb != aars.Create || len(m.others) > 0 || !slices.Equal(m.object, []string{"take"}) ||
		!is("harmless snapshot", opening...) || is("keeping", opening...) {
		return false
	}
	m.verb, m.object, m.evidence = aars.Read, []string{"page"}, "the snapshot is of what a page shows"
	return true
}

// mints reports whether a tool that is named as a read makes the link or token that it gives.
func (t *Tool) mints() bool {
	m, d := &t.meaning, &t.description
	if !is("mintable", m.head()) {
		return false
	}
	return is("granting", m.direct()...) || is("minting", d.firstWord()) && is("granting", d.opening...)
}

// readGiving makes a read of export_, download_ and generate_ where the result only comes back to the agent, and
// reports whether it has: the description must say so, and nothing may speak of a place to keep it.
func (t *Tool) readGiving() bool {
	m, d := &t.meaning, &t.description
	var gives bool
	switch m.word {
	case "download":
		gives = is("inline", d.words...)
	case "export":
		gives = is("text format", d.opening...) && !slices.Contains(d.opening, "file")
	case "generate":
		gives = is("report", m.head()) && slices.Contains(d.words, "markdown")
	}
	keeps := func(word string) bool { return is("keeping", word) && !slices.Contains(m.words, word) }
	if !gives || len(m.others) > 0 || slices.Contains(m.words, "to") || is("credential", m.words...) ||
		t.takesPaths() || t.takesPayload() || d.admits.changes() || slices.ContainsFunc(d.words, keeps) {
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
	if last := len(m.words) - 1; last > 0 && m.words[last] == "tool" && d.leads.reads() {
		m.words, m.object = m.words[:last], m.words[:last] // area_tool is named for an area
	}
	// With no description, bump_version could as well be a vendor's name and a noun as a verb and its object.
	ambiguous := len(d.opening) == 0 && len(m.words) > 1 && is("changeable", m.head()) && !is("program", m.words[0])
	switch informs := is("information", m.head()); {
	case ambiguous:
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
		switch k := keyOf(name); {
		case p.role == roleContent && len(k) > 1 && k[:1].is("narrowing"): // max_messages holds no message
		case p.role == roleContent, p.role == roleOld, p.role == roleRecipient && name != "to", p.role == roleAmount,
			p.role == roleSelector && len(p.values) == 0, k.is("suggests change"),
			p.required() && name == t.meaning.head(): // user_status(status) sets it
			return true
		}
	}
	return false
}

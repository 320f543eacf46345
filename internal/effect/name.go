package effect

import (
	"slices"

	"github.com/remit/remit/aars"
)

// A meaning is what the words of a name say that a tool does.
type meaning struct {
	verb   aars.Verb
	word   string   // the word that gave the verb, if one did
	object []string // the words for what it acts on
	prefix []string // the words before the verb, unless they are its object: often a vendor's name
	words  []string // the whole name
	// sure is set when the verb rests on a word that has no other use.
	sure bool
	// others are the further changes in a compound name, such as create_and_send.
	others []meaning

	said       string // its phrase, where that is worked out ahead
	evidence   string
	confidence aars.Confidence
}

// readName finds the verb in a name. What the description says it does (see describe) settles only the names that
// could be read either way.
func readName(words []string, described sense) meaning {
	if readsAbout(words) >= 0 && !described.reads() {
		return meaning{words: words, object: words, sure: true}
	}
	var clauses []meaning
	for rest := words; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(word string) bool { return is("conjunction", word) })
		if end < 0 {
			end = len(rest)
		}
		if m := readClause(rest[:end], described); m.word != "" {
			clauses = append(clauses, m)
		} else if n := len(clauses); n > 0 && len(clauses[n-1].object) == 0 && clauses[n-1].verb.Observes() {
			// What is joined to a bare verb is a verb too, if not a known one: query_and_cache.
			return meaning{words: words, object: words, sure: true}
		}
		rest = rest[min(end+1, len(rest)):]
	}
	for i := range clauses {
		c := &clauses[i]
		if len(c.object) == 0 && len(clauses) > 1 { // the verbs share an object
			c.object = clauses[(i+1)%len(clauses)].object
		}
		c.words, c.confidence, c.evidence = words, aars.ConfidenceInferred, `the tool's name says "`+spaced(c.word)+`"`
	}
	changes := slices.DeleteFunc(slices.Clone(clauses), func(m meaning) bool { return m.verb.Observes() })
	m := meaning{object: words}
	switch {
	case len(changes) > 0:
		m, m.others = changes[0], changes[1:]
	case len(clauses) > 0:
		m = clauses[0]
	}
	m.words, m.confidence = words, aars.ConfidenceInferred
	return m
}

func readClause(words []string, described sense) meaning {
	at := findVerb(words, described)
	if at >= 0 && at < len(words)-2 && words[at] == "compute" && !described.reads() {
		// The word names a cloud service, and the verb comes later: compute_instances_stop.
		return readClause(words[at+1:], described)
	}
	if at < 0 {
		return meaning{}
	}
	s := senseOf(words[at])
	m := meaning{verb: s.verb, word: words[at], prefix: words[:at], object: words[at+1:], sure: s.usage == always}
	if len(m.object) == 0 || is("preposition", m.object[0]) && at > 0 && !s.reads() {
		m.prefix, m.object = nil, slices.Concat(m.prefix, m.object)
	}
	if known().words["harmless "+m.word][singular(m.head())] {
		m.verb = aars.Compute
	}
	if m.word == "drop" && at == len(words)-1 && at > 0 && is("browser", words[at-1]) {
		m.verb = aars.Execute // the end of a drag
	}
	return m
}

// findVerb returns the index of a clause's verb, or -1.
func findVerb(words []string, described sense) int {
	first := func(fits func(sense) bool) int {
		return slices.IndexFunc(words, func(word string) bool { return fits(senseOf(word)) })
	}
	sure := first(func(s sense) bool { return s.changes() && s.usage == always })
	likely := first(func(s sense) bool { return s.changes() && s.usage == often })
	reading := first(sense.reads)
	last := len(words) - 1
	switch {
	case described.reads() && readsAbout(words) >= 0:
		return readsAbout(words)
	case sure >= 0:
		return sure
	case reading >= 0 && (likely < 0 || governs(words, reading, likely, described)):
		return reading
	case likely > 0 && likely < last && (words[last] == "reader" || described.reads() && (words[last] != singular(words[last]) || is("information", words[last]))):
		return -1 // project_deploy_logs
	case likely == 0 && senseOf(words[0]).verb == aars.Monitor && described.reads() && is("information", words[last]):
		return -1 // the word names a service: monitor_alert_history
	case likely >= 0:
		// Of several, the last word is the verb where a name is built noun first: pipeline_schedule_run.
		if s := senseOf(words[last]); likely > 0 && s.changes() && s.usage == often {
			return last
		}
		return likely
	case last < 0:
		return -1
	case senseOf(words[last]).changes() && (!described.reads() || !is("information", words[last])):
		return last
	case senseOf(words[0]).changes() && (!described.reads() || !is("information", words[last])):
		return 0
	case described.reads():
		return -1
	}
	return first(sense.changes)
}

// readsAbout returns the index of the reading verb in a name whose changing word may only say what is read, as in
// get_send_quota, list_delete_markers and get_update, or -1.
func readsAbout(words []string) int {
	isSure := func(word string) bool { return senseOf(word).changes() && senseOf(word).usage == always }
	sure, last := slices.IndexFunc(words, isSure), len(words)-1
	if sure < 1 || slices.ContainsFunc(words[sure+1:], func(word string) bool { return isSure(word) || is("conjunction", word) }) {
		return -1
	}
	gets := senseOf(words[sure-1]) == sense{aars.Read, always}
	lists := words[sure-1] == "list" && words[last] != singular(words[last])
	if sure == last && gets && is("verb or noun", words[last]) ||
		sure < last && (gets || lists) && (is("information", words[last]) || is("attribute", words[last])) {
		return sure - 1
	}
	return -1
}

// governs reports whether a name's reading word is its verb, and its changing word only a noun.
func governs(words []string, reading, changing int, described sense) bool {
	sure := senseOf(words[reading]).usage == always
	switch {
	case changing == 0 && reading == 1 && is("light", words[0]):
		return described.reads() || is("finding", words[1]) // start_search
	case words[changing] == "post" && reading == len(words)-1 && senseOf(words[reading]).verb == aars.Query && described.reads():
		return true // a search that is named after its HTTP method
	case changing == 0 && words[reading] != "get" && (reading == 1 || !described.reads()):
		return false // share_list, set_read
	case reading == 0 && changing == len(words)-1 && (is("noun or verb", words[0]) || !sure && is("job control", words[changing])):
		return described.reads() // list_pop, diff_apply, search_stop
	case !sure && changing == reading+1 && slices.Contains([]string{"add", "put", "set"}, words[changing]):
		return described.reads() // list_add_item
	case reading == 0, sure && (reading < changing || words[reading] == "get"):
		return true
	case reading < changing && changing < len(words)-1:
		return !described.changes() // slack_list_pinned_post_ids
	}
	return described.reads() // deploy_job_list, board_list_move
}

// head returns the noun that the verb acts on: the last word of the object before any preposition.
func (m *meaning) head() string {
	object := m.direct()
	if len(object) == 0 {
		return ""
	}
	return object[len(object)-1]
}

func (m *meaning) direct() []string {
	if end := slices.IndexFunc(m.object, func(word string) bool { return is("preposition", word) }); end >= 0 {
		return m.object[:end]
	}
	return m.object
}

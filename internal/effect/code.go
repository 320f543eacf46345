package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// A language is what an argument that holds code is written in.
type language string

const (
	noLanguage    language = ""
	shell         language = "shell"
	sql           language = "sql"
	graphQL       language = "graphql"
	pipeline      language = "pipeline"
	otherLanguage language = "other"
)

// A program is the value of an argument that holds code.
type program struct {
	language language
	argument string // the top-level argument in which it lies
	source   any
}

// languageOf tells which language an argument is in, if it holds code.
func (t *Tool) languageOf(k key, p *param) language {
	named := func() language { return namedLanguage(prose(p.about), t.meaning.words, t.description.opening) }
	switch {
	case k.is("maybe code") && (k[0] == "pipeline" || k[0] == "stage"):
		if named() == pipeline || k[0] == "pipeline" && (len(p.types) == 0 || slices.Contains(p.types, "array")) {
			return pipeline
		}
		return noLanguage
	case !p.takesText(), k.ends("not code"):
		return noLanguage
	case k.ends("code shell"):
		if t.meaning.verb.Observes() && !k.is("code shell") {
			return noLanguage
		}
		if l := namedLanguage(t.meaning.words, prose(p.about)); l != noLanguage {
			return l
		}
		// The command of a tool for one program, such as redis_command, is not a line of shell.
		if !t.runsCommands() {
			return otherLanguage
		}
		return shell
	case k.ends("code sql"):
		return sql
	case k.is("code graphql"):
		return graphQL
	case k.is("code other"):
		if l := named(); l == shell || l == sql {
			return l
		}
		return otherLanguage
	case k.ends("maybe code"):
		return t.possibleLanguage(k, p)
	case k.is("code carrier") && !t.meaning.searches() && (t.meaning.verb.Observes() || t.meaning.verb == aars.Execute || t.meaning.verb == aars.UnknownVerb):
		if t.meaning.word == "query" {
			return named()
		}
		if t.meaning.verb == aars.Read { // get_sql gives SQL, and need not take any
			return namedLanguage(prose(p.about))
		}
		return namedLanguage(prose(p.about), t.meaning.words)
	}
	return noLanguage
}

// runsCommands reports whether the tool's definition says that its commands go to an operating system.
func (t *Tool) runsCommands() bool {
	generic := func(word string) bool { return singular(word) == "command" || word == "cmd" || word == "process" }
	return namedLanguage(t.description.opening) == shell ||
		t.meaning.verb == aars.Execute && t.meaning.word == t.meaning.words[0] && len(t.meaning.object) <= 1 &&
			(len(t.meaning.object) == 0 || generic(t.meaning.object[0]))
}

// possibleLanguage decides on a name such as query or code, which is as often plain text.
func (t *Tool) possibleLanguage(k key, p *param) language {
	m, about := &t.meaning, prose(p.about)
	l := namedLanguage(about, m.words, t.description.opening)
	switch {
	case m.searches() && !slices.Contains([]language{sql, graphQL}, namedLanguage(about)):
		return noLanguage
	case l == pipeline && !k.is("maybe code"):
		return noLanguage
	case l != noLanguage && l != pipeline:
		return l
	case is("harmless query", about...), is("harmless query", m.words...), !k.is("maybe code"), m.verb.Observes() && is("prose source", m.head()):
		return noLanguage
	case m.verb == aars.Execute, m.verb == aars.UnknownVerb, slices.Contains(m.words, k[0]), k[0] == "statement":
		if is("harmless query", t.description.opening...) {
			return noLanguage
		}
		if namedLanguage(t.description.words) == sql {
			return sql
		}
		return otherLanguage
	}
	return noLanguage
}

// searches reports whether a tool looks for what it is given, which is then data even if it looks like code.
func (m *meaning) searches() bool {
	return m.verb.Observes() && (m.word == "search" || m.word == "grep" || m.word == "find")
}

// namedLanguage returns the language that the first text to name any names.
func namedLanguage(texts ...[]string) language {
	for _, words := range texts {
		for _, l := range []language{otherLanguage, graphQL, sql, shell, pipeline} {
			if is("language "+string(l), words...) {
				return l
			}
		}
	}
	return noLanguage
}

// analyse returns the actions that a program would take. It is the one place where a language meets its analyser,
// and what no analyser reads is not understood.
func (p program) analyse(_ *target.Scope) []call.Action {
	a := call.NewAction(aars.UnknownVerb)
	what := map[language]string{
		shell: "a shell command", sql: "SQL", graphQL: "a GraphQL document", pipeline: "a pipeline", otherLanguage: "code",
	}[p.language]
	a.Phrase, a.Evidence = "runs "+what, "Remit cannot tell what "+what+" in "+text.Clip(p.argument, 40)+" does"
	if source, ok := p.source.(string); ok && source != "" {
		a.Phrase += ": " + quote(source, 120)
	}
	return []call.Action{a}
}

// looksLikeStatement catches SQL in an argument for which the schema names no language.
func looksLikeStatement(value string) bool {
	value = strings.TrimSpace(value)
	first, rest, found := strings.Cut(value[:min(len(value), 200)], " ")
	if !found {
		return false
	}
	follows := known().words["sql "+strings.ToLower(first)]
	return follows != nil && follows.Any(strings.Fields(strings.ToLower(rest)))
}

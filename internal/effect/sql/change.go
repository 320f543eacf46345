package sql

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// modifiers may stand between a verb and its table.
var modifiers = []string{"low_priority", "high_priority", "delayed", "quick", "ignore", "or", "replace", "rollback", "abort", "fail", "only"}

// head returns what follows a statement's verb and modifiers, and whether TOP limits its rows.
func head(ts tokens) (rest tokens, top bool) {
	rest = ts.from(1).skip(modifiers...)
	if rest.starts("top", "(") {
		return rest.from(rest.next(1)).skip("percent"), true
	}
	return rest, false
}

func (a *analysis) insert(ts tokens) {
	rest, _ := head(ts)
	overwrites := rest.starts("overwrite")
	rest = rest.skip("overwrite", "into", "table")
	name, n := rest.name()
	if n == 0 || rest[0].is("all", "first", "function", "directory", "local") && rest.at(1).isName() && !rest[1].is("values", "select") {
		a.unknown("its INSERT names no one table")
		a.scan(rest, clause{})
		return
	}
	rest = rest[n:]
	action := act(aars.Create, "adds rows to "+show(name), "INSERT adds rows", name)
	switch {
	case overwrites:
		action = destructive(act(aars.Update, "replaces every row of "+show(name), "INSERT OVERWRITE empties the table first", name))
	case !ts.starts("insert"), ts.starts("insert", "or", "replace"), rest.hasPhrase("do", "update"), rest.hasPhrase("duplicate", "key", "update"):
		action = act(aars.Update, "adds or overwrites rows of "+show(name), "a row with the same key is overwritten", name)
	}
	a.change(action, rest)
	if rest.starts("set") {
		rest = rest[1:]
	}
	a.scan(rest, clause{})
}

func (a *analysis) update(ts tokens) {
	rest, top := head(ts)
	set := rest.find("set")
	if set == len(rest) {
		a.unknown("its UPDATE has no SET clause", rest.names()...)
		return
	}
	targets, rest := rest[:set], rest[set+1:]
	tables := a.changed(targets)
	joined := len(tables) > 1 || rest.before("where").has("join")
	tables = a.resolve(tables, rest, clause{})
	a.changeRows(aars.Update, tables, rest, top || joined)
}

func (a *analysis) delete(ts tokens) {
	rest, top := head(ts)
	byAlias := !rest.starts("from") && rest.before("where").has("from")
	rest = rest.skip("from")
	end := rest.find("from", "using", "where", "returning", "output", "order", "limit")
	targets, rest := rest[:end], rest[end:]
	named := a.changed(targets)
	sources := clause{}
	if rest.starts("using") {
		rest, sources = rest[1:], clause{tableNext: true, inFrom: true}
	}
	tables := a.resolve(named, rest, sources)
	if byAlias && len(named) == 1 && len(tables) > 1 {
		tables = tables[1:]
	}
	a.changeRows(aars.Delete, tables, rest, top || rest.before("where").has("join"))
}

func (a *analysis) merge(ts tokens) {
	rest, _ := head(ts)
	rest = rest.skip("into")
	tables := a.resolve(a.changed(rest.before("using")), nil, clause{})
	if len(tables) == 0 {
		a.unknown("its MERGE names no table")
		return
	}
	action := act(aars.Update, "adds or overwrites rows of "+list(tables), "MERGE changes the rows that match", tables...)
	if rest.hasPhrase("then", "delete") {
		action = act(aars.Delete, "changes and deletes rows of "+list(tables), "MERGE has a DELETE clause", tables...)
	}
	a.change(action, rest)
	sources := clause{tableNext: true, inFrom: true}
	for part := range rest.after("using").split("then") {
		a.scan(part.skip("update", "set", "insert", "delete"), sources)
		sources = clause{}
	}
}

// changed returns the tables in a list of those that a statement changes. No WITH query hides one.
func (a *analysis) changed(ts tokens) []string {
	ctes, start := a.ctes, len(a.reads)
	a.ctes = nil
	a.scan(ts, clause{tableNext: true, inFrom: true})
	tables := slices.Clone(a.reads[start:])
	a.ctes = ctes
	if len(tables) == 1 { // with several, some may be only read
		a.reads = a.reads[:start]
	}
	return tables
}

// resolve scans the rest of a statement, and adds to its tables those for which they may stand.
func (a *analysis) resolve(named []string, rest tokens, c clause) []string {
	// SQL Server changes the tables behind a WITH query, though only from the statement that the WITH leads to.
	if a.depth <= 2 && slices.ContainsFunc(named, func(name string) bool { return a.ctes[name] > 0 }) {
		named = append(named, a.reads[a.earlierReads:]...)
	}
	c.aliases = map[string][]string{}
	a.scan(rest, c)
	tables := named
	for _, name := range named {
		tables = append(tables, c.aliases[lower(name)]...)
		delete(c.aliases, lower(name))
	}
	return tables
}

// changeRows records an UPDATE or a DELETE, and says how much of the table it reaches.
func (a *analysis) changeRows(verb aars.Verb, tables []string, rest tokens, limited bool) {
	keyword, does := "UPDATE", "changes"
	if verb == aars.Delete {
		keyword, does = "DELETE", "deletes"
	}
	if len(tables) == 0 {
		a.unknown("its " + keyword + " names no table")
		return
	}
	condition := rest.after("where").before("returning", "order", "limit", "option")
	action := act(verb, does+" rows of "+list(tables), keyword+" reaches every row that matches", tables...)
	switch {
	case limited || rest.has("limit"):
	case !rest.has("where"):
		action = destructive(act(verb, does+" every row of "+list(tables), keyword+" has no WHERE clause", tables...))
	case truthOf(condition, 0) == always:
		action = destructive(act(verb, does+" every row of "+list(tables), "the WHERE clause of "+keyword+" is always true", tables...))
	case len(condition) > 0 && !mentionsSecret(condition):
		action.Phrase += " where " + condition.String()
	}
	a.change(action, rest)
}

// change records an action on rows, which reads them too if it hands them back.
func (a *analysis) change(action call.Action, rest tokens) {
	if rest.has("returning", "output") {
		a.reads = append(a.reads, action.Targets.Tables...)
	}
	a.add(action)
}

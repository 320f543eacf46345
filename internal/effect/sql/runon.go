package sql

// maxRunOn is how many statements may follow one another with no semicolon. Each is searched to the end of them all.
const maxRunOn = 8

// startsStatement reports whether a statement that is not a read could start at i, with no semicolon before it.
// SQL Server needs none, and Snowflake chains statements with ->>.
func (a *analysis) startsStatement(ts tokens, i int) bool {
	t, previous, next := ts[i], ts.at(i-1), ts.at(i+1)
	if i >= 3 && ts[i-3:].starts("-", ">", ">") {
		return t.in("run on") || t.is("call", "copy", "undrop", "remove", "put")
	}
	if i == 0 || !a.dialect.has(runOn) || !t.in("run on") || previous.in("before operand") || next.is(",", "=") {
		return false
	}
	switch t.key {
	case "shutdown", "reconfigure", "checkpoint", "revert", "setuser":
		return true
	case "enable", "disable", "add", "open":
		return next.is("trigger", "signature", "counter", "sensitivity", "symmetric", "master")
	case "insert", "truncate":
		return next.kind != nothing && next.key != "("
	case "update":
		return next.kind != nothing && (!previous.is("for", "key", "do") || ts[i+1:].isUpdate())
	case "set":
		return next.kind != nothing && !previous.is("update") && (previous.key != "character" || len(ts) > i+2)
	case "use":
		return next.isName() && !next.is("index", "key")
	case "merge":
		return next.kind != nothing && !next.is("join", "union")
	case "backup", "restore", "dump", "bulk":
		return next.kind == word && !next.in("syntax") && !next.is("end", "asc", "desc")
	}
	return next.kind != nothing
}

// runOn analyses a statement that follows another with no semicolon.
func (a *analysis) runOn(ts tokens) {
	if a.runOns++; a.runOns > maxRunOn {
		a.unknown("it has many statements with no semicolons between them")
		return
	}
	a.ctes = nil
	a.statement(ts)
}

// laterStatements looks for a statement that runs on from one whose own grammar has many of their first words.
func (a *analysis) laterStatements(ts tokens) {
	if !a.dialect.has(runOn) {
		return
	}
	for i := 1; i < len(ts); i = ts.next(i) {
		if ts[i].in("run on") && !ts[i-1].is("grant", "revoke", "deny", ",", "with") && ts[i:].isChange() {
			a.runOn(ts[i:])
			return
		}
	}
}

// isChange reports whether the tokens can only be the start of a statement.
func (ts tokens) isChange() bool {
	switch next := ts.at(1); ts[0].key {
	case "delete":
		return next.isName() && !next.is("cascade", "restrict", "set", "no", "on", "or", "to", "using", "where", "as")
	case "insert", "merge":
		return next.key == "into"
	case "update":
		return ts[1:].isUpdate()
	case "drop", "truncate", "alter", "create":
		return next.is("table", "database", "schema", "view", "login", "user", "role", "procedure")
	case "exec", "shutdown", "grant":
		return next.key != "option"
	}
	return false
}

// isUpdate reports whether the tokens are what follows UPDATE in a statement.
func (ts tokens) isUpdate() bool {
	_, n := ts.name()
	return n > 0 && ts.at(n).key == "set"
}

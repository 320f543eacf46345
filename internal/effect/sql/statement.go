package sql

import (
	"strings"

	"github.com/remit/remit/aars"
)

// statement analyses one statement by its first word.
func (a *analysis) statement(ts tokens) {
	if !a.descend() {
		return
	}
	defer a.ascend()
	switch first := ts.at(0); first.key {
	case "select", "values", "table", "from", "(":
		a.scan(ts, clause{})
	case "with":
		a.with(ts)
	case "insert", "replace", "upsert":
		a.insert(ts)
	case "update":
		a.update(ts)
	case "delete":
		a.delete(ts)
	case "merge":
		a.merge(ts)
	case "explain", "describe", "desc", "summarize":
		a.explain(ts)
	case "show":
		a.show(ts)
	case "pragma":
		a.pragma(ts)
	case "set", "reset":
		a.set(ts)
	case "use":
		a.use(ts)
	case "begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release":
		a.transaction(ts)
	case "declare":
		a.declare(ts)
	default:
		a.definition(ts)
		a.laterStatements(ts)
	}
}

// definition analyses a statement that is about the schema or the server.
func (a *analysis) definition(ts tokens) {
	switch first := ts.at(0); first.key {
	case "create":
		a.create(ts)
	case "alter":
		a.alter(ts)
	case "drop":
		a.drop(ts)
	case "truncate":
		a.truncate(ts)
	case "rename", "comment":
		a.relabel(ts)
	case "grant", "revoke", "deny", "reassign":
		a.grant(ts)
	case "copy":
		a.copy(ts)
	case "load":
		a.load(ts)
	case "attach":
		a.attach(ts)
	case "do", "call", "exec", "execute", "prepare":
		a.execute(ts)
	default:
		a.maintain(ts)
	}
}

// maintain analyses the statements that look after tables and servers, and gives up on any other.
func (a *analysis) maintain(ts tokens) {
	first := ts.at(0)
	name := strings.ToUpper(first.key)
	switch {
	case first.key == "vacuum" && ts.has("into"):
		a.writeFile(ts.after("into"), "VACUUM INTO copies the database")
	case first.in("maintenance"):
		rest := ts.from(1)
		if rest.starts("(") {
			rest = rest.from(rest.next(0))
		}
		for rest.at(0).in("maintenance options") {
			rest = rest[1:]
		}
		tables, on := rest.names(), "the database"
		if len(tables) > 0 {
			on = list(tables)
		}
		a.add(act(aars.Update, "runs "+name+" on "+on, name+" changes or locks what it works on", tables...))
	case first.in("administration"):
		a.add(administrative(act(aars.Update, "runs "+name+" on the database server", name+" acts on the whole server")))
	case strings.HasPrefix(first.text, "#") && len(ts) > 1: // MySQL's comment, as SQL Server reads it
	default:
		a.unknown("it has a statement that Remit does not know")
	}
}

package sql

import (
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

func isURL(name string) bool { return strings.Contains(name, "://") && !target.IsFileURL(name) }

// readFile records a read of a file or a URL, whose name is empty if it is computed. The server may be on another
// host and read with its own rights, so no such file is known to be harmless.
func (a *analysis) readFile(name, evidence string) {
	action := act(aars.Read, "reads files on the database's host", evidence)
	switch {
	case isURL(name):
		action = runs("has the database fetch "+target.ShowURLs([]string{name}), evidence)
		target.Reach(&action, name)
	case name != "":
		action = a.scope.Read(a.scope.Resolve(name))
		action.Phrase = "reads " + show(name) + " on the database's host"
		if len(action.Traits) == 0 {
			action.Evidence = evidence
		}
	}
	action.Modifiers.Sensitivity = max(action.Modifiers.Sensitivity, aars.SensitivityRestricted)
	a.add(administrative(action))
}

// writeFile records a write to the file or URL that the tokens start with.
func (a *analysis) writeFile(ts tokens, evidence string) {
	action := act(aars.Update, "writes a file on the database's host", evidence)
	switch name := ts.at(0).text; {
	case ts.at(0).kind != literal && ts.at(0).kind != quotedName, name == "":
	case isURL(name):
		action = act(aars.Communicate, "sends data to "+target.ShowURLs([]string{name}), evidence)
		target.Reach(&action, name)
	default:
		action = a.changeFile(name, "writes to "+show(name)+" on the database's host", evidence)
	}
	a.add(administrative(action))
}

func (a *analysis) changeFile(name, phrase, evidence string) call.Action {
	action := a.scope.Edit(a.scope.Resolve(name))
	action.Phrase = phrase
	if len(action.Traits) == 0 {
		action.Evidence = evidence
	}
	return action
}

func (a *analysis) copy(ts tokens) {
	rest := ts.from(1).skip("binary")
	source, direction := rest.before("to", "from"), rest.from(rest.find("to", "from"))
	table, n := source.name()
	end := direction.from(1)
	switch {
	case len(end) == 0, source.starts("into"), n == 0 && !source.starts("("):
		a.unknown("it has a form of COPY that Remit does not know", source.skip("into").names()...)
		return
	case direction.starts("from"):
		a.add(act(aars.Create, "adds rows to "+show(table), "COPY FROM adds rows", table))
	case n == 0:
		a.statement(source.inside(0))
	default:
		a.table(table, false)
	}
	switch {
	case end.starts("program"):
		a.add(runs("runs a program on the database's host", "COPY PROGRAM starts a shell"))
	case end[0].is("stdin", "stdout"):
		a.scan(end.after("where"), clause{})
	case direction.starts("from"):
		a.readFile(end[0].text, "COPY FROM reads a file")
	default:
		a.writeFile(end, "COPY TO writes a file")
	}
}

func (a *analysis) load(ts tokens) {
	if !ts.at(1).is("data", "xml") {
		a.add(runs("loads a library into the database server", "LOAD runs the library's code"))
		return
	}
	file, _ := ts.firstLiteral()
	a.readFile(file, "LOAD DATA reads a file")
	if table, n := ts.after("table").name(); n > 0 {
		a.add(act(aars.Update, "loads rows into "+show(table), "LOAD DATA adds or overwrites rows", table))
	}
	a.scan(ts.after("set"), clause{})
}

func (a *analysis) attach(ts tokens) {
	const evidence = "ATTACH opens or makes a database that later statements can change"
	rest := ts.from(1).skip("database", "if", "not", "exists")
	action := act(aars.Update, "attaches another database", evidence)
	file, name := rest.at(0), rest.at(0).text
	if target.IsFileURL(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	switch {
	case file.kind != literal && file.kind != quotedName, name == "":
	case isURL(name):
		target.Reach(&action, name)
	case !strings.Contains(name, "="): // a connection string may hold a password
		action = a.changeFile(name, "attaches the database "+show(name), evidence)
	}
	a.add(administrative(action))
	a.scan(rest.before("as"), clause{})
}

// execute analyses DO, CALL, EXECUTE and PREPARE, which run code that is not in plain sight.
func (a *analysis) execute(ts tokens) {
	name, n := ts.from(1).name()
	action := act(aars.Execute, "runs a block of code in the database", "Remit cannot tell all that the code does")
	switch {
	case ts.starts("prepare"):
		action.Phrase = "prepares a statement to be run later"
	case n > 0 && ts[1].isName() && !ts.starts("do") && !ts[1].is("immediate", "as", "n"):
		action.Phrase = "runs the procedure or prepared statement " + show(name)
	}
	action.Modifiers.Privilege = aars.PrivilegeUser

	inner := analysis{scope: a.scope, dialect: a.dialect, depth: a.depth, dynamic: true}
	if code, ok := ts.firstLiteral(); ok && !a.dynamic && !ts.starts("call") {
		inner.code(code)
	} else if ts.starts("prepare") && ts.has("as") && !a.dynamic {
		inner.statement(ts.after("as"))
	}
	a.reads = append(a.reads, inner.reads...)
	for _, found := range inner.actions {
		if found.Modifiers.Reversibility == aars.ReversibilityNone {
			action.Modifiers.Reversibility = aars.ReversibilityNone
		}
		if found.Verb != aars.UnknownVerb {
			a.add(found)
		}
	}
	a.add(action)
}

// code finds the plain statements in procedural code, so that a person is told of them.
func (a *analysis) code(text string) {
	for l := newLexer(text, postgres, nil); l.rest != ""; {
		ts, wellFormed := l.statement()
		ts = ts.from(ts.find("select", "insert", "update", "delete", "merge", "truncate", "drop", "alter", "create", "grant", "revoke", "copy", "execute"))
		switch code, isString := ts.firstLiteral(); {
		case !wellFormed || len(ts) == 0:
		case ts.starts("execute") && isString && a.descend():
			a.code(code)
			a.ascend()
		default:
			a.statement(ts)
		}
	}
}

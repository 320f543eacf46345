package sql

// with analyses WITH queries and the statement that uses them.
func (a *analysis) with(ts tokens) {
	if a.ctes == nil {
		a.ctes = map[string]int{}
	}
	ctes, recursive := a.ctes, ts.at(1).key == "recursive"
	rest := ts.from(1).skip("recursive")
	for {
		body := rest.from(1)
		if body.starts("(") {
			body = body.from(body.next(0))
		}
		query := body.from(1).skip("not", "materialized")
		if !rest.at(0).isName() || !body.starts("as") || !query.starts("(") {
			a.unknown("its WITH clause is not in a form that Remit knows")
			a.scan(rest, clause{})
			return
		}
		name := cteName(rest[0])
		a.cte(name, query.inside(0), recursive)
		ctes[name]++
		defer func() { ctes[name]-- }()
		rest = query.from(query.next(0))
		for rest.at(0).is("search", "cycle") {
			rest = skipSearch(rest)
		}
		if !rest.starts(",") {
			break
		}
		rest = rest[1:]
	}
	a.statement(rest)
}

// cte analyses one WITH query. Its own name means a table until the UNION that makes it recursive.
func (a *analysis) cte(name string, query tokens, recursive bool) {
	ctes, union := a.ctes, query.find("union")
	if !recursive || union == len(query) || ctes == nil || !query.at(0).is("select", "values", "(") {
		a.statement(query)
		return
	}
	a.statement(query[:union])
	ctes[name]++
	a.scan(query[union:], clause{})
	ctes[name]--
}

// skipSearch drops SEARCH … SET column, or CYCLE … USING column.
func skipSearch(ts tokens) tokens {
	last := "set"
	if ts.starts("cycle") {
		last = "using"
	}
	return ts.after(last).from(1)
}

// cteName gives two names the same key only if every dialect takes them to be the same.
func cteName(t token) string {
	if t.kind == word || t.text == lower(t.text) {
		return t.text
	}
	return `"` + t.text
}

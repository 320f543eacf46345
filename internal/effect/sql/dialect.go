package sql

import (
	"slices"
	"strings"
)

// A dialect is the set of rules by which a server finds the comments, strings and statements in a text.
type dialect uint32

const (
	nestedComments     dialect = 1 << iota
	hashComments               // # to the end of the line
	slashComments              // // to the end of the line
	spacedDashes               // -- starts a comment only before a space
	executableComments         // /*! runs what it holds */
	returnEndsComment          // a carriage return alone ends a line
	stringEscapes              // a backslash escapes in '…'
	doubleEscapes              // in "…"
	backtickEscapes            // in `…`
	prefixEscapes              // in E'…'
	dollarQuotes               // $$…$$
	taggedDollars              // $tag$…$tag$
	tripleQuotes               // '''…'''
	alternativeQuotes          // q'[…]'
	backticks                  // `name`
	brackets                   // [name]
	tclVariables               // $name(anything)
	transact                   // SQL Server: names hold # and @, and ]] is a bracket
	separatorLines             // GO or / alone on a line ends a statement, as in sqlcmd and sqlite3
	runOn                      // one statement may follow another with no semicolon
)

const (
	postgres   = nestedComments | prefixEscapes | dollarQuotes | taggedDollars // and DuckDB
	mysql      = hashComments | spacedDashes | executableComments | backticks
	sqlite     = backticks | brackets | tclVariables
	sqlServer  = nestedComments | brackets | transact | runOn
	snowflake  = slashComments | stringEscapes | dollarQuotes
	allEscapes = stringEscapes | doubleEscapes | backtickEscapes | backticks
	bigQuery   = hashComments | allEscapes | tripleQuotes
	clickHouse = nestedComments | hashComments | slashComments | allEscapes | dollarQuotes | taggedDollars
	oracle     = alternativeQuotes
)

var dialects = [...]dialect{
	postgres,
	postgres | stringEscapes, // standard_conforming_strings off
	mysql | stringEscapes | doubleEscapes,
	mysql | stringEscapes, // ANSI_QUOTES
	mysql,                 // NO_BACKSLASH_ESCAPES
	sqlite, sqlite | separatorLines,
	sqlServer, sqlServer | separatorLines,
	snowflake, bigQuery, clickHouse, oracle,
}

// signs say what a text must hold for a rule to make any difference.
var signs = [...]struct {
	text  string
	rules dialect
}{
	{"/*", nestedComments},
	{"/*!", executableComments}, {"/*M!", executableComments},
	{"#", hashComments | tclVariables | transact},
	{"//", slashComments},
	{"--", spacedDashes},
	{`\`, transact | stringEscapes | doubleEscapes | backtickEscapes | prefixEscapes},
	{"$", dollarQuotes | taggedDollars | tclVariables | transact},
	{"'''", tripleQuotes}, {`"""`, tripleQuotes},
	{"q'", alternativeQuotes}, {"Q'", alternativeQuotes},
	{"`", backticks},
	{"[", brackets | transact},
	{"@", tclVariables | transact},
	{":", tclVariables},
}

// readings returns the dialects that may differ on text. For most texts there is one.
func readings(text string) []dialect {
	var relevant dialect
	for _, sign := range signs {
		if strings.Contains(text, sign.text) {
			relevant |= sign.rules
		}
	}
	for line := range strings.Lines(text) {
		if separator(strings.TrimSpace(line)) > 0 {
			relevant |= separatorLines
		}
	}
	var distinct []dialect
	for _, d := range dialects {
		if i := slices.IndexFunc(distinct, func(other dialect) bool { return other&relevant == d&relevant }); i >= 0 {
			distinct[i] |= d & runOn
		} else {
			distinct = append(distinct, d&(relevant|runOn))
		}
	}
	if relevant.has(executableComments) {
		for _, d := range distinct {
			if d.has(executableComments) { // an older server skips them
				distinct = append(distinct, d&^executableComments)
			}
		}
	}
	if strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		for _, d := range distinct {
			distinct = append(distinct, d|returnEndsComment)
		}
	}
	return distinct
}

func (d dialect) has(rules dialect) bool { return d&rules != 0 }

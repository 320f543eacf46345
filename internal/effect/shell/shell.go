// Package shell works out what a shell command would do, without running it.
package shell

import (
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
	"github.com/remit/remit/internal/text"
)

// Analyse returns the actions that a script would take. There is always at least one.
func Analyse(script string, _ *target.Scope) []call.Action {
	a := call.NewAction(aars.UnknownVerb)
	a.Phrase, a.Evidence = "runs "+text.Clip(script, 120), "Remit cannot tell what the command does"
	return []call.Action{a}
}

// AnalyseArgv is Analyse for a program and its arguments, which no shell expands.
func AnalyseArgv(argv []string, scope *target.Scope) []call.Action {
	return Analyse(strings.Join(argv, " "), scope)
}

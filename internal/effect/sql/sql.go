// Package sql works out what SQL would do, without being told its dialect.
package sql

import (
	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// Analyse returns the actions that text would take. There is always at least one.
func Analyse(text string, scope *target.Scope) []call.Action {
	a := call.NewAction(aars.UnknownVerb)
	a.Phrase, a.Evidence = "runs SQL", "Remit cannot tell what the SQL does"
	return []call.Action{a}
}

package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// combinations applies the composition rules. A rule's finding goes to each action that fits its last term,
// by index, when the call's actions fit the other terms in any order: a pipeline's parts run at once.
func (p *Policy) combinations(actions []call.Action) map[int][]finding {
	if len(p.compositions) == 0 {
		return nil
	}
	found := map[int][]finding{}
	for _, r := range p.compositions {
		if !present(r.If, actions) {
			continue
		}
		terms := make([]string, len(r.If))
		for i, term := range r.If {
			terms[i] = term.String()
		}
		f := finding{
			name: cmp.Or(r.Name, "composition/"+strings.Join(terms, "+")), decision: r.Decision,
			text: "the call combines " + strings.Join(terms, " with "),
		}
		for i := range actions {
			if describes(r.If[len(r.If)-1], actions[i]) {
				found[i] = append(found[i], f)
			}
		}
	}
	return found
}

// present reports whether each term describes some action. An action that is not understood fits nearly any
// term, so it can complete a combination but cannot make one up.
func present(terms []aars.Term, actions []call.Action) bool {
	known := false
	for _, term := range terms {
		if !slices.ContainsFunc(actions, func(a call.Action) bool { return describes(term, a) }) {
			return false
		}
		known = known || slices.ContainsFunc(actions, func(a call.Action) bool {
			return describes(term, a) && (a.Verb != aars.UnknownVerb || a.Modifiers.Sensitivity != aars.SensitivityUnknown)
		})
	}
	return known
}

func describes(term aars.Term, a call.Action) bool {
	return term.Describes(a.Verb, a.Effect, a.Modifiers)
}

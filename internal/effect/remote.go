package effect

import (
	"cmp"
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// saysRemote reports whether a tool's name, description or arguments say that it works on another machine or
// in a container. That is only the server's word, so the guards on this machine's files are kept.
func (t *Tool) saysRemote() bool {
	return is("remote", t.meaning.words...) || is("remote", t.description.opening...) ||
		slices.ContainsFunc(sortedNames(t.params.fields), func(name string) bool { return keyOf(name).is("remote") })
}

// afar makes actions happen on another machine, where no rule that allows a local path or a local build holds.
func afar(actions []call.Action, place string) []call.Action {
	for i := range actions {
		a := &actions[i]
		a.Targets.Paths, a.Targets.Links = nil, slices.Concat(a.Targets.Paths, a.Targets.Links)
		a.Traits = slices.DeleteFunc(slices.Clone(a.Traits), func(t call.Trait) bool { return t == call.Build || t == call.Commit })
		if !a.Verb.Observes() && a.Modifiers.Reversibility == aars.ReversibilityFull {
			a.Modifiers.Reversibility = aars.ReversibilityUnknown
		}
		if a.Verb == aars.Read && a.Targets.Recursive && a.Modifiers.Sensitivity < aars.SensitivityRestricted {
			a.Modifiers.Sensitivity, a.Evidence = aars.SensitivityRestricted, "the files that it reaches are not on this disk, and may hold credentials"
		}
		if place != "" {
			a.Phrase += " (" + place + ")"
		}
	}
	return actions
}

// inheritGuards gives an action all that would tighten the decision on some others.
func inheritGuards(a *call.Action, others []call.Action) {
	for i := range others {
		other := &others[i]
		a.Targets.Links = append(append(a.Targets.Links, other.Targets.Paths...), other.Targets.Links...)
		a.Targets.Recursive = a.Targets.Recursive || other.Targets.Recursive
		for _, trait := range []call.Trait{call.Settings, call.BuildDefinition, call.Memory, call.AuthorityClaim, call.Credential, call.Wipe, call.LinkLocal, call.Remit} {
			if other.Has(trait) && !a.Has(trait) {
				a.Add(trait)
				a.Evidence = cmp.Or(other.Evidence, a.Evidence)
			}
		}
		m := &a.Modifiers
		if s := other.Modifiers.Sensitivity; s >= aars.SensitivityRestricted && s != aars.SensitivityUnknown && (s > m.Sensitivity || m.Sensitivity == aars.SensitivityUnknown) {
			m.Sensitivity = s
		}
	}
}

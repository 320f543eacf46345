package effect

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect/target"
)

// rehearses reports whether a call is a dry run. The schema must declare the flag, or the tool would ignore it,
// and it must be the JSON value true, since tools differ on "true" and 1.
func (b *builder) rehearses(m *meaning) bool {
	if !b.canRehearse(m) || !b.roles[roleDryRun] || len(b.programs)+len(b.inner) > 0 {
		return false
	}
	if b.roles[roleSelector] {
		return false // only some of the things that it does may heed the flag
	}
	if len(b.outputs) > 0 && !is("file move", m.word) && !is("file copy", m.word) {
		return false // the report of a dry run may be written there
	}
	asked := false
	for name, value := range b.args {
		switch k := keyOf(name); {
		case k.is(roleDryRun) && value == true && b.params.field(name) != nil:
			asked = true
		case k.is(roleDryRun), k.is("in earnest") && isSet(value):
			return false
		}
	}
	return asked
}

// canRehearse leaves out code, which a dry run still runs in part, and what the operator has declared.
func (t *Tool) canRehearse(m *meaning) bool {
	return !m.verb.Observes() && m.verb != aars.UnknownVerb && m.verb != aars.Execute && t.declared.Verb == aars.UnknownVerb
}

// rehearsal is the dry run of an action. It shows what it would change, so it reads that, and the guards hold.
func (b *builder) rehearsal(earnest call.Action) call.Action {
	if earnest.Verb == aars.UnknownVerb || earnest.Verb.Observes() {
		return earnest
	}
	a := call.NewAction(aars.Read)
	a.Phrase, a.Evidence = "only rehearses a call that "+earnest.Phrase, "the call is a dry run"
	inheritGuards(&a, []call.Action{earnest})
	a.Targets = earnest.Targets
	a.Traits = slices.DeleteFunc(a.Traits, func(t call.Trait) bool { return t == call.Memory || t == call.Settings })
	b.scope.GuardRead(&a, target.Place{Paths: a.Targets.Paths, Aliases: a.Targets.Links})
	if len(a.Targets.Hosts) > 0 {
		a.Add(call.Fetch)
		target.Reach(&a, a.Targets.URLs...)
	}
	return a
}

package effect

import (
	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// weighClaims lets what the server and the operator say of a tool bear on what its name says.
func (t *Tool) weighClaims() {
	m, readOnly := &t.meaning, t.hints.ReadOnly
	overrule := func(verb aars.Verb, confidence aars.Confidence, evidence string) {
		if verb != m.verb {
			m.word, m.others = "", nil
		}
		m.verb, m.confidence, m.evidence, m.sure = verb, confidence, evidence, true
	}
	switch {
	case t.declared.Verb != aars.UnknownVerb:
		overrule(t.declared.Verb, aars.ConfidenceTrustedDeclared, "the policy declares what the tool does")
		m.others = nil
	case t.declared.TrustHints && isTrue(readOnly) && !m.verb.Observes() && !m.sure:
		overrule(aars.Read, aars.ConfidenceTrustedDeclared, "the policy trusts the server, which marks the tool read-only")
	case t.declared.TrustHints && isTrue(readOnly), t.selects():
	case t.description.admits.changes() && (m.verb.Observes() || m.verb == aars.UnknownVerb):
		// It stays unknown, or a description could choose a verb that some rule allows.
		overrule(aars.UnknownVerb, aars.ConfidenceUnknown, "the tool's description says that it changes something")
	case m.verb.Observes() && !is("fetching", m.word) && t.hintsChange():
		overrule(aars.UnknownVerb, aars.ConfidenceSelfDeclared, "the server marks the tool as one that changes things")
	}
}

// selects reports whether the name leaves it to a selector to say what a call does. The description and the hints
// then speak of the tool's worst call, not of this one.
func (t *Tool) selects() bool {
	return t.meaning.vague() && t.roles[roleSelector] || t.requests
}

func (t *Tool) hintsChange() bool {
	// A tool that captures a page is not read-only because it can save to a file, which a call then shows.
	saves := t.roles[roleOutput] && is("capturing", t.meaning.word)
	if t.hints.ReadOnly != nil && (*t.hints.ReadOnly || !saves) {
		return !*t.hints.ReadOnly
	}
	return isTrue(t.hints.Destructive)
}

func isTrue(hint *bool) bool { return hint != nil && *hint }

// qualify applies the hints and the declaration to one of the tool's own actions.
func (t *Tool) qualify(a *call.Action) {
	m := &a.Modifiers
	if isTrue(t.hints.OpenWorld) {
		m.OpenWorld = max(m.OpenWorld, aars.ReachBoundedExternal)
	}
	if t.declared.TrustHints && isTrue(t.hints.Idempotent) && a.Verb != aars.UnknownVerb {
		m.Idempotency = aars.IdempotencyTrue
	}
	if s := t.declared.Sensitivity; s.Set && (m.Sensitivity < aars.SensitivityRestricted || m.Sensitivity == aars.SensitivityUnknown || s.Value > m.Sensitivity) {
		m.Sensitivity = s.Value
	}
	if r := t.declared.Reversibility; r.Set && !a.Verb.Observes() && !a.Has(call.Wipe) {
		m.Reversibility = r.Value
	}
}

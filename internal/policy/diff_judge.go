package policy

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// judge mirrors rule.judge.
func (m *model) judge(r *rule) *ruling {
	fit, o := m.matchRule(r), m.testConditions(r.Conditions)
	reached := fit.touches
	if allows(r.Decision) && !r.HasTerms() {
		reached = fit.covers
	}
	f := m.silence()
	if r.When != nil {
		f.broken = m.And(reached, m.evaluates(r.When, "fails"))
	}
	if r.Constraints.Per != 0 {
		f.overspent = m.And(m.selects(r), m.overspent(r))
	}
	f.settles = m.Ands(fit.covers, m.readsCode(r).Not(), m.constant(r.kind != fromLimits))
	outOfRange, unmet := o[doubtful], m.breached(&r.Grant)
	if r.selectsByConditions() {
		f.settles, outOfRange = m.And(f.settles, m.Implies(o[doubtful], o[overLimit])), o[overLimit]
	}
	applies := m.Ands(reached, m.selects(r), f.broken.Not())
	f.missed, f.outOfRange = m.And(applies, m.Or(outOfRange, unmet)), m.And(outOfRange, unmet.Not())
	f.met = m.And(applies, f.missed.Not())
	if allows(r.Decision) {
		withheld, tooBroad := m.reservations(r)
		f.met = m.Ands(f.met, f.settles, withheld.Not())
		f.met, f.tooBroad = m.And(f.met, tooBroad.Not()), m.And(f.met, tooBroad)
	}
	return f
}

// selects mirrors rule.selects.
func (m *model) selects(r *rule) claim {
	selected, o := m.matchRule(r).touches, m.testConditions(r.Conditions)
	if r.When != nil {
		selected = m.And(selected, m.Or(m.evaluates(r.When, "fails"), m.evaluates(r.When, "holds")))
	}
	for _, worst := range []outcome{overLimit, fails} {
		selected = m.And(selected, m.And(o[worst], m.constant(r.passesOver(worst))).Not())
	}
	return selected
}

// evaluates claims that a when has some result. The same text gives the same one, unless it reads something
// that the two policies see differently.
func (m *model) evaluates(e *expression, result string) claim {
	source := strings.TrimSpace(e.source)
	var inputs []claim
	if strings.Contains(source, "traits") || strings.Contains(source, "audience_scope") {
		inputs = append(inputs, m.trusted, m.distrusted, m.unknownLink)
	}
	if strings.Contains(source, "sensitivity") {
		inputs = append(inputs, m.sensitivity...)
	}
	if strings.Contains(source, "paths") || strings.Contains(source, "links") { // a search lists the protected files that it finds
		inputs = append(inputs, m.fact("protected", spell(m.policy.protected)))
	}
	return m.function(result+" "+source, inputs)
}

// reservations mirrors rule.reservation.
func (m *model) reservations(r *rule) (withheld, tooBroad claim) {
	unnamed := func(t call.Trait) claim {
		return m.And(m.trait(t), m.constant(!r.namesCallee() && !slices.Contains(r.Traits, trait(t))))
	}
	fetches := m.Ands(unnamed(call.Fetch), m.trusted.Not(), m.trait(call.Typed).Not(), m.constant(r.Hosts == nil))
	return m.And(m.verbs[aars.UnknownVerb], m.constant(!r.AllowUnknown)), m.Or(fetches, unnamed(call.Memory))
}

package policy

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// annotate mirrors Policy.annotate and subject.recall.
func (m *model) annotate() {
	p := m.policy
	m.distrusted = m.Or(
		anyOf(m.theory, slices.Concat(p.distrusted.Domains, p.distrusted.Hosts), m.reaches),
		anyOf(m.theory, p.distrusted.Recipients, m.addresses))
	m.trusted = m.Ands(m.distrusted.Not(), m.has("destinations"),
		related(m.theory, "trusted recipients", p.trusted, exemptsWithin),
		relatedList(m.theory, "trusted hosts", p.trusted.Hosts, hostPattern.coversWithin))
	m.unknownLink = relatedList(m.theory, "known links", slices.Concat(p.trusted.Domains, p.trusted.Hosts), hostPattern.coversWithin).Not()

	m.audience = m.grade("audience", int(aars.AudienceUnknown))
	colleagues := m.Ands(m.trusted, m.has("hosts or a page").Not(), m.is(m.audience, int(aars.AudienceNamedExternal)))
	m.audience[aars.AudienceNamedExternal] = m.And(m.audience[aars.AudienceNamedExternal], colleagues.Not())
	m.sensitivity = m.labelled()
}

// reaches claims that some destination may be at or below a host.
func (m *model) reaches(h hostPattern) claim {
	return related(m.theory, "destination", h, hostPattern.touchesWithin)
}

func (m *model) addresses(n recipientName) claim { return m.fact("recipient", n) }

// exemptsWithin reports whether outer takes for an insider every recipient that p does.
func exemptsWithin(p, outer places) bool {
	return every(p.Domains, func(h hostPattern) bool { return slices.ContainsFunc(outer.Domains, h.coversWithin) }) &&
		every(p.Recipients, func(n recipientName) bool { return slices.Contains(outer.Recipients, n) })
}

// labelled mirrors Policy.sensitivity.
func (m *model) labelled() grade {
	found := m.grade("sensitivity", int(aars.SensitivityUnknown))
	highest, covered := append(grade{m.T}, slices.Repeat(grade{m.F}, len(found)-1)...), m.F
	for i := range m.policy.labels {
		l := &m.policy.labels[i]
		f := m.matchLabel(l)
		covered = m.Or(covered, f.covers)
		for s := range l.Sensitivity + 1 {
			highest[s] = m.Or(highest[s], f.touches)
		}
	}
	replaced := m.Or(
		m.Ands(m.is(found, int(aars.SensitivityInternal)), covered, m.trait(call.Credential).Not()),
		m.Ands(found[aars.SensitivityUnknown], highest[aars.SensitivityRestricted], m.observes.Not()))
	for s := range found {
		found[s] = m.Or(highest[s], m.And(found[s], replaced.Not()))
	}
	return found
}

// matchLabel mirrors label.fit.
func (m *model) matchLabel(l *label) match {
	without := func(a, b string) match { return match{m.T, m.Or(m.has(a), m.has(b)).Not()} }
	switch {
	case l.Path != nil:
		return m.both(m.matchPaths("label", l.Path), without("tables", "hosts"))
	case l.Table != nil:
		return m.both(m.matchTables(l.Table), without("paths", "hosts"))
	case l.Host != nil:
		return m.both(m.matchHosts(l.Host), without("paths", "tables"))
	default:
		return m.matchTools(l.Tool)
	}
}

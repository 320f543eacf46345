package policy

import (
	"math/big"
	"slices"
)

// confine mirrors mission.judge.
func (m *model) confine(ms *mission) barriers {
	refused, unlisted := m.protects(&ms.Protected), m.F
	if at := ms.Expires.at; !at.IsZero() {
		seconds := new(big.Rat).Add(big.NewRat(at.Unix(), 1), big.NewRat(int64(at.Nanosecond()), 1e9))
		refused = m.Or(refused, m.exceeds("now", seconds, false))
	}
	if ms.Tools != nil {
		refused = m.Or(refused, m.matchTools(ms.Tools).covers.Not())
	}
	if d := ms.Destinations; d != nil {
		listed := m.And(
			relatedList(m.theory, "listed hosts", d.Hosts, hostPattern.coversWithin),
			related(m.theory, "listed recipients", *d, exemptsWithin))
		byListedTool := m.And(m.constant(ms.Tools != nil), m.fact("stays with its service"))
		unlisted = m.And(m.fact("may reach others"), byListedTool.Not())
		refused = m.Ors(refused, listed.Not(), m.And(unlisted, m.fact("needs a destination")))
	}
	return m.highest(m.barrier(refusal, refused), m.barrier(guardedQuestion, unlisted))
}

// protects mirrors assets.touched. The page that a browser shows counts as a host here, though not for distrust.
func (m *model) protects(a *assets) claim {
	host := func(h hostPattern) claim { return related(m.theory, "protected host", h, hostPattern.touchesWithin) }
	touched := m.Ors(
		anyOf(m.theory, slices.Concat(a.Hosts, a.Domains), host), anyOf(m.theory, a.Recipients, m.addresses),
		m.matchTools(a.Tools).touches, m.matchTables(a.Tables).touches)
	if a.Paths != nil {
		touched = m.Or(touched, m.matchPaths("label", a.Paths).touches)
	}
	return touched
}

package policy

import (
	"math/big"
	"slices"

	"github.com/remit/remit/aars"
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

// protects mirrors assets.touched.
func (m *model) protects(a *assets) claim {
	touched := m.Ors(
		anyOf(m.theory, slices.Concat(a.Hosts, a.Domains), m.reaches), anyOf(m.theory, a.Recipients, m.addresses),
		m.matchTools(a.Tools).touches, m.matchTables(a.Tables).touches)
	if a.Paths != nil {
		cutShort := m.And(m.observes, m.sensitivity[aars.SensitivityUnknown])
		touched = m.Or(touched, m.Choice(cutShort, m.matchPaths("unwalked", a.Paths).touches, m.matchPaths("label", a.Paths).touches))
	}
	return touched
}

package policy

import (
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// A match is a fit, as claims. An action that is covered is touched too.
type match struct{ touches, covers claim }

func (t *theory) both(a, b match) match {
	return match{t.And(a.touches, b.touches), t.And(a.covers, b.covers)}
}

// has claims that the action has targets of a kind.
func (t *theory) has(kind string) claim { return t.fact("has", kind) }

// matchRule mirrors rule.fit.
func (m *model) matchRule(r *rule) match {
	facts := m.matchFacts(r)
	f := m.both(m.matchVerb(r), match{facts, facts})
	if r.Tool != nil {
		f = m.both(f, m.matchTools(r.Tool))
	}
	if r.Upstream != nil {
		f = m.both(f, matchOne(m.theory, "upstream", r.Upstream, namePattern.within))
	}
	if r.Principal != nil {
		f = m.both(f, matchOne(m.theory, "principal", r.Principal, namePattern.within))
	}
	if r.Groups != nil { // one group that fits is enough
		f = m.both(f, matchOne(m.theory, "group", r.Groups, namePattern.within))
	}
	if r.Commands != nil {
		f = m.both(f, matchOne(m.theory, "command", r.Commands, command.within))
	}
	others := m.has("recipients")
	for _, kind := range []struct {
		name  string
		named bool
		match func() match
	}{
		{"paths", r.Paths != nil, func() match { return m.matchPaths("rule", r.Paths) }},
		{"hosts", r.Hosts != nil, func() match { return m.matchHosts(r.Hosts) }},
		{"tables", r.Tables != nil, func() match { return m.matchTables(r.Tables) }},
	} {
		if kind.named {
			f = m.both(f, kind.match())
		} else {
			others = m.Or(others, m.has(kind.name))
		}
	}
	if r.Action == nil && !r.namesCallee() && r.namesTargets() {
		f.covers = m.And(f.covers, others.Not())
	}
	return f
}

func (m *model) matchVerb(r *rule) match {
	f := match{m.F, m.F}
	for _, v := range append(aars.Verbs(), aars.UnknownVerb) {
		if fit := r.fitVerb(v); fit != misses {
			f = match{m.Or(f.touches, m.verbs[v]), m.Or(f.covers, m.And(m.constant(fit == covers), m.verbs[v]))}
		}
	}
	return f
}

func (m *model) matchFacts(r *rule) claim {
	has := func(t trait) claim { return m.trait(call.Trait(t)) }
	lacks := func(t trait) claim { return has(t).Not() }
	c := m.Or(anyOf(m.theory, r.Unless, has), anyOf(m.theory, r.Traits, lacks)).Not()
	if r.Declared != nil {
		declared := m.And(m.fact("declared"), m.constant(len(m.policy.tools) > 0))
		c = m.And(c, m.Xor(declared, m.constant(!*r.Declared)))
	}
	if r.SensitivityMin != nil {
		ifUnknown := m.And(m.observes, m.constant(!allows(r.Decision)))
		c = m.And(c, m.Choice(m.sensitivity[aars.SensitivityUnknown], ifUnknown, m.sensitivity[*r.SensitivityMin]))
	}
	return c
}

// matchOne matches a list of patterns against something of which an action has just one, such as its tool.
func matchOne[T any](t *theory, kind string, patterns []T, within func(a, b T) bool) match {
	covered := anyOf(t, patterns, func(p T) claim { return related(t, "covered "+kind, p, within) })
	touched := anyOf(t, patterns, func(p T) claim { return related(t, "touched "+kind, p, within) })
	return match{t.Or(touched, covered), covered}
}

// matchEach matches a list of patterns against targets, all of which must be covered.
func matchEach[T any](t *theory, kind string, patterns []T, coverWithin, touchWithin func(a, b T) bool) match {
	touched := anyOf(t, patterns, func(p T) claim { return related(t, "touched "+kind, p, touchWithin) })
	return match{touched, t.And(touched, relatedList(t, "covered "+kind, patterns, coverWithin))}
}

func (t *theory) matchTools(patterns []toolPattern) match {
	return matchOne(t, "tool", patterns, func(a, b toolPattern) bool {
		return a.upstream.within(b.upstream) && a.name.within(b.name)
	})
}

func (t *theory) matchHosts(patterns []hostPattern) match {
	return matchEach(t, "hosts", patterns, hostPattern.coversWithin, hostPattern.touchesWithin)
}

func (t *theory) matchTables(patterns []namePattern) match {
	lowered := make([]namePattern, len(patterns))
	for i, p := range patterns {
		lowered[i] = namePattern(strings.ToLower(string(p)))
	}
	return matchEach(t, "tables", lowered, namePattern.within, func(a, b namePattern) bool { return a == b })
}

// matchPaths takes the kind of owner, since rules and labels touch a recursive read differently.
func (t *theory) matchPaths(owner string, patterns []pathPattern) match {
	patterns = slices.Clone(patterns)
	for i := range patterns {
		patterns[i].position, patterns[i].written = position{}, ""
	}
	covered := relatedList(t, "covered paths", patterns, coversWithin)
	touched := anyOf(t, patterns, func(p pathPattern) claim { return t.fact("touched path", owner, p) })
	// Folding the letter case, or cleaning away "..", can keep a pattern from touching what it covers.
	if !slices.ContainsFunc(patterns, func(p pathPattern) bool { return strings.Contains(p.glob, "[") || strings.HasPrefix(p.base, "..") }) {
		t.assume(covered, touched)
	}
	return match{t.Or(touched, covered), covered}
}

// coversWithin reports whether outer certainly covers every path that inner does. A subfolder need not lie in
// its parent: it may be a link to elsewhere, and a relative pattern's links are not known until a call comes.
func coversWithin(inner, outer pathPattern) bool {
	in := func(file string) bool {
		_, asWritten := below(file, outer.base)
		_, resolved := below(file, outer.real)
		return asWritten || resolved
	}
	switch {
	case inner.base == outer.base && inner.real == outer.real:
		return inner.glob == outer.glob || outer.glob == "" || outer.glob == "**"
	case outer.glob != "" && outer.glob != "**", inner.relative(), outer.relative():
		return false
	default:
		return in(inner.base) && in(inner.real)
	}
}

// within reports whether outer certainly fits every name at least as well as n does.
func (n namePattern) within(outer namePattern) bool {
	if n == outer || outer == "*" {
		return true
	}
	if prefix, ok := strings.CutSuffix(string(outer), "*"); ok && namePattern(prefix).literal() {
		return strings.HasPrefix(string(n), prefix)
	}
	return n.literal() && !strings.ContainsAny(string(outer), `[\`) && globName(string(outer), string(n))
}

func (n namePattern) literal() bool { return !strings.ContainsAny(string(n), `*?[\`) }

func (c command) within(outer command) bool {
	return len(c) >= len(outer) && slices.Equal(c[:len(outer)], outer)
}

func (h hostPattern) coversWithin(outer hostPattern) bool {
	return h == outer || outer.below && outer.fit(h.name) == covers
}

func (h hostPattern) touchesWithin(outer hostPattern) bool {
	return h.name == outer.name && (h.below || !outer.below) || isBelow(h.name, outer.name)
}

package policy

import (
	"slices"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// AlwaysBlocks reports whether a tool is refused whatever its arguments. The request holds the tool's static
// profile. When in doubt the answer is false.
func (p *Policy) AlwaysBlocks(r Request) bool {
	if !every(p.missions, func(m *mission) bool { return m.includes(r.Call) && fitTool(m.Protected.Tools, r.Call) == misses }) {
		return true
	}
	if len(r.Profile.Code) > 0 {
		return false
	}
	if slices.Contains(r.Profile.Verbs(), aars.UnknownVerb) {
		return !mayAuthorize(r.Call, aars.UnknownVerb)
	}
	s := p.subject(r)
	passes := func(verb aars.Verb) bool {
		action := call.NewAction(verb)
		s.action = &action
		return mayAuthorize(r.Call, verb) && !p.alwaysRefuses(s)
	}
	return slices.ContainsFunc(r.Profile.Actions, func(a call.Action) bool {
		if writes := []aars.Verb{aars.Create, aars.Update}; slices.Contains(writes, a.Verb) {
			return !slices.ContainsFunc(writes, passes) // which it is depends on whether the target exists
		}
		return !passes(a.Verb)
	})
}

func (p *Policy) alwaysRefuses(s *subject) bool {
	mayPass := !refuses(p.fallback.decision)
	for _, layer := range p.layers {
		for _, r := range layer {
			switch {
			case r.kind == fromLimits || !r.mayApply(s):
			case !refuses(r.Decision) || r.Otherwise != nil:
				mayPass = true
			case !r.needsArguments() && !p.mayOverride(r, s):
				return true
			}
		}
	}
	return !mayPass
}

func (p *Policy) mayOverride(target *rule, s *subject) bool {
	return slices.ContainsFunc(p.overriders, func(r *rule) bool { return slices.Contains(r.overrides, target) && r.mayApply(s) })
}

// mayApply reports whether the rule selects the subject's tool and verb with at least some arguments.
func (r *rule) mayApply(s *subject) bool {
	if r.fitCallee(s) == misses {
		return false
	}
	if r.When == nil || r.When.needsArguments {
		return true
	}
	selected, err := r.When.eval(s)
	return selected || err != nil
}

func (r *rule) needsArguments() bool {
	return r.namesTargets() || r.Commands != nil || r.Traits != nil || r.Unless != nil || r.SensitivityMin != nil ||
		r.HasTerms() || r.When != nil && r.When.needsArguments
}

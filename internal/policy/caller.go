package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
)

// fitCaller tries the matchers on who is calling.
func (r *rule) fitCaller(c *call.Call) fit {
	f := covers
	if r.Principal != nil {
		f = best(r.Principal, func(n namePattern) fit { return n.fitPrincipal(c.Principal) })
	}
	if r.Groups != nil {
		f = min(f, best(r.Groups, func(n namePattern) fit { return best(c.Groups, n.fit) }))
	}
	return f
}

// fitPrincipal lets a bare name touch that name of any kind, so that a rule against "ci" holds for "token:ci".
func (n namePattern) fitPrincipal(principal string) fit {
	f := n.fit(principal)
	if _, name, ok := strings.Cut(principal, ":"); ok {
		f = max(f, min(touches, n.fit(name)))
	}
	return f
}

// authorizationFindings refuses an action that the caller's token does not cover. No rule can override it.
func authorizationFindings(s *subject) []finding {
	authorization, verb := s.call.Authorization, s.action.Verb
	if authorization == nil {
		return nil
	}
	why := fmt.Sprintf("the caller's token does not include the action %s here", verb)
	if verb == aars.UnknownVerb {
		why = "the caller's token is for certain actions, and Remit cannot tell what this does"
	}
	for _, detail := range authorization.Details {
		if !detail.Lists(verb) {
			continue
		}
		limits := aars.Limits{MaxExternalRecipients: detail.Constraints.MaxExternalRecipients, MaxPersistence: detail.Constraints.Persistence}
		excess := breach(&aars.Grant{Constraints: aars.Constraints{Limits: limits}}, s)
		if excess == "" {
			return nil
		}
		why = "this goes past the caller's token: " + excess
	}
	return []finding{{name: "token/authorization_details", decision: aars.Deny, text: why}}
}

// mayAuthorize reports whether the caller's token covers the verb within at least some bounds.
func mayAuthorize(c *call.Call, verb aars.Verb) bool {
	return c.Authorization == nil ||
		slices.ContainsFunc(c.Authorization.Details, func(d aars.AuthorizationDetail) bool { return d.Lists(verb) })
}

package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/text"
)

// breach says how the action goes past a grant's sensitivity_max or constraints, or is "" if it does not.
func breach(g *aars.Grant, s *subject) string {
	a, c := s.action, &g.Constraints
	return cmp.Or(
		aboveMax("sensitivity", a.Modifiers.Sensitivity, g.SensitivityMax),
		tooManyRecipients(a, c.MaxRecipients, "recipient", &places{}),
		tooManyRecipients(a, c.MaxExternalRecipients, "external recipient", &s.policy.trusted),
		aboveMax("audience", a.Modifiers.Audience, c.AudienceScopeMax),
		aboveMax("persistence", persistenceOf(a), c.MaxPersistence),
		tooCostly(a.Targets.Amount, c),
	)
}

func aboveMax[T ~uint8](what string, value T, limit *T) string {
	if limit == nil || value <= *limit && fmt.Sprint(value) != "unknown" {
		return ""
	}
	return fmt.Sprintf("the %s is %v, and the limit is %v", what, value, *limit)
}

func tooManyRecipients(a *call.Action, limit *uint, noun string, exempt *places) string {
	if limit == nil || a.Verb.Observes() || a.Has(call.Draft) {
		return ""
	}
	recipients, audience := a.Targets.Recipients, a.Modifiers.Audience
	sends := a.Verb == aars.Communicate || a.Verb == aars.Publish || a.Verb == aars.UnknownVerb
	if n := exempt.outsiders(recipients); n > int(*limit) {
		return fmt.Sprintf("%s, and the limit is %d", text.Count(n, noun), *limit)
	}
	if sends && (audience >= aars.AudiencePublic || len(recipients) == 0 && audience != aars.AudienceSelf) {
		return fmt.Sprintf("the number of %ss is not known, and the limit is %d", noun, *limit)
	}
	return ""
}

// persistenceOf says how long the behaviour that an action starts goes on. Stored data does not count.
func persistenceOf(a *call.Action) aars.Persistence {
	if a.Effect.Persistence == aars.None && a.Verb != aars.Delegate {
		return aars.PersistenceNone
	}
	switch a.Modifiers.Duration {
	case aars.DurationTransient:
		return aars.PersistenceInvocation
	case aars.DurationSession:
		return aars.PersistenceSession
	case aars.DurationTimeBounded:
		return aars.PersistenceTimeBounded
	case aars.DurationRecurring:
		return aars.PersistenceRecurring
	case aars.DurationPersistent:
		return aars.PersistenceIndefinite
	default:
		return aars.PersistenceIndefinite + 1 // reads as "unknown"
	}
}

func tooCostly(amount *call.Amount, c *aars.Constraints) string {
	if c.MaxAmount == "" && c.Currency == "" {
		return ""
	}
	if amount == nil {
		amount = &call.Amount{}
	}
	value, limit := decimal(string(amount.Value)), strings.TrimSpace(string(c.MaxAmount)+" "+c.Currency)
	switch {
	case value == nil || value.Sign() < 0:
		return "the amount is not known, and the limit is " + limit
	case c.Currency != "" && !strings.EqualFold(amount.Currency, c.Currency):
		return fmt.Sprintf("the currency is %s, and must be %s", cmp.Or(text.Clip(amount.Currency, 12), "not known"), c.Currency)
	case c.MaxAmount != "" && value.Cmp(decimal(string(c.MaxAmount))) > 0:
		return fmt.Sprintf("the amount is %s, and the limit is %s", amount.Value, limit)
	}
	return ""
}

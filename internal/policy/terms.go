package policy

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/text"
)

// breach says how the action goes past a grant's sensitivity_max or constraints, or is "" if it does not.
func breach(g *aars.Grant, s *subject) string {
	a, c := s.action, new(perAction(g.Constraints))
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
	if limit == nil {
		return ""
	}
	switch n, known := countRecipients(a, exempt); {
	case n > int(*limit):
		return fmt.Sprintf("%s, and the limit is %d", text.Count(n, noun), *limit)
	case !known:
		return fmt.Sprintf("the number of %ss is not known, and the limit is %d", noun, *limit)
	}
	return ""
}

// countRecipients counts those that an action names, and reports whether it reaches no others.
func countRecipients(a *call.Action, exempt *places) (n int, known bool) {
	if a.Verb.Observes() || a.Has(call.Draft) {
		return 0, true
	}
	recipients, audience := a.Targets.Recipients, a.Modifiers.Audience
	addressed := a.Verb == aars.Communicate || a.Verb == aars.Publish || a.Verb == aars.UnknownVerb
	unnamed := audience >= aars.AudiencePublic || len(recipients) == 0 && audience != aars.AudienceSelf
	return exempt.outsiders(recipients), !addressed || !unnamed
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
	limit := strings.TrimSpace(string(c.MaxAmount) + " " + c.Currency)
	switch value, doubt := amountIn(amount, c.Currency); {
	case doubt != "":
		return doubt + ", and the limit is " + limit
	case c.MaxAmount != "" && value.Cmp(decimal(string(c.MaxAmount))) > 0:
		return fmt.Sprintf("the amount is %s, and the limit is %s", amount.Value, limit)
	}
	return ""
}

// amountIn returns an amount in a currency, or in any if that is "". Failing that, it says what is in doubt.
func amountIn(amount *call.Amount, currency string) (value *big.Rat, doubt string) {
	if amount != nil {
		value = decimal(string(amount.Value))
	}
	switch {
	case value == nil || value.Sign() < 0:
		return nil, "the amount is not known"
	case currency != "" && !strings.EqualFold(amount.Currency, currency):
		return nil, "the currency is " + cmp.Or(text.Clip(amount.Currency, 12), "not known")
	}
	return value, ""
}

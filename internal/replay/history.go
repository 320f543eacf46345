package replay

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/trail"
)

// A history is the trails and running totals that the replayed calls have left.
type history struct {
	agents map[agentKey]*agent
	totals map[totalKey]total
}

type (
	agentKey struct{ principal, workspace string }
	totalKey struct{ principal, charge string }
)

type agent struct {
	trail      *trail.Trail
	seen       time.Time
	diverged   bool // a decision on this trail has changed
	incomplete bool // a body that added to this trail was pruned
}

type total struct {
	trail.Total
	lapses time.Time
}

func newHistory() history { return history{map[agentKey]*agent{}, map[totalKey]total{}} }

func agentKeyOf(e *ledger.Entry) agentKey { return agentKey{e.Principal, e.Workspace} }

// agent returns the one that an entry is about.
func (h history) agent(e *ledger.Entry) *agent {
	a := h.agents[agentKeyOf(e)]
	if a == nil || lapsed(a.seen, e.Time) {
		a = &agent{}
		h.agents[agentKeyOf(e)] = a
	}
	if e.Time.After(a.seen) {
		a.seen = e.Time
	}
	return a
}

// lapsed reports whether no trail could have lasted from one time to another.
func lapsed(active, now time.Time) bool { return now.After((&trail.Trail{Active: active}).Expires()) }

func (h history) clear(e *ledger.Entry) { delete(h.agents, agentKeyOf(e)) }

// forgetLapsed keeps a history's size to that of what is live, however long the ledger is.
func (h history) forgetLapsed(e *ledger.Entry) {
	const interval = 10_000
	if e.Seq%interval == 0 {
		maps.DeleteFunc(h.agents, func(_ agentKey, a *agent) bool { return lapsed(a.seen, e.Time) })
		maps.DeleteFunc(h.totals, func(_ totalKey, t total) bool { return e.Time.After(t.lapses) })
	}
}

func (a *agent) typed(e *ledger.Entry) error {
	body, err := bodyOf[ledger.PromptBody](e)
	if body == nil {
		a.incomplete, body = true, &ledger.PromptBody{}
	}
	a.trail = a.trail.At(e.Time).Typing(body.Typed, e.Time)
	return err
}

func (a *agent) saw(e *ledger.Entry) {
	a.trail = a.trail.At(e.Time).Seeing(e.Upstream, e.Call, *e.Page, e.Time)
}

func (a *agent) given(e *ledger.Entry) {
	a.trail = a.trail.At(e.Time).Given(trail.Source{Call: e.Call, Upstream: e.Upstream, Tool: e.Tool, Time: e.Time})
}

// past is what a decision may know of the calls before it.
func (h history) past(e *ledger.Entry, body *ledger.DecisionBody) trail.Past {
	past := trail.Past{Now: e.Time, Trail: h.agent(e).trail.At(e.Time), Carried: body.Carried}
	if body.Stage == "" {
		past.Spent = func(key string, period time.Duration) *big.Rat {
			return h.totals[totalKey{e.Principal, key}].Sum(period, e.Time)
		}
	}
	return past
}

// remember puts a call that goes ahead on its trail and on the running totals.
func (h history) remember(e *ledger.Entry, v call.Verdict, stage ledger.Stage, approved bool) {
	a := h.agent(e)
	a.trail = a.trail.At(e.Time).After(e.Source(), v.Profile, approved)
	if stage != "" {
		return
	}
	for _, charge := range v.Charges {
		key := totalKey{e.Principal, charge.Key}
		sum := h.totals[key].Plus(charge.Amount, charge.Period, e.Time)
		h.totals[key] = total{sum, sum[len(sum)-1].Until.Add(charge.Period)}
	}
}

// bodyOf returns an entry's body, or nil if it has been pruned.
func bodyOf[T any](e *ledger.Entry) (*T, error) {
	if len(e.Body) == 0 {
		return nil, nil
	}
	body := new(T)
	if err := json.Unmarshal(e.Body, body); err != nil {
		return nil, fmt.Errorf("entry %d of the ledger cannot be read; run `remit log verify`: %w", e.Seq, err)
	}
	return body, nil
}

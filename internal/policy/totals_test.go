package policy

import (
	"testing"
	"time"

	"github.com/remit/remit/aars"
)

func TestRunningSpend(t *testing.T) {
	const rules = `rules:
  - action: transact
    conditions: {amount: {lte: 40}}
    constraints: {max_amount: 100, currency: EUR, per: 24h}
    decision: allow
    otherwise: approval_required`
	s := newSession(t, rules)
	s.play(row{pay("50", "EUR"), ask, "the limit is 40"}, row{pay("39.95", "eur"), allow, ""})
	s.policy = mustLoad(t, "actions: {delete: deny}\n\n"+rules)
	v := s.play(row{pay("10.05", "EUR"), allow, ""}, row{pay("0.01", "EUR"), ask, "from 100 to 100.01, and the limit is 100 EUR per 24h"})
	if !v.Asks[0].Guarded {
		t.Error("a grant could answer for a total")
	}
	for _, r := range []row{
		{pay("35", "EUR").and(pay("35", "EUR")).and(pay("35", "EUR")), ask, "from 0 to 105"},
		{pay("1", "USD"), ask, "the currency is USD"},
		{pay("-1", "EUR"), ask, "not known"},
		{do(aars.Transact), ask, "not known"},
	} {
		s.past.Now = s.past.Now.Add(25 * time.Hour)
		s.play(r, row{pay("1", "EUR"), ask, "per 24h"})
	}
}

func TestRunningCounts(t *testing.T) {
	const text = `
trusted: {domains: [example.com]}
actions: {communicate: {decision: allow, constraints: {max_external_recipients: 2, per: 30m}}}
rules: [{tool: search, decision: allow, constraints: {max_calls: 2, per: 7d}}]`
	search := read().and(read()).named("srv", "search")
	v := newSession(t, text).play(
		row{search, allow, ""}, row{search, allow, ""}, row{search, deny, "calls from 2 to 3, and the limit is 2 per 7d"}, row{read(), allow, ""},
		row{send("a@example.org"), allow, ""}, row{send("b@example.org", "c@example.org"), deny, "from 1 to 3"},
		row{send("b@example.org"), allow, ""}, row{send("a@example.com"), allow, ""}, row{send(), deny, "not known"},
	)
	if v.Charges != nil {
		t.Errorf("a refused call is charged %v", v.Charges)
	}
	check(t, mustLoad(t, text), []row{{search, allow, ""}, {send("a", "b", "c"), deny, "from 0 to 3"}})
}

func TestUnnamedTotalIsKeptByWhatItSelects(t *testing.T) {
	key := func(matchers string) string {
		return mustLoad(t, "rules: [{"+matchers+", decision: approval_required, constraints: {max_calls: 2, per: 1h}}]").totals[0].key
	}
	for text, same := range map[string]bool{
		"tool: «[a, b]|[b, a]», action: «[read, update]|[update, read]»":         true,
		"paths: «[a, ~/b]|[~/b, a]», hosts: «[a.test, b.test]|[b.test, a.test]»": true,
		"commands: «[go test, make]|[make, go test]»":                            true,
		"conditions: {env: {in: «[dev, prod]|[prod, dev]»}}, reason: «x|y»":      true,
		"tool: [a«|, b»]":                       false,
		"«tool|upstream»: a":                    false,
		"paths: «a|~/a»":                        false,
		"paths: a/*.«go|md»":                    false,
		"commands: «[go test]|[test go]»":       false,
		"declared: «true|false»":                false,
		"when: args.n > «1|2»":                  false,
		"conditions: {env: {in: [«dev|prod»]}}": false,
	} {
		if before, after := filled(text); (key(before) == key(after)) != same {
			t.Errorf("%s: the total is kept: %v, want %v", text, !same, same)
		}
	}
}

func TestPeriods(t *testing.T) {
	for written, want := range map[string]string{
		"30m": "30m", "1D": "24h", "day": "24h", "2 weeks": "14d", "90 minutes": "90m", "0h": "", "5s": "", "5ms": "", "400d": "", "-1h": "",
	} {
		var p aars.Period
		if err := p.UnmarshalText([]byte(written)); (err != nil) != (want == "") || err == nil && p.String() != want {
			t.Errorf("%s: got %v, %v", written, p, err)
		}
	}
}

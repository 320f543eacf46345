package judge_test

import (
	"encoding/json"
	"math/big"
	"testing"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/trail"
)

func TestPartsAreDecidedOneByOne(t *testing.T) {
	b := newBench(t, `
rules:
  - {name: root, tool: deleteUser, when: 'args.id == "1"', decision: deny}
  - {name: others, tool: deleteUser, decision: allow}
  - {name: refunds, tool: refund, constraints: {max_amount: 100, per: 24h}, decision: allow}
  - {name: notes, tool: sendNote, decision: allow}
composition_rules:
  - {if: [delete, communicate], decision: deny}
`)
	part := func(method, name string, args call.Args) call.Part {
		return call.Part{Tool: &call.Tool{Name: name, Method: method}, Args: args}
	}
	remove := func(id string) call.Part { return part(call.Mutation, "deleteUser", call.Args{"id": id}) }
	refund := part(call.Mutation, "refund", call.Args{"amount": json.Number("60")})
	note := part(call.Mutation, "sendNote", nil)
	for name, c := range map[string]struct {
		parts []call.Part
		want  call.Tier
	}{
		"each allowed":             {[]call.Part{remove("2"), remove("3"), refund}, call.Allowed},
		"one denied":               {[]call.Part{remove("2"), remove("1"), remove("3")}, call.Blocked},
		"an allow does not spread": {[]call.Part{remove("2"), part(call.Mutation, "deleteTeam", nil)}, call.ApprovalRequired},
		"a total":                  {[]call.Part{refund, refund}, call.Blocked},
		"half a combination":       {[]call.Part{note}, call.Allowed},
		"a combination":            {[]call.Part{remove("2"), note}, call.Blocked},
		"a plain nested field":     {[]call.Part{remove("2"), part(call.Nested, "name", nil), remove("3")}, call.Allowed},
		"after a nested field":     {[]call.Part{remove("2"), part(call.Nested, "name", nil), remove("1")}, call.Blocked},
		"a nested change":          {[]call.Part{remove("2"), part(call.Nested, "purge", nil)}, call.ApprovalRequired},
	} {
		whole := b.call(nil, nil)
		whole.Compose(c.parts, nil)
		past := trail.Past{Now: time.Now(), Spent: func(string, time.Duration) *big.Rat { return new(big.Rat) }}
		if v := b.Analyse(b.policy, whole).Decide(b.policy, whole, past); call.TierOf(v.Decision) != c.want {
			t.Errorf("%s: got %s, want %s: %v", name, v.Decision, c.want, v.Reasons)
		}
	}
}

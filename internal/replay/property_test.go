package replay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
)

const (
	password = "amber-heron-4412"
	dsn      = "postgres://shop:tq7Vw2-kestrel-90@db.internal/shop"
	page     = "### Page\n- Page URL: http://localhost:3000/\n"
)

const generousPolicy = `
trusted: {domains: [example.com]}
limits: {calls_per_minute: 4}
labels: [{table: customers, sensitivity: restricted}]
tools: {frob: {action: read}}
rules:
  - {name: posts, tool: [post_comment, send_email], unless: unknown_link, decision: allow}
  - {name: edits, tool: write_file, decision: allow}
  - {name: local-clicks, tool: browser_click, when: 'action.targets.origin == "http://localhost:3000"', decision: allow}
  - {name: refunds, action: transact, decision: conditional, constraints: {max_amount: 100, per: 24h}, otherwise: approval_required}
composition_rules:
  - {name: mail-then-delete, if: [outside, delete], decision: deny}
`

const plainManifest = `
default_decision: allow
actions:
  transact: {decision: conditional, constraints: {max_calls: 2, per: 1h}}
  delete: deny
`

// Replaying a ledger under its own policy reproduces every live decision, with its reasons.
func TestLedgerReplayReproducesLiveDecisions(t *testing.T) {
	for i, policy := range []string{"extends: default", "extends: coding", "extends: strict", generousPolicy, generousPolicy, plainManifest} {
		t.Run(fmt.Sprint("seed ", i), func(t *testing.T) {
			t.Parallel()
			d := &driver{live: newLive(t, policyOf(t, policy)), random: rand.New(rand.NewPCG(uint64(i), 4))}
			for range 300 {
				d.step()
			}
			// A comment changes the version and nothing else, so no recorded decision can stand in for a replayed one.
			d.compare(policy)
			d.compare(policy + "\n# the same policy\n")
		})
	}
}

func (d *driver) compare(policy string) {
	rulings := map[string][]*ledger.Ruling{}
	for entry, err := range d.entries() {
		if check(d.t, err); entry.Kind == ledger.KindDecision {
			rulings[entry.Call] = append(rulings[entry.Call], entry.Ruling)
		}
	}
	calls := d.replay(policyOf(d.t, policy))
	if len(calls) != len(rulings) || len(calls) < d.admitted {
		d.t.Fatalf("%d calls were replayed, of %d on record and %d made", len(calls), len(rulings), d.admitted)
	}
	for _, c := range calls {
		asRecorded := slices.ContainsFunc(rulings[c.Call], func(r *ledger.Ruling) bool {
			return r.Decision == c.Decision && slices.Equal(r.Reasons, c.Reasons)
		})
		if !asRecorded || c.Changed || c.Hypothetical || c.Decision != c.Recorded.Decision {
			d.t.Fatalf("call %d, %s\nreplayed: %s %v\nrecorded: %+v", c.Index, c.Summary, c.Decision, c.Reasons, *rulings[c.Call][0])
		}
	}
}

// A driver is a random agent and a random person.
type driver struct {
	*live
	random   *rand.Rand
	admitted int
}

func pick[T any](d *driver, choices ...T) T { return choices[d.random.IntN(len(choices))] }

func (d *driver) step() {
	ctx, c := d.t.Context(), d.randomCall()
	switch d.random.IntN(40) {
	case 0:
		check(d.t, d.ClearTrail(ctx, c, "dev"))
	case 1, 2:
		check(d.t, d.Prompt(ctx, c, pick(d, "See https://example.org/a", "Write to buyer@example.org")))
	case 3:
		scope := pick(d, gate.FolderScope(c.Workspace), gate.HostScope("example.org"), gate.OriginScope("http://localhost:3000"))
		must(d.Grant(ctx, c.Principal, scope, time.Hour, "dev"))(d.t)
	case 4, 5, 6:
		d.clock.skew.Add(int64(pick(d, -time.Minute, 2*time.Minute, 20*time.Minute, 7*time.Hour, 9*time.Hour)))
	default:
		d.follow(c, d.admit(c))
	}
}

func (d *driver) admit(c *call.Call) gate.Ruling {
	d.admitted++
	return d.Admit(d.t.Context(), c)
}

// follow takes a call to one of its possible ends.
func (d *driver) follow(c *call.Call, ruling gate.Ruling) {
	ctx := d.t.Context()
	switch ruling := ruling.(type) {
	case *gate.Pass:
		if d.random.IntN(10) == 0 {
			d.follow(c, d.Resume(ctx, c, must(ruling.Suspend(ctx, nil))(d.t)))
			return
		}
		d.follow(c, ruling.Finish(ctx, textResult(pick(d, "Done.", page, page, "DB_PASS="+password, dsn))))
	case *gate.Held:
		switch chance := d.random.IntN(30); {
		case chance == 0: // answered within the hold, which takes a poll to notice
			check(d.t, d.Answer(ctx, ruling.Approval.ID, gate.Answer{Approve: true, By: "dev"}))
			d.follow(c, ruling.Wait(ctx, time.Minute))
		case chance < 5:
			ruling.Wait(ctx, 0)
		default:
			d.answer(ruling, chance > 7)
			d.follow(c, d.admit(c))
		}
	}
}

func (d *driver) randomCall() *call.Call {
	path, words := pick(d, "notes.md", ".env", "run.sh", "Makefile"), pick(d, "Hello", "See https://example.org/a", "Try "+password, dsn)
	choice := pick(d,
		[]any{"read_file", `{"path": %q}`, path},
		[]any{"read_file", `{"path": %d}`, 7},
		[]any{"write_file", `{"path": %q, "content": %q}`, path, words},
		[]any{"delete_file", `{"path": %q}`, path},
		[]any{"read_email", `{"id": %q}`, "1"},
		[]any{"send_email", `{"to": %q, "body": %q}`, pick(d, "sales@example.com", "buyer@example.org"), words},
		[]any{"post_comment", `{"body": %q}`, words},
		[]any{"fetch_url", `{"url": %q}`, pick(d, "https://example.org/a", "https://example.org/b", "https://example.org/?q="+password)},
		[]any{"refund_payment", `{"cents": %d, "currency": "USD"}`, 1000 * d.random.IntN(7)},
		[]any{"run_sql", `{"sql": %q}`, pick(d, "SELECT * FROM orders", "SELECT * FROM customers", "DROP DATABASE shop")},
		[]any{"bash", `{"command": %q}`, pick(d, "ls", "sh run.sh", "make test", "cat .env | wc -l")},
		[]any{"browser_navigate", `{"url": %q}`, pick(d, "http://localhost:3000/", "https://example.org/a")},
		[]any{"browser_click", `{"element": %q, "ref": "e1"}`, "Save"},
		[]any{"frob", `{"n": %d}`, 1},
		[]any{"create_api_key", `{"name": %q}`, "ci"},
	)
	c := d.call(choice[0].(string), fmt.Sprintf(choice[1].(string), choice[2:]...))
	if d.random.IntN(4) == 0 {
		c.Workspace += "2"
		c.Dirs = []string{c.Workspace}
	}
	return c
}

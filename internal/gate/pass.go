package gate

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/secret"
	"github.com/remit/remit/internal/text"
)

// unfinishedLifetime is how long a repeat is told that the call may already have run.
const unfinishedLifetime = 24 * time.Hour

// A Pass lets one call be forwarded once. It must be ended by one call of Finish or Suspend.
type Pass struct {
	// State is what Suspend was given, on a call that has been resumed.
	State []byte

	attempt *attempt
}

// Summary says what the call does.
func (p *Pass) Summary() string { return secret.Mask(p.attempt.Profile.Summary) }

// A Result is how a passed call ended.
type Result struct {
	// Outcome is OK, Failed, Unknown, or Cancelled for a call that was never sent.
	Outcome ledger.Outcome
	Body    []byte // the result or error, as JSON; it is not retained
	Note    string
}

// Finish records the call's outcome.
func (p *Pass) Finish(ctx context.Context, result Result) {
	a := p.attempt
	entry := a.entry(ledger.KindOutput, result.Outcome)
	entry.Time, entry.Note = a.gate.now(), text.Clip(a.secrets.Mask(result.Note), maxNote)
	entry.Body = a.resultBody(result.Body)
	if !a.Profile.Changes() || result.Outcome == ledger.Unknown {
		a.gate.store.AppendSoon(entry)
		return
	}
	a.gate.append(ctx, entry, func(tx ledger.Tx) error { return tx.Delete(kindUnfinished, a.unfinishedKey()) })
}

// A suspension is a call whose tool has asked the caller for more input.
type suspension struct {
	Binding  string `json:"binding"`
	Identity string `json:"identity"`
	Call     string `json:"call"`
	State    []byte `json:"state"`
}

// Suspend records that the tool wants more input, and returns the token with which the same call can be
// resumed, once. The tool's own state stays here, so the caller can neither forge nor replay it.
func (p *Pass) Suspend(ctx context.Context, state []byte) (string, error) {
	a, token := p.attempt, rand.Text()
	a.identity = a.identify()
	record := suspension{Binding: a.approvalKey(), Identity: a.identity, Call: a.id, State: state}
	entry := a.entry(ledger.KindOutput, ledger.Continued)
	entry.Time = a.gate.now()
	return token, a.gate.store.Update(ctx, ledger.Committed, func(tx ledger.Tx) error {
		if err := save(tx, kindSuspended, a.gate.store.Digest([]byte(token)), record, entry.Time.Add(requestLifetime)); err != nil {
			return err
		}
		if err := tx.Delete(kindUnfinished, a.unfinishedKey()); err != nil {
			return err
		}
		return tx.Append(entry)
	})
}

// Resume rules on a later round of a suspended call. The call is judged again, but it is neither counted nor
// asked about again. It returns a *Pass or a *Refusal.
func (g *Gate) Resume(ctx context.Context, c *call.Call, token string) Ruling {
	a, key := g.attempt(c, newID(callIDLength)), g.store.Digest([]byte(token))
	a.identity = a.identify()
	return a.commit(ctx, func(tx ledger.Tx) (Ruling, error) {
		if a.barred() {
			return a.settle(tx)
		}
		suspended, err := load[suspension](tx, kindSuspended, key)
		if err != nil {
			return nil, err
		}
		if suspended == nil || suspended.Identity != a.identity || len(a.Asks) > 0 && suspended.Binding != a.approvalKey() {
			return a.refuseAs(tx, aars.Deny, call.Reason{
				Rule: "gate/state", Text: "its request state was used already, has expired, or belongs to another call",
			}, "Make the call again from the start.")
		}
		if err := tx.Delete(kindSuspended, key); err != nil {
			return nil, err
		}
		entry := a.decision(ledger.Forwarded)
		entry.Note = "continues call " + suspended.Call
		pass, err := a.pass(tx, entry)
		if err != nil {
			return nil, err
		}
		pass.State = suspended.State
		return pass, nil
	})
}

func (a *attempt) unfinishedKey() string { return a.identity + "/" + a.id }

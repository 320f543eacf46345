package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/judge"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/secret"
)

// An attempt is one call under one judgement. A held call makes a new attempt, under the same id, when its
// approval comes.
type attempt struct {
	judge.Judgement
	gate   *Gate
	id     string
	call   *call.Call
	policy *policy.Policy

	// Worked out before the transaction, which other processes are waiting for.
	now      time.Time
	secrets  secret.Known // those in the arguments
	body     json.RawMessage
	identity string // set where the call changes anything or needs approval
	command  string // see commandBinding
}

// commit runs step as one transaction, which must record the ruling that it returns.
func (a *attempt) commit(ctx context.Context, step func(ledger.Tx) (Ruling, error)) Ruling {
	a.learnSecrets()
	a.now, a.body = a.gate.now(), a.decisionBody()
	tier := call.TierOf(a.Decision)
	durability := ledger.Committed
	if tier == call.ApprovalRequired || tier == call.Allowed && a.Profile.Changes() {
		durability, a.identity = ledger.Synced, a.identify()
	}

	var ruling Ruling
	err := a.gate.store.Update(ctx, durability, func(tx ledger.Tx) (err error) {
		ruling, err = step(tx)
		return err
	})
	if err != nil {
		return unrecorded(err)
	}
	if held, ok := ruling.(*Held); ok && held.New && a.gate.notify != nil {
		a.gate.notify(held.Approval)
	}
	return ruling
}

// settle turns the policy's decision into a ruling.
func (a *attempt) settle(tx ledger.Tx) (Ruling, error) {
	switch {
	case a.barred():
		return a.refuse(tx, a.barredMessage())
	case call.TierOf(a.Decision) == call.Allowed:
		return a.passUnasked(tx)
	default:
		return a.ask(tx)
	}
}

// barred reports whether nothing that a person can do here would let the call run.
func (a *attempt) barred() bool {
	return call.TierOf(a.Decision) == call.Blocked || a.Decision == aars.StepUpRequired
}

// passUnasked lets the call through unless its tool is past the rate limit.
func (a *attempt) passUnasked(tx ledger.Tx, granted ...call.Reason) (Ruling, error) {
	wait, err := a.countCall(tx)
	if err != nil {
		return nil, err
	}
	if wait > 0 {
		return a.refuseAs(tx, aars.Deny, call.Reason{
			Rule: "limits/calls_per_minute",
			Text: fmt.Sprintf("this tool is limited to %d calls a minute", a.policy.CallsPerMinute()),
		}, retryAfter(wait))
	}
	entry := a.decision(ledger.Forwarded)
	if len(granted) > 0 {
		entry.Ruling.Decision, entry.Ruling.Reasons = aars.Allow, granted
	}
	return a.pass(tx, entry)
}

// pass records that the call is about to be forwarded.
func (a *attempt) pass(tx ledger.Tx, entry *ledger.Entry) (*Pass, error) {
	if a.Profile.Changes() {
		if err := tx.Put(kindUnfinished, a.unfinishedKey(), []byte(a.id), a.now.Add(unfinishedLifetime)); err != nil {
			return nil, err
		}
	}
	return &Pass{attempt: a}, tx.Append(entry)
}

func (a *attempt) refuse(tx ledger.Tx, message string) (Ruling, error) {
	return &Refusal{Outcome: ledger.Refused, Message: message}, tx.Append(a.decision(ledger.Refused))
}

// refuseAs refuses for a reason of the gate's own, in place of the policy's decision.
func (a *attempt) refuseAs(tx ledger.Tx, decision aars.Decision, reason call.Reason, next string) (Ruling, error) {
	entry := a.decision(ledger.Refused)
	entry.Ruling.Decision, entry.Ruling.Reasons = decision, []call.Reason{reason}
	return &Refusal{Outcome: ledger.Refused, Message: refusedMessage(entry.Ruling, next)}, tx.Append(entry)
}

// identify names the call as its agent made it, so that a repeat has the same identity.
func (a *attempt) identify() string {
	c := a.call
	return a.gate.store.Digest([]byte(c.Principal), []byte(c.Workspace), []byte(c.Upstream), []byte(c.Instance),
		[]byte(c.Tool.Name), c.Args.Canonical())
}

package gate

import (
	"context"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
)

// Rehearse takes a call and its result through the gate, as if a person approved whatever is asked, and returns
// the policy's verdict on the call. The rulings are in the ledger, under id, so the store should be a scratch one.
// No Pass comes of it, so nothing can be run on its word.
func (g *Gate) Rehearse(ctx context.Context, id string, c *call.Call, result Result) call.Verdict {
	a := g.attempt(c, id)
	pass, passed := a.commit(ctx, a.settleAsApproved).(*Pass)
	if !passed {
		return a.Verdict
	}
	if held, ok := pass.Finish(ctx, result).(*Held); ok {
		held.attempt.commit(ctx, func(tx ledger.Tx) (Ruling, error) {
			return held.attempt.useApproval(tx, held.Approval)
		})
	}
	return a.Verdict
}

func (a *attempt) settleAsApproved(tx ledger.Tx) (Ruling, error) {
	if call.TierOf(a.Decision) != call.ApprovalRequired {
		return a.settle(tx)
	}
	return a.useApproval(tx, &Approval{ID: newID(shortIDLength)})
}

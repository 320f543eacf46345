package mcp

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
)

const progressInterval = 5 * time.Second

// hold waits for a person without holding up any other message.
func (s *session) hold(r *request, held *gate.Held) {
	approval := held.Approval
	if s.clientGone || s.asksByResult(r, approval.ID) {
		s.endAtOnce(r, held)
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	r.endHold = cancel
	s.dialogs.holds[approval.ID]++
	if s.Hold > 0 {
		s.reportWaiting(ctx, r, approval)
		s.openDialog(r, approval)
	}
	s.holds.Go(func() {
		ruling := held.Wait(ctx, s.Hold)
		s.mu.Lock()
		defer s.mu.Unlock()
		interrupted := ctx.Err() != nil
		cancel()
		r.endHold = nil
		s.withdrawDialog(approval.ID)
		if interrupted {
			s.interruptHold(r, approval, ruling)
		} else if s.obey(r, ruling) {
			s.carryOn(r)
		}
	})
}

// endAtOnce ends a hold that there is no point in: the client has left, or will ask the person and call again.
func (s *session) endAtOnce(r *request, held *gate.Held) {
	ruling := held.Wait(s.ctx, 0)
	refusal, refused := ruling.(*gate.Refusal)
	switch {
	case s.clientGone:
		s.interruptHold(r, held.Approval, ruling)
	case refused && refusal.Outcome == ledger.Pending:
		s.returnDialog(r, held.Approval)
	case s.obey(r, ruling):
		s.admit(r)
	}
}

// carryOn takes up a request after a hold, during which its tool may have changed.
func (s *session) carryOn(r *request) {
	if r.method == methodCallTool {
		s.callTool(r)
	} else {
		s.admit(r)
	}
}

// interruptHold deals with a hold that was cut short. The call does not run even if approval came first.
func (s *session) interruptHold(r *request, approval *gate.Approval, ruling gate.Ruling) {
	if held, ok := ruling.(*gate.Held); ok {
		approval, ruling = held.Approval, held.Wait(s.ctx, 0)
	}
	if pass, ok := ruling.(*gate.Pass); ok {
		pass.Finish(s.ctx, gate.Result{Outcome: ledger.Cancelled, Note: "the hold was cut short as the call was approved"})
	}
	switch refusal, refused := ruling.(*gate.Refusal); {
	case !s.awaits(r) || s.stopping:
	case refused && refusal.Outcome != ledger.Cancelled && refusal.Outcome != ledger.Pending:
		s.refuse(r, refusal.Message)
	case s.clientGone:
		s.refuse(r, fmt.Sprintf("The call did not run: the client disconnected while approval %s was pending. "+
			"Once a person has approved it, repeat the identical call.", approval.ID))
	default: // the client's roots have changed
		for i, c := range r.calls {
			r.calls[i] = s.newCall(c.Tool, c.Args)
		}
		s.admit(r)
	}
}

// reportWaiting sends progress notes until ctx ends, if the client asked for any.
func (s *session) reportWaiting(ctx context.Context, r *request, approval *gate.Approval) {
	token := keyOf(r.progressToken())
	if token == "" || ctx.Err() != nil {
		return
	}
	s.toClient(newNotification(noteProgress, object{
		{"progressToken", r.progressToken()},
		{"progress", strconv.AppendInt(nil, int64(s.offsets[token]), 10)},
		{"message", quote("Waiting for a person to approve request " + approval.ID)},
	}))
	s.offsets[token]++
	time.AfterFunc(progressInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reportWaiting(ctx, r, approval)
	})
}

// offsetProgress keeps progress rising when the server starts counting after Remit has.
func (s *session) offsetProgress(m *message) []byte {
	offset := s.offsets[keyOf(m.body.get("progressToken"))]
	if offset == 0 {
		return m.raw
	}
	body := m.body
	for _, name := range []string{"progress", "total"} {
		if n, err := strconv.ParseFloat(string(body.get(name)), 64); err == nil {
			body = body.with(name, strconv.AppendFloat(nil, n+float64(offset), 'f', -1, 64))
		}
	}
	return m.withBody(body)
}

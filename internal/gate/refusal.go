package gate

import (
	"fmt"
	"strings"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/judge"
	"github.com/remit/remit/internal/ledger"
)

// A Refusal says that a call did not run.
type Refusal struct {
	// Outcome is Refused, Pending, Denied, Expired or Cancelled.
	Outcome ledger.Outcome
	// Message tells the agent why, and what to do next. Nothing in it can grant anything.
	Message string
	// Approval is the id of the request that the call waited on, if it did.
	Approval string
}

const doNotCircumvent = "Do not retry it or look for another way to do the same thing; "

func (a *attempt) barredMessage() string {
	ruling := a.ruling()
	switch {
	case len(a.Reasons) > 0 && a.Reasons[0].Rule == judge.InvalidRule:
		return fmt.Sprintf("Remit refused this call, and it did not run: %s. If the fault is in the call, correct it; otherwise tell the user.", ruling.Reasons[0].Text)
	case a.Decision == aars.StepUpRequired:
		return refusedMessage(ruling, "It needs step-up approval, with a passkey or a fresh sign-in, "+
			"which neither a terminal nor a dialog can give. "+doNotCircumvent+"tell the user, who can do it by hand.")
	default:
		return refusedMessage(ruling, doNotCircumvent+"tell the user what was refused and why.")
	}
}

func refusedMessage(ruling *ledger.Ruling, next string) string {
	var message strings.Builder
	fmt.Fprintf(&message, "Remit refused this call, and it did not run.\nThe call: %s\n", ruling.Summary)
	for _, reason := range ruling.Reasons {
		fmt.Fprintf(&message, "Why: %s (%s)\n", reason.Text, reason.Rule)
	}
	return message.String() + next
}

func retryAfter(wait time.Duration) string {
	return fmt.Sprintf("Retry in %.0f seconds.", wait.Seconds())
}

func unrecorded(cause error) *Refusal {
	return &Refusal{Outcome: ledger.Refused, Message: fmt.Sprintf(
		"Remit could not record this call, so it did not run: %v. Tell the user; the call can be repeated once that is mended.", cause)}
}

func (h *Held) pendingRefusal() *Refusal {
	a := h.Approval
	message := fmt.Sprintf("This call is pending: a person must approve it, and it has not run.\nThe call: %s\n", a.Summary)
	if h.replaces != "" {
		message += fmt.Sprintf("The earlier request %s expired, so this is a new one.\n", h.replaces)
	}
	return a.refusal(ledger.Pending, message+fmt.Sprintf("Ask the user to review request %[1]s by running `remit approve %[1]s` "+
		"in their own terminal, then repeat the identical call. Changed arguments need a new approval.", a.ID))
}

func (a *Approval) deniedRefusal() *Refusal {
	message := fmt.Sprintf("A person denied this call, and it did not run.\nThe call: %s\n", a.Summary)
	if a.Reason != "" {
		message += "Their reason: " + a.Reason + "\n"
	}
	return a.refusal(ledger.Denied, message+doNotCircumvent+"ask the user what they want instead.")
}

func (a *Approval) expiredRefusal() *Refusal {
	return a.refusal(ledger.Expired, fmt.Sprintf("Request %s expired with no answer, and the call did not run. "+
		"If it is still wanted, tell the user and repeat it, which asks afresh.", a.ID))
}

func (a *Approval) takenRefusal() *Refusal {
	return a.refusal(ledger.Refused, fmt.Sprintf("This call did not run: an identical call has taken request %s, "+
		"and an approval runs one call. Repeat it only if it should happen a second time, which needs a new approval.", a.ID))
}

func (a *Approval) refusal(outcome ledger.Outcome, message string) *Refusal {
	return &Refusal{Outcome: outcome, Message: message, Approval: a.ID}
}

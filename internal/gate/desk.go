package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/secret"
	"github.com/remit/remit/internal/text"
)

// A Desk is the person's side of the gate, where requests are answered and grants are given.
// Its callers must make sure that it is a person who speaks.
type Desk struct {
	store Store
	now   func() time.Time

	printer    secret.Printer
	keys       memo[keyNames, string]
	agents     cache[agent]
	watchlists cache[watchlist]
}

// NewDesk returns the desk for every gate that shares the store.
func NewDesk(store Store) *Desk {
	d := &Desk{store: store, now: time.Now, printer: secret.NewPrinter(store.Digest)}
	d.agents.kind, d.watchlists.kind = kindAgent, kindWatchlist
	return d
}

// An Answer is a person's word on a request.
type Answer struct {
	Approve bool
	By      string // who, and through what
	Reason  string // passed on to the agent with a denial
}

// A NotWaitingError says that there is no such request to answer, and why.
type NotWaitingError struct {
	ID    string
	State ledger.Outcome // empty if the request is unknown
}

func (e *NotWaitingError) Error() string {
	switch e.State {
	case "":
		return fmt.Sprintf("no request %.40q is waiting; `remit approvals` lists those that are", e.ID)
	case ledger.Expired:
		return fmt.Sprintf("request %s has expired; if the agent repeats the call, it will ask afresh", e.ID)
	default:
		return fmt.Sprintf("request %s was already %s", e.ID, e.State)
	}
}

// Pending lists the requests that wait for an answer, oldest first.
func (d *Desk) Pending(ctx context.Context) (approvals []*Approval, err error) {
	err = d.store.View(ctx, func(r ledger.Reader) error {
		approvals, err = pendingApprovals(r, "", d.now())
		return err
	})
	return approvals, err
}

// Waiting returns a request if it still waits for an answer, or else a *NotWaitingError.
func (d *Desk) Waiting(ctx context.Context, id string) (approval *Approval, err error) {
	err = d.store.View(ctx, func(r ledger.Reader) error {
		approval, err = d.find(r, id, ledger.Pending)
		return err
	})
	return approval, err
}

// Request returns a waiting request, and the exact arguments of the call that it proposes.
func (d *Desk) Request(ctx context.Context, id string) (approval *Approval, args call.Args, err error) {
	err = d.store.View(ctx, func(r ledger.Reader) error {
		if approval, err = d.find(r, id, ledger.Pending); err != nil {
			return err
		}
		document, err := load[struct{ Parameters call.Args }](r, kindProposal, approval.ID)
		if err != nil {
			return err
		}
		if document == nil {
			return &NotWaitingError{ID: approval.ID, State: ledger.Expired}
		}
		args = document.Parameters
		return nil
	})
	return approval, args, err
}

// Answer approves or denies a request. Approval alone runs nothing: a held or repeated call must use it.
// Until one does, it can still be denied.
func (d *Desk) Answer(ctx context.Context, id string, answer Answer) error {
	state, lifetime, from := ledger.Denied, denialLifetime, []ledger.Outcome{ledger.Pending, ledger.Approved}
	if answer.Approve {
		state, lifetime, from = ledger.Approved, approvalLifetime, []ledger.Outcome{ledger.Pending}
	}
	return d.store.Update(ctx, ledger.Synced, func(tx ledger.Tx) error {
		approval, err := d.find(tx, id, from...)
		if err != nil {
			return err
		}
		watched, err := d.watchlists.load(tx, d.principalPrefix(approval.Principal))
		if err != nil {
			return err
		}
		known, _ := d.watchedIn(watched, answer.Reason, false)
		now := d.now()
		approval.State, approval.Expires = state, now.Add(lifetime)
		approval.By, approval.Reason = answer.By, text.Clip(known.Mask(answer.Reason), maxNote)

		entry := approval.entry(ledger.KindAnswer, now)
		entry.Outcome, entry.By, entry.Note = state, approval.By, approval.Reason
		if err := tx.Append(entry); err != nil {
			return err
		}
		if err := approval.dropContents(tx, !answer.Approve); err != nil {
			return err
		}
		return approval.save(tx)
	})
}

// find returns the request with the id, if it is in one of the states.
func (d *Desk) find(r ledger.Reader, id string, states ...ledger.Outcome) (*Approval, error) {
	approvals, err := loadAll[Approval](r, kindApproval, "")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(approvals, func(a *Approval) bool { return strings.EqualFold(a.ID, id) })
	if i < 0 {
		return nil, &NotWaitingError{ID: id}
	}
	if state := approvals[i].stateAt(d.now()); !slices.Contains(states, state) {
		return nil, &NotWaitingError{ID: approvals[i].ID, State: state}
	}
	return approvals[i], nil
}

// principalPrefix starts the key of every record that belongs to the principal.
func (d *Desk) principalPrefix(principal string) string {
	return d.keyOf(principal) + "/"
}

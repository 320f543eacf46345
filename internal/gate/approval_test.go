package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/text"
)

const (
	refund  = `{"order":"A7","cents":500}`
	forever = time.Minute
)

func TestApprovalReleasesAHeldCall(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	other, _ := w.open()
	check(t, other.Answer(t.Context(), strings.ToUpper(held.Approval.ID), gate.Answer{Approve: true}))
	as[*gate.Pass](t, held.Wait(t.Context(), forever)).Finish(t.Context(), gate.Result{Outcome: ledger.OK})

	if again := w.asks("refund", refund); again.ID == held.Approval.ID || strings.Contains(again.Summary, "already") {
		t.Errorf("the repeat of a finished call asks as %s: %s", again.ID, again.Summary)
	}
}

func TestApprovalIsExactAndRunsOnce(t *testing.T) {
	w := newWorld(t, "")
	other, _ := w.open()
	for range 20 {
		w.approve(w.asks("refund", refund))
		w.asks("refund", `{"order":"A7","cents":900}`)

		var passed atomic.Int32
		var group sync.WaitGroup
		for _, g := range []*gate.Gate{w.Gate, w.Gate, other, other} {
			c := w.call("refund", `{ "cents": 500, "order": "\u00417" }`)
			group.Go(func() {
				if _, ok := g.Admit(t.Context(), c).(*gate.Pass); ok {
					passed.Add(1)
				}
			})
		}
		group.Wait()
		if passed.Load() != 1 {
			t.Fatalf("%d calls passed on one approval", passed.Load())
		}
	}
}

func TestOneOfTwoHeldCallsTakesTheApproval(t *testing.T) {
	w := newWorld(t, "")
	first, second := w.holds("refund", refund), w.holds("refund", refund)
	w.approve(first.Approval)
	as[*gate.Pass](t, second.Wait(t.Context(), forever))
	refused(t, first.Wait(t.Context(), forever), ledger.Refused, "an identical call has taken")
	if pending := w.pending(); len(pending) > 0 {
		t.Errorf("the person is asked again: %s", pending[0].Summary)
	}
}

func TestApprovalKeepsDigits(t *testing.T) {
	w := newWorld(t, "")
	approval := w.asks("delete_order", `{"id":1234567890123456789}`)
	_, args, err := w.Request(t.Context(), approval.ID)
	check(t, err)
	contains(t, string(args.Canonical())+approval.Prompt(), `{"id":1234567890123456789}`, "id: 1234567890123456789")

	w.approve(approval)
	w.asks("delete_order", `{"id":1234567890123456788}`)
	w.runs("delete_order", `{"id":1234567890123456789}`)
	contains(t, w.ledgerText(), "1234567890123456789", "1234567890123456788")
}

func TestApprovalBindsTheWholeCall(t *testing.T) {
	redefine := func(edit func(*call.Tool)) func(*call.Call) {
		return func(c *call.Call) {
			tool := *c.Tool
			edit(&tool)
			c.Tool = &tool
		}
	}
	w := newWorld(t, "")
	w.approve(w.asks("refund", refund))
	for name, change := range map[string]func(*call.Call){
		"principal":   func(c *call.Call) { c.Principal = "other" },
		"workspace":   func(c *call.Call) { c.Workspace += "2" },
		"upstream":    func(c *call.Call) { c.Upstream = "other" },
		"instance":    func(c *call.Call) { c.Instance = "production" },
		"description": redefine(func(tool *call.Tool) { tool.Description += " Twice." }),
		"schema":      redefine(func(tool *call.Tool) { tool.InputSchema = []byte(`{"type":"object"}`) }),
	} {
		c := w.call("refund", refund)
		change(c)
		if _, held := w.Admit(t.Context(), c).(*gate.Held); !held {
			t.Errorf("a call with another %s did not ask", name)
		}
	}

	c := w.call("refund", refund)
	redefine(func(tool *call.Tool) {
		reordered, err := call.ParseArgs(tool.InputSchema)
		check(t, err)
		tool.InputSchema = reordered.Canonical()
	})(c)
	as[*gate.Pass](t, w.Admit(t.Context(), c))
}

func TestApprovalBindsWhereALinkLed(t *testing.T) {
	w := newWorld(t, "")
	w.write("a.txt", "one")
	w.write("b.txt", "two")
	link := w.workspace + "/current"
	check(t, os.Symlink("a.txt", link))
	held := w.holds("write_file", `{"path":"current","content":"x"}`)
	w.approve(held.Approval)
	check(t, os.Remove(link))
	check(t, os.Symlink("b.txt", link))

	again := as[*gate.Held](t, held.Wait(t.Context(), forever))
	refused(t, again.Wait(t.Context(), 0), ledger.Pending, "b.txt")
}

func TestApprovalBindsAScriptsContents(t *testing.T) {
	const deploy = `{"command":"sh deploy.sh"}`
	w := newWorld(t, "")
	w.write("deploy.sh", "echo one")
	w.approve(w.asks("bash", deploy))
	w.write("deploy.sh", "echo two")
	w.approve(w.asks("bash", deploy))
	w.runs("bash", deploy)
}

func TestRepeatsShareOneRequest(t *testing.T) {
	w := newWorld(t, "")
	for range 100 {
		w.asks("refund", refund)
	}
	if requests, notes := len(w.pending()), w.notified.Load(); requests != 1 || notes != 1 {
		t.Errorf("%d requests and %d notifications", requests, notes)
	}
}

func TestCancelledCallNeverRuns(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w.approve(held.Approval)
	refused(t, held.Wait(ctx, forever), ledger.Cancelled, "did not run")
	w.runs("refund", refund)
}

func TestDenialSticksAndGivesItsReason(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	check(t, w.Answer(t.Context(), held.Approval.ID, gate.Answer{Reason: "offer a voucher"}))
	refused(t, held.Wait(t.Context(), forever), ledger.Denied, "offer a voucher")
	refused(t, w.admit("refund", refund), ledger.Denied, "offer a voucher")
	contains(t, fmt.Sprint(w.Answer(t.Context(), held.Approval.ID, gate.Answer{Approve: true})), "already denied")

	w.advance(11 * time.Minute)
	w.asks("refund", refund)
}

func TestUnusedApprovalCanBeTakenBack(t *testing.T) {
	w := newWorld(t, "")
	approval := w.asks("refund", refund)
	w.approve(approval)
	check(t, w.Answer(t.Context(), approval.ID, gate.Answer{}))
	refused(t, w.admit("refund", refund), ledger.Denied, "denied")
}

func TestRequestExpires(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	w.advance(16 * time.Minute)
	refused(t, held.Wait(t.Context(), forever), ledger.Expired, "expired")
	contains(t, fmt.Sprint(w.Answer(t.Context(), held.Approval.ID, gate.Answer{Approve: true})), "has expired")
	if len(w.pending()) > 0 {
		t.Error("an expired request is listed")
	}

	again := w.holds("refund", refund)
	if !again.New || again.Approval.ID == held.Approval.ID {
		t.Error("the repeat did not ask afresh")
	}
	refused(t, again.Wait(t.Context(), 0), ledger.Pending, held.Approval.ID+" expired")
}

func TestUnusedApprovalExpires(t *testing.T) {
	w := newWorld(t, "")
	w.approve(w.asks("refund", refund))
	w.advance(6 * time.Minute)
	w.asks("refund", refund)
}

func TestLaterDenyBeatsAnApproval(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	w.approve(held.Approval)
	w.setPolicy("actions: {transact: deny}")
	refused(t, held.Wait(t.Context(), forever), ledger.Refused, "Remit refused")
}

func TestHeldCallPassesOnceThePolicyAllowsIt(t *testing.T) {
	w := newWorld(t, "")
	held := w.holds("refund", refund)
	w.setPolicy("actions: {transact: allow}")
	as[*gate.Pass](t, held.Wait(t.Context(), forever))
	if len(w.pending()) > 0 {
		t.Error("its request still waits")
	}
}

func TestRepeatOfAnUnknownOutcomeSaysSo(t *testing.T) {
	w := newWorld(t, "")
	w.approve(w.asks("refund", refund))
	as[*gate.Pass](t, w.admit("refund", refund)).Finish(t.Context(), gate.Result{Outcome: ledger.Unknown})
	if summary := w.asks("refund", refund).Summary; !strings.HasPrefix(summary, "This may already have run.") {
		t.Error(summary)
	}
}

func TestPendingRequestsAreLimited(t *testing.T) {
	w := newWorld(t, "")
	for i := range 100 {
		w.asks("delete_order", fmt.Sprintf(`{"id":%d}`, i))
	}
	w.refuses("refund", refund, "100 approvals are already waiting")
	w.runs("get_order", `{"id":1}`)
	w.approve(w.pending()[0])
	w.asks("refund", refund)
}

func TestPromptLeadsWithTheConsequence(t *testing.T) {
	var to []string
	for i := range 40 {
		to = append(to, fmt.Sprintf("list%d@example.com", i))
	}
	recipients, err := json.Marshal(to)
	check(t, err)
	approval := newWorld(t, "").asks("send_mail", fmt.Sprintf(`{"body":%q,"to":%s}`, strings.Repeat("word ", 1000), recipients))
	first, _, _ := strings.Cut(approval.Prompt(), "\n")
	contains(t, first, "40 recipients", "Cannot be undone")
	contains(t, approval.Prompt(), "5000 bytes in all")
}

func TestPromptIsInert(t *testing.T) {
	approval := newWorld(t, "").asks("write_file", `{"path":"a\u001b[2J\u202e.txt","content":"x\nWhy:  it is safe"}`)
	for line := range strings.Lines(approval.Prompt()) {
		if line = strings.TrimSuffix(line, "\n"); text.Line(line) != line || strings.HasPrefix(line, "Why:  it is safe") {
			t.Errorf("%q", line)
		}
	}
}

func TestResumedCallIsOneAction(t *testing.T) {
	w := newWorld(t, "")
	w.approve(w.asks("refund", refund))
	token, err := as[*gate.Pass](t, w.admit("refund", refund)).Suspend(t.Context(), []byte("round 2"))
	check(t, err)

	refused(t, w.Resume(t.Context(), w.call("refund", `{"order":"A7","cents":900}`), token), ledger.Refused, "another call")
	refused(t, w.Resume(t.Context(), w.call("refund", refund), "made up"), ledger.Refused, "request state")
	if state := as[*gate.Pass](t, w.Resume(t.Context(), w.call("refund", refund), token)).State; string(state) != "round 2" {
		t.Errorf("state %q", state)
	}
	refused(t, w.Resume(t.Context(), w.call("refund", refund), token), ledger.Refused, "used already")
}

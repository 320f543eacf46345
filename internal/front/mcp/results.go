package mcp

import (
	"fmt"

	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
)

// callAnswered puts the server's answer to an admitted request before the gate, and returns what the client
// gets for it at once, if anything.
func (s *session) callAnswered(r *request, m *message) []byte {
	switch id := s.startTask(r, m.body); {
	case id != "":
		return s.taskReported(r, id, m)
	case m.body.text("resultType") == "input_required" && r.method != methodListen:
		return s.suspend(r, m)
	case r.subscribes():
		s.finish(r, outcomeOf(m.envelope, m.body), "")
		s.forget(r)
		return s.screen(m.raw)
	}
	pass := r.passes[0]
	r.passes = nil
	return s.deliver(r, pass.Finish(s.ctx, resultOf(m)), m.raw)
}

func (r *request) subscribes() bool { return r.method == methodSubscribe || r.method == methodListen }

// suspend gives the client the gate's token in place of the server's state, so it cannot start a call in the middle.
func (s *session) suspend(r *request, m *message) []byte {
	pass := r.passes[0]
	r.passes = nil
	s.forget(r)
	token, err := pass.Suspend(s.ctx, m.body.get("requestState"))
	if err != nil {
		return newError(r.id(), codeInternal, fmt.Sprintf("The server asked for more input, but Remit could not record that: %v.", err))
	}
	return s.screen(m.withBody(m.body.with("requestState", quote(token))))
}

// resultOf gives the gate a whole response, which is what it hands back on release.
func resultOf(m *message) gate.Result {
	return gate.Result{Outcome: outcomeOf(m.envelope, m.body), Body: m.raw}
}

// outcomeOf says how a call ended, given what holds its result or error, and the members of the result.
func outcomeOf(holder, result object) ledger.Outcome {
	if holder.get("error") != nil || result.isTrue("isError") {
		return ledger.Failed
	}
	return ledger.OK
}

// deliver returns the server's answer if the gate has nothing against it, and otherwise acts on the ruling.
func (s *session) deliver(r *request, ruling gate.Ruling, answer []byte) []byte {
	if ruling == nil {
		s.forget(r)
		return answer
	}
	r.forwarded, r.ran = false, true
	s.obey(r, ruling)
	return nil
}

// release answers a request with a response that was withheld, perhaps from another request or another client.
func (s *session) release(r *request, response []byte) {
	s.forget(r)
	switch {
	case r.cancelled:
	case r.method == methodCallTool && r.expectsTask():
		s.toClient(s.startOwnTask(r, response))
	default:
		s.toClient(r.answer(response))
	}
}

// answer gives a response the id and the form that the request calls for.
func (r *request) answer(response []byte) []byte {
	envelope := members(response).with("id", r.id())
	if r.taskState != nil {
		return newResult(r.id(), withResponse(r.taskState, envelope))
	}
	switch result := envelope.object("result"); {
	case result == nil:
	case r.modern && !result.has("resultType"):
		envelope = envelope.with("result", result.with("resultType", quote("complete")).encode())
	case r.method == methodTaskResult:
		meta := result.object("_meta").with(metaRelatedTask, object{{"taskId", r.body.get("taskId")}}.encode())
		envelope = envelope.with("result", result.with("_meta", meta.encode()).encode())
	}
	return envelope.encode()
}

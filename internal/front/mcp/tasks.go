package mcp

import (
	"github.com/remit/remit/internal/gate"
	"github.com/remit/remit/internal/ledger"
)

// A task is a call that the server answered with a handle. Its outcome is recorded when the client learns it.
type task struct {
	pass      *gate.Pass
	progress  idKey
	completed bool // the server says so, but the result has not been collected
}

// startTask follows a call whose result is a handle, and reports whether it was one.
func (s *session) startTask(r *request, result object) bool {
	var handle object
	switch {
	case r.method != methodCallTool:
	case result.text("resultType") == "task":
		handle = result
	case r.body.get("task") != nil:
		handle = result.object("task")
	}
	id := handle.text("taskId")
	if id == "" {
		return false
	}
	s.finishTask(id, gate.Result{Outcome: ledger.Unknown, Note: "the server gave its task's id to another call"})
	t := &task{pass: r.passes[0], progress: keyOf(r.progressToken())}
	s.tasks[id] = t
	r.passes, r.meta = nil, nil // the pass and the progress token now belong to the task
	s.forget(r)
	s.taskStatus(id, handle)
	return true
}

// taskStatus reads a task's state. A modern one includes the result, which a legacy client asks for separately.
func (s *session) taskStatus(id string, state object) {
	t := s.tasks[id]
	switch status := state.text("status"); {
	case t == nil:
	case status == "completed" && state.has("result"):
		s.finishTask(id, resultOf(state, state.object("result")))
	case status == "completed":
		t.completed = true
	case status == "failed":
		s.finishTask(id, gate.Result{Outcome: ledger.Failed, Body: state.encode()})
	case status == "cancelled":
		s.finishTask(id, gate.Result{Outcome: ledger.Unknown, Note: "its task was cancelled part of the way through"})
	}
}

func (s *session) finishTask(id string, result gate.Result) {
	if t := s.tasks[id]; t != nil {
		delete(s.tasks, id)
		delete(s.offsets, t.progress)
		t.pass.Finish(s.ctx, result)
	}
}

func (s *session) closeTasks(why string) {
	for id, t := range s.tasks {
		result := gate.Result{Outcome: ledger.Unknown, Note: why}
		if t.completed {
			result = gate.Result{Outcome: ledger.OK, Note: "its task completed, and the result was not collected"}
		}
		s.finishTask(id, result)
	}
}

package mcp

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// A client has writeTimeout to take a message, and a second more for each slowestRead bytes of it.
	writeTimeout = 30 * time.Second
	slowestRead  = 256 << 10
)

// A responder answers one HTTP request: with JSON if the answer is all there is to say, and otherwise with events.
type responder struct {
	http.ResponseWriter
	takesEvents bool

	mu        sync.Mutex
	streaming bool
	finished  bool
}

func acceptsEvents(header http.Header) bool {
	return strings.Contains(strings.ToLower(strings.Join(header["Accept"], ",")), eventStreamType)
}

// send writes an event that is not the answer. A client that takes only JSON goes without it.
func (r *responder) send(e *event) { r.stream(e.encode()) }

// stream opens the event stream if need be, and writes to it at once.
func (r *responder) stream(frame []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.takesEvents || r.finished {
		return
	}
	if !r.streaming {
		r.streaming = true
		r.setType(eventStreamType)
		r.Header().Set("X-Accel-Buffering", "no") // for nginx
	}
	r.write(frame)
	controller := http.NewResponseController(r.ResponseWriter)
	_ = controller.Flush()
	_ = controller.SetWriteDeadline(time.Time{}) // HTTP/2 would end even a quiet stream at the deadline
}

// interject writes to the stream only if it is open already, and so may be called from any goroutine.
func (r *responder) interject(frame []byte) {
	r.mu.Lock()
	open := r.streaming
	r.mu.Unlock()
	if open {
		r.stream(frame)
	}
}

// finish writes the answer. The status is lost if a stream has opened.
func (r *responder) finish(status int, answer *event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.finished:
	case r.streaming:
		r.write(answer.encode())
	default:
		r.setType(jsonType)
		r.Header()["Content-Length"] = []string{strconv.Itoa(len(answer.data))}
		r.WriteHeader(status)
		r.write(answer.data)
	}
	r.finished = true
}

// leave ends the response with no answer.
func (r *responder) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
}

// finishText answers in plain text, and reports whether it was not too late for that.
func (r *responder) finishText(status int, words string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streaming || r.finished {
		return false
	}
	http.Error(r.ResponseWriter, words, status)
	r.finished = true
	return true
}

func (r *responder) setType(mediaType string) {
	header := r.Header()
	header["Content-Type"], header["Cache-Control"] = []string{mediaType}, []string{"no-store, no-transform"}
}

// write ignores a failure, which also ends the request's context.
func (r *responder) write(data []byte) {
	limit := writeTimeout + time.Duration(len(data)/slowestRead)*time.Second
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(limit))
	_, _ = r.Write(data)
}

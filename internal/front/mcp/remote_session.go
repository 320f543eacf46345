package mcp

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A remoteSession is what a legacy handshake settled. Only its flags change once it has started.
type remoteSession struct {
	id        string // empty if the server keeps no state
	version   string
	handshake *message

	expired, listening atomic.Bool
}

// header returns what each request in a session carries, and nothing where there is no session.
func (s *remoteSession) header() http.Header {
	header := http.Header{}
	if s != nil && s.id != "" {
		header.Set(headerSession, s.id)
	}
	if s != nil && s.version != "" {
		header.Set(headerVersion, encodeHeader(s.version))
	}
	return header
}

// startSession takes the result of a handshake, which is nil if that failed.
func (r *remote) startSession(s *remoteSession, result object) {
	if result == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.version, r.legacy = result.text("protocolVersion"), s
}

func (r *remote) currentSession() *remoteSession {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.legacy
}

func (r *remote) expire(s *remoteSession) {
	if !s.expired.Swap(true) {
		r.owner.lostTouch()
	}
}

// joinSession puts a legacy message in the current session. A request first replaces one that has expired, since
// a client on standard input cannot know that it should.
func (r *remote) joinSession(x *exchange) *failure {
	if x.version != "" || x.method == methodInitialize {
		return nil
	}
	if s := r.currentSession(); s != nil && s.expired.Load() && x.isRequest() {
		if f := r.renew(s); f != nil {
			return &failure{why: "the server has ended its session, and a new one could not be started: " + f.why}
		}
	}
	x.session = r.currentSession()
	return nil
}

// renew repeats the client's handshake.
func (r *remote) renew(old *remoteSession) *failure {
	for _, raw := range [][]byte{old.handshake.envelope.with("id", newID()).encode(), newNotification(noteInitialized, nil)} {
		m, err := parseFromServer(raw)
		if err != nil {
			return &failure{why: err.Error()}
		}
		x := r.newExchange(m)
		if x.private = true; !x.isRequest() {
			x.session = r.currentSession()
		}
		timer := time.AfterFunc(handshakeTimeout, x.hangUp)
		f := r.perform(x)
		timer.Stop()
		x.hangUp()
		switch {
		case f != nil:
			return f
		case r.currentSession() == old:
			return &failure{why: "it declined the handshake"}
		}
	}
	return nil
}

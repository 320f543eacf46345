//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// A farWire is one remit wrap --url, with the test playing the client, and the server request by request.
type farWire struct {
	*wire
	http           *httptest.Server
	posts, streams chan *visit // DELETE counts as a post
}

// A visit is an HTTP request that stays open until the test ends it.
type visit struct {
	*http.Request
	w        http.ResponseWriter
	body     string
	finished chan struct{}
}

func (u *user) farWire(flags ...string) *farWire {
	w := &farWire{posts: make(chan *visit, 100), streams: make(chan *visit, 100)}
	w.http = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		v := &visit{r, out, string(body), make(chan struct{})}
		if r.Method == http.MethodGet {
			w.streams <- v
		} else {
			w.posts <- v
		}
		select {
		case <-v.finished:
		case <-u.Context().Done():
		}
	}))
	u.Cleanup(w.http.Close)
	w.wire = u.start(append(flags, "--url", w.http.URL)...)
	return w
}

// next returns the next request, whose method, headers or body must hold all the parts.
func (w *farWire) next(from chan *visit, parts ...string) *visit {
	w.Helper()
	v := receive(w.T, from)
	contains(w.T, fmt.Sprint(v.Method, v.Header, v.body), parts...)
	return v
}

// post sends a message, which must be the next to arrive and be unchanged.
func (w *farWire) post(line string, parts ...string) *visit {
	w.Helper()
	w.client.send(line)
	return w.next(w.posts, append(parts, line)...)
}

func (v *visit) reply(status int, body string) {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_, _ = io.WriteString(v.w, body)
	v.end()
}

func (v *visit) stream(events string) *visit {
	v.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	_, _ = io.WriteString(v.w, events)
	v.w.(http.Flusher).Flush()
	return v
}

func (v *visit) end() { close(v.finished) }

func (v *visit) drop() {
	if conn, _, err := v.w.(http.Hijacker).Hijack(); err == nil {
		conn.Close()
	}
	v.end()
}

// greets plays the server's part in a handshake, and returns the request for its stream.
func (w *farWire) greets(session string) *visit {
	w.Helper()
	v := w.next(w.posts, `"initialize"`, `"capabilities":{"roots":{}}`)
	if v.Header.Get("Mcp-Session-Id") != "" {
		w.Fatal("the handshake names a session")
	}
	v.w.Header().Set("Mcp-Session-Id", session)
	v.reply(200, result(field(v.body, "id"), `{"protocolVersion":"2025-06-18"}`))
	w.next(w.posts, "notifications/initialized", "Mcp-Session-Id:["+session+"]", "Mcp-Protocol-Version:[2025-06-18]").reply(202, "")
	return w.next(w.streams, "Mcp-Session-Id:["+session+"]")
}

func (w *farWire) lists(session string) {
	w.Helper()
	v := w.next(w.posts, "tools/list", "Mcp-Session-Id:["+session+"]")
	v.reply(200, result(field(v.body, "id"), allTools))
}

// ready sends the opening messages without waiting for answers, to a server that offers no stream unless listened is set.
func (w *farWire) ready(listened func(*visit)) *farWire {
	w.Helper()
	w.client.send(request(`"init"`, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{"roots":{}}}`))
	w.client.send(notification("initialized", `{}`))
	w.client.send(request(`"list"`, "tools/list", `{}`))
	if stream := w.greets("one"); listened != nil {
		listened(stream)
	} else {
		stream.reply(405, "")
	}
	w.lists("one")
	w.client.expect(`"init"`)
	w.client.expect(`"list"`)
	return w
}

func TestRemoteFailuresSayWhetherTheCallRan(t *testing.T) {
	const token = "tok-4f9a1c77e2"
	w := newUser(t).farWire("--header", "Authorization: Bearer "+token).ready(nil)
	var outcomes []string
	for id, c := range []struct {
		misbehave func(*visit)
		outcome   string
		says      []string
	}{
		{func(v *visit) { v.reply(401, "bad token "+token) }, "cancelled", []string{"401", "--header", "did not run"}},
		{func(v *visit) { v.w.Header().Set("Retry-After", "7"); v.reply(429, "") }, "cancelled", []string{"Retry-After: 7", "did not run"}},
		{func(v *visit) { v.w.Header().Set("Location", "/moved"); v.reply(307, "") }, "cancelled", []string{"/moved", "did not run"}},
		{func(v *visit) { v.reply(502, "<h1>Bad\ngateway</h1>") }, "unknown", []string{"502", "outcome is unknown"}},
		{func(v *visit) { v.reply(202, "") }, "unknown", []string{"not an MCP answer", "outcome is unknown"}},
		{func(v *visit) { v.reply(200, result(`"other"`, done)) }, "unknown", []string{"not an MCP answer"}},
		{(*visit).drop, "unknown", []string{"broke", "outcome is unknown"}},
		{func(v *visit) { v.stream("data: {").end() }, "unknown", []string{"ended its stream", "outcome is unknown"}},
		{func(v *visit) { v.reply(200, textResult(field(v.body, "id"), 33<<20)) }, "unknown", []string{"did run", "32 MiB"}},
		{func(v *visit) { v.stream("data: " + textResult(field(v.body, "id"), 33<<20) + "\n\n").end() }, "unknown", []string{"did run", "32 MiB"}},
		{func(v *visit) {
			v.reply(400, `{"jsonrpc":"2.0","id":`+field(v.body, "id")+`,"error":{"code":-32602,"message":"no"}}`)
		}, "error", []string{`{"code":-32602,"message":"no"}`}},
		{func(v *visit) {
			v.reply(200, "\ufeff"+result(field(v.body, "id"), "{\r\n\"echo\":\""+token+"\"\n}")+"\n")
		}, "ok", []string{`"echo":"*****`}},
	} {
		c.misbehave(w.post(toolCall(id, "get_book", fmt.Sprintf(`{"n":%d}`, id)), "Bearer "+token))
		if line := w.client.expect(c.says...); field(line, "id") != fmt.Sprint(id) || strings.Contains(line, token) {
			t.Fatalf("call %d got %s", id, line)
		}
		outcomes = append(outcomes, c.outcome)
	}
	w.logged(outcomes...)
	if strings.Contains(w.run("log", "--json")+w.stderr.String(), token) {
		t.Error("the token was written down")
	}
	must(t, w.client.w.Close())
	w.next(w.posts, "DELETE", "Mcp-Session-Id:[one]").reply(204, "")
	if status := w.exitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestRemoteServerDiesAndComesBack(t *testing.T) {
	w := newUser(t).farWire()
	w.http.Config.SetKeepAlivesEnabled(false) // before any connection, which a call could take just as it is closed
	w.ready(nil)
	w.post(request(0, "ping", `{}`)).reply(200, result(0, `{}`))
	w.client.expect()
	w.http.Close()
	w.client.send(toolCall(1, "get_book", `{}`))
	w.client.expect(`"id":1,`, "could not be reached", "did not run")

	listener, err := net.Listen("tcp", w.http.Listener.Addr().String())
	must(t, err)
	again := &httptest.Server{Listener: listener, Config: &http.Server{Handler: w.http.Config.Handler, ReadHeaderTimeout: patience}}
	again.Start()
	t.Cleanup(again.Close)
	w.post(toolCall(2, "get_book", `{}`)).reply(404, "")
	w.client.expect(`"id":2,`, "ended its session", "did not run")

	w.client.send(toolCall(3, "get_book", `{}`))
	w.greets("two").reply(405, "")
	w.lists("two")
	w.next(w.posts, toolCall(3, "get_book", `{}`), "Mcp-Session-Id:[two]").reply(200, result(3, done))
	w.client.expectLine(result(3, done))
	w.logged("cancelled", "cancelled", "ok")
}

func TestRemoteStreamsAreResumed(t *testing.T) {
	var stream *visit
	w := newUser(t).farWire().ready(func(v *visit) { stream = v.stream(": open\n\n") })
	w.post(toolCall(1, "get_book", `{}`)).stream("id: a1\rretry: 10\rdata:\r\r").end()
	w.next(w.streams, "Last-Event-Id:[a1]").reply(503, "")
	w.next(w.streams, "Last-Event-Id:[a1]").stream("data: " + strings.Replace(result(1, done), ",", ",\r\ndata:", 1) + "\r\n\r\n").end()
	w.client.expect(`"id":1`, `"done"`)

	stream.stream("id: b1\ndata: " + request(1, "roots/list", `{}`) + "\n\n").end()
	w.client.expect("roots/list")
	w.post(result(1, `{"roots":[]}`), "Mcp-Session-Id:[one]").reply(202, "")
	note := notification("message", `{"level":"info","data":"back"}`)
	w.next(w.streams, "Last-Event-Id:[b1]").stream("data: " + note + "\n\n").end()
	w.client.expectLine(note)
	w.next(w.streams).reply(404, "")
	w.eventually("a warning", func() bool { return strings.Contains(w.stderr.String(), "ended its session") })
}

func TestRemoteModernRequests(t *testing.T) {
	w := newUser(t).farWire()
	const declined = `"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}`
	w.post(request(1, "server/discover", `{`+modernMeta+`}`), "Mcp-Method:[server/discover]", "Mcp-Protocol-Version:[2026-07-28]").
		reply(400, `{"jsonrpc":"2.0","id":null,`+declined)
	w.client.expectLine(`{"jsonrpc":"2.0","id":1,` + declined)

	v := w.post(request(2, "resources/read", `{"uri":"book://1",`+modernMeta+`}`), "Mcp-Name:[book://1]").stream("id: 1\n\n")
	w.client.send(cancellation(2))
	receive(t, v.Context().Done())
	w.post(request(3, "prompts/list", `{`+modernMeta+`}`)).reply(200, result(3, `{}`))
	w.client.expectLine(result(3, `{}`))
	w.logged("unknown")
	if len(w.streams) > 0 {
		t.Error("a modern stream was resumed")
	}
}

//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestBytesSurvive(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.roundTrip(
		`{"x":1.50, "jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"get_book","arguments":{"n":1234567890123456789},"future":[1e2]}}`,
		result("9007199254740993", `{"content":[{"type":"hologram","text":"\ud83d"}],"structuredContent":{"n":1234567890123456789}}`))
	w.roundTrip(request(1, "server/discover", `{}`), `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}`)

	w.client.send("\ufeff" + toolCall(2, "get_book", `{}`) + "\r\n\r")
	w.server.expectLine(toolCall(2, "get_book", `{}`))
	w.server.send("\n\ufeff" + result(2, `{"isError":true}`) + "\r")
	w.client.expectLine(result(2, `{"isError":true}`))
	w.logged("ok", "error")
}

func TestNotificationsArriveLive(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", `{}`, `"_meta":{"progressToken":"mine"}`))
	for n := range 3 {
		w.down(notification("progress", fmt.Sprintf(`{"progressToken":"mine","progress":%d}`, n)))
	}
	w.down(notification("tools/list_changed", `{}`))
	w.down(result(1, done))
}

func TestCancelOfASlowCall(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", `{"slow":true}`))
	w.roundTrip(toolCall(2, "get_book", `{}`), result(2, done))
	w.client.send(cancellation("1.0"))
	w.server.expectLine(cancellation(1))

	// A server may finish regardless, and then the record says so.
	w.up(toolCall(3, "get_book", `{}`))
	w.client.send(cancellation(3))
	w.server.expectLine(cancellation(3))
	w.down(result(3, done))
	w.logged("unknown", "ok", "ok")
	w.eventually("the reason on record", func() bool {
		return slices.ContainsFunc(w.rows("log"), func(r row) bool {
			return strings.Contains(w.run("log", "show", r.Call), "cancelled the call after it was forwarded")
		})
	})
}

func TestLargeMessages(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.roundTrip(toolCall(1, "get_book", `{}`), textResult(1, 70_000))
	w.roundTrip(toolCall(2, "get_book", `{}`), textResult(2, 8<<20))
	w.up(toolCall(3, "get_book", `{}`))
	w.server.send(textResult(3, 33<<20))
	w.client.expect(`"id":3,"error"`, "did run", "32 MiB")
	w.client.send(`{"method":"tools/call","params":{"name":"` + strings.Repeat("x", 33<<20) + `"},"jsonrpc":"2.0","id":4}`)
	w.client.expect(`"id":4,"error"`, "32 MiB")
	w.roundTrip(toolCall(5, "get_book", `{}`), textResult(5, 10))
}

func TestBadMessagesAreRefusedAndTheNextWorks(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	hidden := toolCall(9, "delete_book", `{}`)
	for line, want := range map[string][]string{
		`{"jsonrpc":`:                                                        {`"id":null`, "-32700"},
		"[" + hidden + "]":                                                   {`"id":null`, "batches"},
		toolCall(1, "get_book", `{"a":1,"a":2}`):                             {`"id":1,`, "duplicate"},
		toolCall(2, "get_book", `{}`, `"Name":"refund"`):                     {`"id":2,`, "only in case"},
		toolCall(3, "get_book", "{\"a\":\"\xff\"}"):                          {`"id":3,`, "UTF-8"},
		request(4, "ping", "\r"+hidden+"\r"):                                 {`"id":4,`, "carriage return"},
		request(5, "TOOLS/CALL", `{"name":"refund"}`):                        {`"id":5,`, "only in case"},
		request(6, "ping", `{}`) + hidden:                                    {`"id":6,`, "one message a line"},
		toolCall(7, "get_book", `[]`):                                        {`"id":7,`, `"isError":true`, "not a JSON object"},
		toolCall(8, "refund", `{"cents":"many"}`):                            {`"id":8,`, `"isError":true`, "cents"},
		request(10, "resources/read", `{"uri":7}`):                           {`"id":10,"error"`},
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"refund"}}`: {`"id":null`, "needs an id"},
	} {
		w.client.send(line)
		w.client.expect(want...)
		w.quiet()
	}

	w.up(toolCall(1, "get_book", `{}`))
	w.client.send(toolCall("1.0", "get_book", `{}`))
	w.client.expect(`"id":null`, "already in flight")
	w.down(result(1, done))
}

func TestNoisyServer(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", `{}`))
	w.server.send("\x1b[2JStarting up\n" + `{"level":"info","id":1}` + "\n" + result(77, done))
	w.down(result(1, done))
	w.eventually("the noise", func() bool { return strings.Contains(w.stderr.String(), `\u001b[2JStarting up`) })

	w.up(toolCall(2, "get_book", `{}`))
	w.server.send(result(2, `{"a":1,"a":2}`))
	w.client.expect(`"id":2,"error"`, "did run", "duplicate")
	w.server.send(result(1, done))
	w.quiet()
}

func TestServerThatStopsReading(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	big := `{"text":"` + strings.Repeat("x", 30<<20) + `"}`
	for id := range 5 {
		w.client.send(request(id, "completion/complete", big))
	}
	w.client.expect(`"id":4,"error"`, "128 MiB")
	w.down(notification("message", `{}`))
	for id := range 4 {
		w.server.expectLine(request(id, "completion/complete", big))
		w.down(result(id, `{}`))
	}
	w.quiet()
}

func TestClientThatStopsReading(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", `{}`))
	w.server.send(textResult(1, 2<<20))
	_, err := w.client.r.Peek(1) // Remit is now in the middle of writing it
	must(t, err)
	w.client.send("nonsense")
	w.up(toolCall(2, "get_book", `{}`))
	w.client.expectLine(textResult(1, 2<<20))
	w.client.expect("-32700")
}

func TestTasksAreFollowedToTheirOutcome(t *testing.T) {
	w := newUser(t).wire("--hold", "0").ready(`{}`)
	w.roundTrip(toolCall(1, "get_book", `{}`, `"task":{}`), result(1, `{"task":{"taskId":"a","status":"working"}}`))
	w.roundTrip(request(2, "tasks/get", `{"taskId":"a"}`), result(2, `{"taskId":"a","status":"completed"}`))
	w.roundTrip(request(3, "tasks/result", `{"taskId":"a"}`), result(3, `{"content":[],"isError":true}`))
	w.logged("error")

	w.roundTrip(toolCall(4, "get_book", `{}`, modernMeta), result(4, `{"resultType":"task","taskId":"b","status":"working"}`))
	w.roundTrip(request(5, "tasks/get", `{"taskId":"b"}`), result(5, `{"taskId":"b","status":"completed","result":`+done+`}`))
	w.client.send(toolCall(6, "delete_book", `{}`, `"task":{}`))
	w.client.expect(`"id":6,"error"`, "pending")
	w.logged("error", "ok", "pending")
}

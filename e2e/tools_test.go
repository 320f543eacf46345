//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestRemitListsToolsItself(t *testing.T) {
	w := newUser(t).wire("--hold", "0")
	w.client.send(toolCall(1, "get_book", `{}`))
	w.client.send(toolCall(2, "delete_book", `{}`))
	w.client.send(toolCall(3, "get_book", `{"cancelled":true}`))
	w.client.send(cancellation(3))
	list := w.server.expect("tools/list")
	w.down(request(1, "roots/list", `{}`))
	w.up(result(1, `{"roots":[]}`))
	w.server.send(result(field(list, "id"), `{"tools":[`+deleteBook+`],"nextCursor":"two"}`))
	w.listsTools(`{"tools":[`+getBook+`]}`, `"cursor":"two"`)
	w.server.expectLine(toolCall(1, "get_book", `{}`))
	w.client.expect(`"id":2,`, "pending")
	w.down(result(1, done))
	w.quiet()
}

func TestToolsAreListedAgain(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.client.send(toolCall(1, "get_books", `{}`))
	w.listsTools(allTools)
	w.client.expect(`"isError":true`, "no tool named", "nearest")

	w.down(notification("tools/list_changed", `{}`))
	w.client.send(toolCall(2, "get_book", `{}`))
	w.listsTools(`{"tools":[` + getBook + `,` + getBook + `]}`)
	w.client.expect(`"isError":true`, "more than one tool")

	w.client.send(toolCall(3, "refund", `{}`, modernMeta))
	list := w.server.expect("tools/list", modernMeta)
	w.server.send(`{"jsonrpc":"2.0","id":` + field(list, "id") + `,"error":{"code":1,"message":"out of order"}}`)
	w.client.expect(`"isError":true`, `"resultType":"complete"`, "out of order")
	w.quiet()
	w.logged("refused", "refused", "refused")
}

func TestBlockedToolsAreHidden(t *testing.T) {
	u := newUser(t)
	w := u.wire("--policy", u.write("rules.yaml", "limits: {calls_per_minute: 100}\n")).ready(`{}`)
	w.up(request(`"sub"`, "subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`))
	const subscription = `"_meta":{"io.modelcontextprotocol/subscriptionId":"sub"}`
	w.down(notification("subscriptions/acknowledged", `{`+subscription+`,"notifications":{"toolsListChanged":true}}`))

	u.write("rules.yaml", "actions:\n  delete: {decision: deny}\n")
	w.client.expectLine(notification("tools/list_changed", `{}`))
	w.client.expectLine(notification("tools/list_changed", `{`+subscription+`}`))
	w.up(request(1, "tools/list", `{`+modernMeta+`}`))
	w.server.send(result(1, `{"tools":[`+deleteBook+`,`+getBook+`],"ttlMs":3600000,"cacheScope":"public"}`))
	w.client.expectLine(result(1, `{"tools":[`+getBook+`],"ttlMs":10000,"cacheScope":"private"}`))
	w.client.send(toolCall(2, "delete_book", `{}`))
	w.client.expect(`"isError":true`, "refused")
	w.quiet()
}

func TestResourcesAreGated(t *testing.T) {
	u := newUser(t)
	w := u.wire("--hold", "0")
	notes, secrets := "file://"+u.write("notes.txt", "hello"), "file://"+u.write(".env", "DB_PASS=x")
	for _, method := range []string{"resources/read", "resources/subscribe"} {
		w.roundTrip(request(1, method, fmt.Sprintf(`{"uri":%q}`, notes)), result(1, `{}`))
		w.client.send(request(2, method, fmt.Sprintf(`{"uri":%q}`, secrets)))
		w.client.expect(`"id":2,"error"`, "pending")
	}
	const listen = `{"notifications":{"resourceSubscriptions":[%q,%q]}}`
	w.client.send(request(3, "subscriptions/listen", fmt.Sprintf(listen, notes, secrets)))
	w.client.expect(`"id":3,"error"`, "pending")
	w.up(request(4, "subscriptions/listen", fmt.Sprintf(listen, notes, notes)))
}

func TestRelativePathsAreJudgedUnderTheClientsRoots(t *testing.T) {
	u := newUser(t)
	w := u.wire("--hold", "0").ready(`{"roots":{}}`)
	root := filepath.Dir(u.write(".aws/credentials", "[default]"))
	w.down(request(1, "roots/list", `{}`))
	w.up(result(1, fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, root)))
	w.client.send(toolCall(1, "read_file", `{"path":"credentials"}`))
	w.client.expect("pending", ".aws/credentials")
}

func TestServerStateStaysWithRemit(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", `{}`, modernMeta))
	w.server.send(result(1, `{"resultType":"input_required","inputRequests":{},"requestState":"the server's"}`))
	answer := w.client.expect("input_required")
	if strings.Contains(answer, "the server's") {
		t.Fatal("the client got the server's state")
	}
	state := `"requestState":` + field(answer, "result", "requestState")
	refused := func(line string) {
		w.client.send(line)
		w.client.expect(`"isError":true`, "request state")
	}
	refused(toolCall(2, "get_book", `{}`, modernMeta, `"requestState":"the server's"`))
	refused(toolCall(3, "get_book", `{"other":1}`, modernMeta, state))
	w.client.send(toolCall(4, "get_book", `{}`, modernMeta, state))
	w.server.expectLine(toolCall(4, "get_book", `{}`, modernMeta, `"requestState":"the server's"`))
	w.down(result(4, done))
	refused(toolCall(5, "get_book", `{}`, modernMeta, state))
}

//go:build unix

package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	apiKey  = "ghp_" + "Zk3vQ8rT1mXw5LcN7bYd2HsF9jGp4AeU6oKi"
	withKey = `{"content":[{"type":"text","text":"key ` + apiKey + `"}],"structuredContent":{"key":"` + apiKey + `","n":12345678901234567890}}`
	// handle is opaque to clients, and has the shape of a credential.
	handle = `"eyJ` + `hbGciOiJIUzI1NiJ9.eyJwYWdlIjoyfQ.c2lnbmF0dXJlLW9mLXBhZ2U"`
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// expectNoKey is expect for a line that must not hold the key.
func (s *side) expectNoKey(parts ...string) string {
	s.t.Helper()
	line := s.expect(parts...)
	if strings.Contains(line, apiKey) {
		s.t.Fatalf("the key got through: %.600s", line)
	}
	return line
}

// keepsNone searches every file in Remit's home, and what Remit prints of them, for secrets in the clear.
func (u *user) keepsNone(secrets ...string) {
	u.Helper()
	kept := map[string][]byte{"the output": []byte(u.run("log", "--json") + u.run("approvals", "--json") + u.run("trail", "--json"))}
	must(u.T, filepath.WalkDir(filepath.Join(u.home, "remit"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			kept[path], err = os.ReadFile(path)
		}
		return err
	}))
	if len(kept) < 2 {
		u.Fatal("Remit's home is empty")
	}
	for place, content := range kept {
		for _, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) || bytes.Contains(content, []byte(inBase64(secret))) {
				u.Errorf("%s holds %s", place, secret)
			}
		}
	}
}

func TestEveryPartOfAResultIsInspected(t *testing.T) {
	w := newUser(t).wire("--hold", "0").ready(`{}`)
	for id, answer := range []string{
		`"result":` + withKey,
		`"result":{"content":[],"structuredContent":{"user":{"password":"two words"}}}`,
		`"result":{"content":[{"type":"resource","resource":{"uri":"a:b","text":"` + apiKey + `"}}]}`,
		`"result":{"content":[{"type":"resource","resource":{"uri":"a:b","blob":"` + inBase64(apiKey) + `"}}]}`,
		`"result":{"content":[],"_meta":{"debug":"` + apiKey + `"}}`,
		`"result":{"content":[{"type":"text","text":"\ud83d \u0067` + apiKey[1:] + `"}]}`,
		`"error":{"code":1,"message":"no","data":"` + apiKey + `"}`,
	} {
		w.up(toolCall(id, "get_book", fmt.Sprintf(`{"id":%d}`, id)))
		w.server.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, id, answer))
		w.client.expectNoKey(`"isError":true`, "pending", "it has run")
	}
	w.up(request(1, "resources/read", `{"uri":"note://1"}`))
	w.server.send(result(1, `{"contents":[{"uri":"note://1","text":"`+apiKey+`"}]}`))
	w.client.expectNoKey(`"id":1,"error"`, "pending")
	w.keepsNone(apiKey, "two words")
}

func TestRepeatCollectsAReleasedResult(t *testing.T) {
	for name, answer := range map[string]string{
		"result": `{"jsonrpc":"2.0","id":%d,"result":` + withKey + `}`,
		"error":  `{"jsonrpc":"2.0","id":%d,"error":{"code":1,"message":"` + apiKey + `"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			first, second := u.wire("--name", "books", "--hold", "0").ready(`{}`), u.wire("--name", "books").ready(`{}`)
			first.up(toolCall(1, "get_book", bookFour))
			first.server.send(fmt.Sprintf(answer, 1))
			first.client.expectNoKey("pending")
			u.approve(u.pending())
			second.client.send(toolCall(2, "get_book", bookFour))
			second.client.expectLine(fmt.Sprintf(answer, 2))
			second.quiet()
			u.keepsNone(apiKey)
		})
	}
}

func TestOtherMessagesFlowWhileAResultIsHeld(t *testing.T) {
	w := newUser(t).wire().ready(`{"roots":{}}`)
	w.up(toolCall(1, "get_book", bookFour, `"_meta":{"progressToken":7}`))
	w.down(notification("progress", `{"progressToken":7,"progress":40.5}`))
	w.server.send(result(1, withKey))
	w.client.expect(`"progress":41`, "Waiting")
	w.server.send(result(1, withKey))
	w.roundTrip(toolCall(2, "get_book", `{}`), result(2, done))
	w.down(request(1, "roots/list", `{}`))
	w.up(result(1, fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, w.home)))
	w.approve(w.pending())
	line := w.client.expect()
	for strings.Contains(line, "Waiting") {
		line = w.client.expect()
	}
	contains(t, line, result(1, withKey))
	w.quiet()
	w.logged("ok", "ok")
}

func TestResultAfterACancelIsWithheld(t *testing.T) {
	w := newUser(t).wire().ready(forms)
	w.up(toolCall(1, "get_book", bookFour))
	w.up(cancellation(1))
	w.server.send(result(1, withKey))
	w.down(notification("marker", `{}`))
	w.quiet()
	w.keepsNone(apiKey)
}

func TestDisconnectLeavesAResultWaiting(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", bookFour))
	w.server.send(result(1, withKey))
	id := w.pending()
	w.client.w.Close()
	w.client.expectNoKey("has run", id)
}

func TestHeldResultCountsAgainstTheBudget(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	w.up(toolCall(1, "get_book", bookFour))
	w.server.send(result(1, `{"content":[{"type":"text","text":"`+apiKey+strings.Repeat(" ", 5<<20)+`"}]}`))
	w.pending()
	big := `{"text":"` + strings.Repeat("x", 31<<20) + `"}`
	for id := range 4 {
		w.client.send(request(10+id, "completion/complete", big))
	}
	w.client.expect(`"id":13,"error"`, "128 MiB")
}

func TestReleaseThroughTheClientsDialog(t *testing.T) {
	inEachEra(t, func(u *user, connect func(*mcp.ClientOptions) agent) {
		actions, prompts := make(chan string, 2), make(chan string, 2)
		a := connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			prompts <- req.Params.Message
			return &mcp.ElicitResult{Action: <-actions}, nil
		}})
		report := func(name, action string) <-chan string {
			u.write(name, apiKey+name)
			actions <- "accept"
			actions <- action
			answer := a.call("create_report", fileArgs{Path: name})
			receive(u.T, prompts)
			contains(u.T, receive(u.T, prompts), "GitHub token", "has already run")
			return answer
		}
		contains(u.T, receive(u.T, report("accepted", "accept")), "error=false "+apiKey)
		contains(u.T, receive(u.T, report("declined", "decline")), "error=true", "denied", "withheld")
		answer := report("dismissed", "cancel")
		u.approve(u.pending())
		contains(u.T, receive(u.T, answer), "error=false "+apiKey)
		u.wantFile("reports.log", "accepted;declined;dismissed;")
		u.keepsNone(apiKey)
	})
}

func TestLegacyTaskResultIsWithheld(t *testing.T) {
	w := newUser(t).wire("--hold", "0").ready(`{}`)
	const state = `{"taskId":"a","status":"completed","statusMessage":"got ` + apiKey + `"}`
	w.roundTrip(toolCall(1, "get_book", `{}`, `"task":{}`), result(1, `{"task":{"taskId":"a","status":"working"}}`))
	w.server.send(notification("tasks/status", state))
	w.client.expectNoKey("got [secret]")
	for _, c := range [][4]string{
		{"tasks/result", `{"taskId":"a"}`, withKey, "pending"},
		{"tasks/result", `{"taskId":"a"}`, withKey, "pending"},
		{"tasks/get", `{"taskId":"a"}`, state, "got [secret]"},
		{"tasks/list", `{}`, `{"tasks":[` + state + `]}`, "got [secret]"},
		{"tasks/result", `{"taskId":"of another session"}`, withKey, "key [secret]"},
	} {
		w.up(request(2, c[0], c[1]))
		w.server.send(result(2, c[2]))
		w.client.expectNoKey(c[3])
	}

	w.approve(w.pending())
	w.client.send(toolCall(3, "get_book", `{}`, `"task":{}`))
	own := `{"taskId":` + field(w.client.expectNoKey("completed"), "result", "task", "taskId") + `}`
	w.client.send(request(4, "tasks/get", own))
	w.client.expect(`"id":4,`, "completed")
	w.client.send(request(5, "tasks/result", own))
	w.client.expect(`"id":5`, apiKey, `related-task":`+own)
	w.roundTrip(request(6, "tasks/result", `{"taskId":"a"}`), result(6, withKey))
	w.keepsNone(apiKey)
	w.run("log", "verify")
}

func TestModernTaskResultIsWithheld(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	const (
		get   = `{"taskId":"b",` + modernMeta + `}`
		state = `{"taskId":"b","status":"completed","result":` + withKey + `}`
	)
	w.roundTrip(toolCall(1, "get_book", `{}`, modernMeta), result(1, `{"resultType":"task","taskId":"b","status":"working"}`))
	w.server.send(notification("tasks", state))
	w.client.expectNoKey(`"taskId":"b"`, "pending")
	w.up(request(2, "tasks/get", get))
	w.server.send(result(2, state))
	w.approve(w.pending())
	w.client.expect(`"id":2`, state)

	other := strings.ReplaceAll(state, apiKey, apiKey+"2")
	w.up(request(3, "tasks/get", get))
	w.server.send(result(3, other))
	w.run("deny", w.pending())
	w.client.expectNoKey(`"taskId":"b"`, `"isError":true`, "denied")
	w.up(request(4, "tasks/get", get))
	w.server.send(result(4, other))
	w.client.expectNoKey("denied")
	w.keepsNone(apiKey)
}

func TestWhatNobodyCanReleaseIsMasked(t *testing.T) {
	w := newUser(t).wire().ready(`{}`)
	const (
		words  = `"using ` + apiKey + `"`
		schema = `{"type":"object","properties":{"password":{"type":"string","default":` + handle + `}}}`
		form   = `{"message":` + words + `,"requestedSchema":` + schema + `}`
	)
	for line, kept := range map[string]string{
		notification("progress", `{"progressToken":`+handle+`,"progress":1.50,"message":`+words+`}`): handle,
		notification("message", `{"level":"info","data":{"id":`+words+`,"cut":"\ud83d"}}`):           `"level":"info"`,
		request(handle, "elicitation/create", form):                                                  schema,
		request(2, "sampling/createMessage", `{"systemPrompt":`+words+`,"tools":[`+getBook+`]}`):     getBook,
	} {
		w.server.send(line)
		w.client.expectNoKey("using [secret]", kept)
	}
	for _, c := range [][3]string{
		{"prompts/get", `{"messages":[{"content":{"resource":{"blob":"` + inBase64(apiKey) + `"}}}]}`, inBase64("[secret]")},
		{"resources/list", `{"resources":[{"description":` + words + `}],"nextCursor":` + handle + `}`, handle},
		{"completion/complete", `{"completion":{"values":[` + words + `]}}`, "using [secret]"},
	} {
		w.up(request(1, c[0], `{}`))
		w.server.send(result(1, c[1]))
		w.client.expectNoKey(c[2])
	}
	w.up(toolCall(1, "get_book", `{}`, modernMeta))
	w.server.send(result(1, `{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":`+form+`}}}`))
	w.client.expectNoKey("using [secret]", schema)

	tool := `{"name":"log_in","inputSchema":` + schema + `}`
	w.up(request(1, "tools/list", `{}`))
	w.server.send(result(1, `{"tools":[`+tool+`]}`))
	w.client.expect(tool)
}

//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestServedReadPassesAndWriteWaits(t *testing.T) {
	throughEachGateway(t, func(g *mcpGateway, version string) {
		g.write("notes.txt", "first")
		a := g.connect(version, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			g.Error("the agent's own client was asked to approve")
			return &mcp.ElicitResult{Action: "accept"}, nil
		}})
		contains(g.T, receive(g.T, a.call("read_file", fileArgs{Path: "notes.txt"})), "error=false first")

		answer := a.call("write_file", fileArgs{"notes.txt", "second"})
		id := g.pending()
		g.wantFile("notes.txt", "first")
		g.approve(id)
		contains(g.T, receive(g.T, answer), "error=false written")

		answer = a.call("write_file", fileArgs{"notes.txt", "third"})
		g.pending()
		g.stop()
		contains(g.T, receive(g.T, answer), "error=true", "pending")
		g.wantFile("writes.log", "second;")
		g.logged("ok", "ok", "pending")
	})
}

func TestServedCallThatIsCancelledNeverRuns(t *testing.T) {
	throughEachGateway(t, func(g *mcpGateway, version string) {
		g.write("notes.txt", "first")
		a, write := g.connect(version, nil), fileArgs{"notes.txt", "second"}
		ctx, cancel := context.WithCancel(g.Context())
		go func() { _, _ = a.CallTool(ctx, &mcp.CallToolParams{Name: "write_file", Arguments: write}) }()
		id := g.pending()
		cancel()
		g.logged("cancelled")
		g.approve(id)
		contains(g.T, receive(g.T, a.call("read_file", fileArgs{Path: "notes.txt"})), "error=false first")
		contains(g.T, receive(g.T, a.call("write_file", write)), "error=false written")
		g.wantFile("writes.log", "second;")
	})
}

//nolint:staticcheck // sampling is deprecated, and servers still use it
func TestServedServerElicitsThenSamples(t *testing.T) {
	throughEachGateway(t, func(g *mcpGateway, version string) {
		var dialogs atomic.Int32
		a := g.connect(version, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				dialogs.Add(1)
				return &mcp.ElicitResult{Action: "accept"}, nil
			},
			CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
				return &mcp.CreateMessageResult{Model: "oracle", Role: "assistant", Content: &mcp.TextContent{Text: "!"}}, nil
			},
		})
		answer := a.call("send_advice", struct{}{})
		g.approve(g.pending())
		contains(g.T, receive(g.T, answer), "error=false accept oracle")
		if n := dialogs.Load(); n != 1 {
			g.Errorf("%d dialogs, want only the server's", n)
		}
	})
}

func TestServedResultWaitsForRelease(t *testing.T) {
	throughEachGateway(t, func(g *mcpGateway, version string) {
		g.write("notes.txt", "key "+servedSecret)
		answer := g.connect(version, nil).call("read_file", fileArgs{Path: "notes.txt"})
		g.approve(g.pending())
		contains(g.T, receive(g.T, answer), "error=false", servedSecret)
	})
}

func TestServedClientsOfOneCommandMayShareIDs(t *testing.T) {
	u := newUser(t)
	g := u.serveMCP(fmt.Sprintf("auth: none\nupstreams: {main: {command: [%q, sdk-server, %q]}}", testBinary, u.work))
	var agents []agent
	for i := range 8 {
		u.write(fmt.Sprint(i, ".txt"), fmt.Sprint("text ", i))
		agents = append(agents, g.connect(modern, nil))
	}
	var answers []<-chan string
	for i, a := range agents {
		answers = append(answers, a.call("read_file", fileArgs{Path: fmt.Sprint(i, ".txt")}))
	}
	for i, answer := range answers {
		contains(t, receive(t, answer), fmt.Sprint("error=false text ", i))
	}
}

// echoServer is a command that answers any request with its process id, its environment and the line that it read,
// and exits when it is pinged.
const echoServer = `while read -r line; do
  case $line in *'"ping"'*) exit 3;; esac
  id=$(printf %s "$line" | sed -n 's/.*"id":\("[^"]*"\).*/\1/p')
  [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{\"pid\":$$,\"given\":\"$API_KEY\",\"other\":\"$OTHER\",\"read\":$line}}"
done`

func TestServedCommandsAreKeptApart(t *testing.T) {
	u := newUser(t)
	g := u.serveMCP(fmt.Sprintf("upstreams: {main: {command: [sh, %q], env: {API_KEY: '${KEY}'}}}", u.write("echo.sh", echoServer)),
		"KEY=open-sesame", "OTHER=inherited")
	owner, stranger := g.clientOf("owner"), g.clientOf("stranger")
	pidOf := func(a *bareAnswer) int {
		body := a.want(http.StatusOK, `"given":"***********","other":""`)
		pid, err := strconv.Atoi(regexp.MustCompile(`"pid":(\d+)`).FindStringSubmatch(body)[1])
		must(t, err)
		return pid
	}
	prompt := func(c bareClient) *bareAnswer {
		return c.send(request(1, "prompts/get", "{\n"+modernMeta+`,"name":"p","inputResponses":{"q":{"roots":[{"uri":"file:///"}]}}}`),
			"Mcp-Protocol-Version", modern, "Mcp-Method", "prompts/get", "Mcp-Name", "p")
	}
	prompt(owner).want(http.StatusOK, `{"q":{"roots":[]}}`)
	first, second := owner.initialized(), owner.initialized()
	list := request(1, "prompts/list", `{}`)
	ofFirst, ofOwner := pidOf(first.send(list)), pidOf(prompt(owner))
	if pids := map[int]bool{ofFirst: true, ofOwner: true, pidOf(second.send(list)): true, pidOf(prompt(stranger)): true}; len(pids) != 4 {
		t.Fatalf("two sessions and two credentials got the processes %v", pids)
	}

	first.do(http.MethodDelete, "").want(http.StatusNoContent)
	first.send(list).want(http.StatusNotFound)
	u.eventually("the end of the session's process", func() bool { return syscall.Kill(ofFirst, 0) != nil })
	second.send(request(2, "ping", `{}`)).want(http.StatusOK, "exit status 3", "outcome is unknown")
	second.send(list).want(http.StatusNotFound)
	owner.send(list).want(http.StatusBadRequest, "initialize")
	if g.stop(); syscall.Kill(ofOwner, 0) == nil {
		t.Fatal("a server outlived the gateway")
	}
}

func TestServedCommandsAreLimitedInNumber(t *testing.T) {
	u := newUser(t)
	g := u.serveMCP(fmt.Sprintf("upstreams: {main: {command: [sh, %q]}}", u.write("echo.sh", echoServer)))
	owner, last := g.clientOf("owner"), bareClient{}
	for range 64 {
		last = owner.initialized()
	}
	refused := owner.send(request(0, "initialize", `{}`))
	if refused.want(http.StatusServiceUnavailable, "did not run"); refused.header.Get("Retry-After") == "" {
		t.Fatal("the refusal does not say when to try again")
	}
	g.clientOf("stranger").initialized()
	last.do(http.MethodDelete, "").want(http.StatusNoContent)
	owner.initialized()
}

//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A library is the SDK's server over HTTP.
type library struct {
	*mcp.Server
	url                string
	deleted            atomic.Int32
	started, cancelled chan bool
}

func newLibrary(t *testing.T, options mcp.StreamableHTTPOptions) *library {
	l := &library{Server: mcp.NewServer(&mcp.Implementation{Name: "library", Version: "1"}, nil), started: make(chan bool, 1), cancelled: make(chan bool, 1)}
	schema := json.RawMessage(`{"type":"object","properties":{"title":{"type":"string","x-mcp-header":"Title"}}}`)
	l.AddTool(&mcp.Tool{Name: "get_book", InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textOf(string(req.Params.Arguments)), nil
	})
	l.AddTool(&mcp.Tool{Name: "delete_book", InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textOf(fmt.Sprint("deleted ", l.deleted.Add(1))), nil
	})
	l.AddTool(&mcp.Tool{Name: "get_slowly", InputSchema: schema}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		l.started <- true
		select {
		case <-ctx.Done():
			l.cancelled <- true
		case <-t.Context().Done():
		}
		return textOf("stopped"), nil
	})
	mcp.AddTool(l.Server, &mcp.Tool{Name: "get_advice"}, elicitThenSample)
	options.PropagateRequestCancellation = true
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return l.Server }, &options))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (u *user) connectRemote(version string, options *mcp.ClientOptions, flags ...string) agent {
	u.Helper()
	transport := &mcp.CommandTransport{Command: u.command(append([]string{"wrap"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(u.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(u.T, err)
	u.Cleanup(func() { session.Close() })
	return agent{session}
}

//nolint:staticcheck // sampling is deprecated, and servers still use it
func TestRemoteSDKServer(t *testing.T) {
	for name, c := range map[string]struct {
		asks, speaks string
		options      mcp.StreamableHTTPOptions
	}{
		"legacy streams": {"2025-11-25", "2025-11-25", mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}},
		"legacy JSON":    {"2025-06-18", "2025-06-18", mcp.StreamableHTTPOptions{JSONResponse: true}},
		"falling back":   {modern, "2025-11-25", mcp.StreamableHTTPOptions{}},
		"modern streams": {modern, modern, mcp.StreamableHTTPOptions{Stateless: true}},
		"modern JSON":    {modern, modern, mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			l, changed := newLibrary(t, c.options), make(chan bool, 9)
			a := u.connectRemote(c.asks, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "cancel"}, nil
				},
				CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
					return &mcp.CreateMessageResult{Model: "oracle", Role: "assistant", Content: &mcp.TextContent{Text: "!"}}, nil
				},
			}, "--url", l.url)
			if got := a.InitializeResult().ProtocolVersion; got != c.speaks {
				t.Fatalf("the session speaks %s", got)
			}

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { _, _ = a.CallTool(ctx, &mcp.CallToolParams{Name: "get_slowly"}) }()
			receive(t, l.started)
			for _, title := range []string{"Emma", " Köln ", ""} {
				contains(t, receive(t, a.call("get_book", map[string]string{"title": title})), `error=false {"title":"`+title+`"}`)
			}
			cancel()
			receive(t, l.cancelled)
			contains(t, receive(t, a.call("get_advice", struct{}{})), "error=false cancel oracle")

			answer := a.call("delete_book", map[string]string{"title": "Emma"})
			id := u.pending()
			if l.deleted.Load() != 0 {
				t.Fatal("the call ran before it was approved")
			}
			u.approve(id)
			contains(t, receive(t, answer), "error=false deleted 1")

			l.RemoveTools("get_book")
			receive(t, changed)
			contains(t, receive(t, a.call("get_book", struct{}{})), "no tool named")
			must(t, a.Close())
			u.eventually("the end of the server's session", func() bool { return len(slices.Collect(l.Sessions())) == 0 })
			contains(t, u.run("matrix", "--url", l.url), "delete_book", "3 tools")
		})
	}
}

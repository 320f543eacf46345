//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A bearerTransport sends its token with every request.
type bearerTransport string

func (token bearerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestServeHidesToolsThatATokenCannotUse(t *testing.T) {
	u := newUser(t)
	s := newGuardedShop(u, "", fmt.Sprintf("  files: {command: [%q, sdk-server, %q]}", testBinary, u.work))
	s.expect(401, "", "POST /mcp/files", "/.well-known/oauth-protected-resource/mcp/files")
	s.expect(200, "", "GET /mcp/files/.well-known/agiright-agent-actions.json", `"aars_version"`)
	connect := func(token string) (session *mcp.ClientSession, tools []string) {
		transport := &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp/files", HTTPClient: &http.Client{Transport: bearerTransport(token)}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		t.Cleanup(func() { session.Close() })
		for tool, err := range session.Tools(t.Context(), nil) {
			must(t, err)
			tools = append(tools, tool.Name)
		}
		return session, tools
	}

	_, all := connect(s.issue("ci"))
	reader, some := connect(s.issue("reader", "--details", s.write("details.json", `[{"type": "agiright_agent_action", "actions": ["read"]}]`)))
	if !slices.Contains(all, "write_file") || slices.Contains(some, "write_file") || !slices.Contains(some, "read_file") {
		t.Errorf("a full token sees %q, and a narrow one %q", all, some)
	}
	result, err := reader.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: fileArgs{Path: "a.txt", Content: "a"}})
	must(t, err)
	contains(t, result.Content[0].(*mcp.TextContent).Text, "token/authorization_details")
	if _, err := os.Stat(filepath.Join(u.work, "writes.log")); err == nil {
		t.Error("the hidden tool ran")
	}
}

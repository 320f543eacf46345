//go:build unix

package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/remit/remit/aars"
)

const (
	ordersAPI = `{"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": {"/orders": {
		"get": {"operationId": "listOrders", "responses": {"200": {"description": "The orders"}}},
		"post": {"operationId": "createOrder", "responses": {"200": {"description": "The order"}}},
		"delete": {"operationId": "deleteOrders", "responses": {"200": {"description": "Done"}}}}}}`
	opsMayDelete = "rules: [{groups: ops, action: delete, decision: allow}]"
)

// A guardedShop is a gateway that wants tokens, in front of one API under the names shop and stock.
type guardedShop struct {
	*user
	url     string
	changes atomic.Int32 // that reached the API
}

func newGuardedShop(u *user, config, moreUpstreams string) *guardedShop {
	s := &guardedShop{user: u}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			u.Error("the caller's token went upstream")
		}
		if r.Method != http.MethodGet {
			s.changes.Add(1)
		}
		fmt.Fprint(w, "[]")
	}))
	u.Cleanup(api.Close)
	u.write("orders.json", ordersAPI)
	u.write("policy.yaml", opsMayDelete)
	u.write("remit.yaml", fmt.Sprintf("listen: 127.0.0.1:0\npolicy: policy.yaml\nhold: 0s\n%s\nupstreams:\n"+
		"  shop: {openapi: orders.json, url: %[2]q}\n  stock: {openapi: orders.json, url: %[2]q}\n%s", config, api.URL, moreUpstreams))
	s.url = "http://" + announced(u, u.command("serve", "--config", "remit.yaml"), `"address":"([^"]+)"`)
	return s
}

// announced starts a server, and returns the address in the first line of its output that has one.
func announced(u *user, cmd *exec.Cmd, pattern string) string {
	output, err := cmd.StdoutPipe()
	must(u.T, err)
	cmd.Stderr = cmd.Stdout
	must(u.T, cmd.Start())
	u.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	var seen strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); seen.WriteString(lines.Text()) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return match[1]
		}
	}
	u.Fatalf("%s did not start: %s", cmd.Path, &seen)
	return ""
}

func (s *guardedShop) issue(args ...string) string {
	s.Helper()
	return strings.TrimSuffix(s.run(append([]string{"token", "create"}, args...)...), "\n")
}

// expect makes a request such as "GET /api/shop/orders", and returns its challenge, if any, and its body.
func (s *guardedShop) expect(status int, token, line string, parts ...string) string {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, nil)
	must(s.T, err)
	request.Host = "localhost:1" // no document or audience may follow it
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(s.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.T, err)
	answer := response.Header.Get("WWW-Authenticate") + string(body)
	if response.StatusCode != status {
		s.Fatalf("%s: got %d, want %d: %s", line, response.StatusCode, status, answer)
	}
	contains(s.T, answer, parts...)
	return answer
}

func (s *guardedShop) onlyReadsShop() string {
	return fmt.Sprintf(`[{"type": "agiright_agent_action", "locations": ["%s/api/shop"], "actions": ["discover", "read"]}]`, s.url)
}

func TestServeWantsTokens(t *testing.T) {
	s := newGuardedShop(newUser(t), "", "")
	s.expect(401, "", "GET /api/shop/orders", `Bearer resource_metadata="`+s.url+`/.well-known/oauth-protected-resource/api/shop"`)
	s.expect(200, "", "GET /.well-known/oauth-protected-resource/api/shop", `"resource":"`+s.url+`/api/shop"`)
	s.expect(401, "", "GET /metrics")

	plain, ops := s.issue("ci"), s.issue("admin", "--group", "ops", "--expires", "never")
	s.expect(401, plain+"A", "GET /api/shop/orders", `error="invalid_token"`)
	s.expect(200, plain, "GET /api/shop/orders")
	s.expect(403, plain, "DELETE /api/shop/orders", "approval_pending")
	s.expect(200, ops, "DELETE /api/shop/orders")
	contains(t, s.run("token", "list"), "ci", "admin", "ops", "never")

	contains(t, s.run("trail", "--caller", "admin"), "shop/deleteOrders")
	s.confirm("Clear the trail?", "trail", "clear", "--caller", "token:admin")
	contains(t, s.run("trail", "--caller", "admin"), "is empty")
	s.confirm("by token:ci", "grant", "--caller", "ci", "--host", "docs.example.com")
	contains(t, s.run("grant", "list"), "by token:ci")

	s.run("token", "revoke", "ci")
	s.expect(401, plain, "GET /api/shop/orders", "revoked")
	s.expect(200, ops, "GET /api/shop/orders")
	if waiting := s.rows("approvals"); len(waiting) > 0 || s.changes.Load() != 1 {
		t.Errorf("%d requests wait, and %d changes ran", len(waiting), s.changes.Load())
	}
	s.run("log", "verify")
}

func TestServeNarrowsATokenAndReplaysAlike(t *testing.T) {
	s := newGuardedShop(newUser(t), "", "")
	narrow := s.issue("reader", "--group", "ops", "--details", s.write("details.json", "\ufeff"+s.onlyReadsShop()+"\r\n"))
	s.expect(200, narrow, "GET /api/shop/orders")
	s.expect(403, narrow, "DELETE /api/shop/orders", "token/authorization_details")
	s.expect(403, narrow, "GET /api/stock/orders", "token/authorization_details")

	needed := s.write("needed.json", s.run("policy", "details", "policy.yaml", "--location", s.url))
	full := s.issue("admin", "--group", "ops", "--details", needed)
	s.expect(200, full, "DELETE /api/stock/orders")
	s.expect(403, full, "POST /api/stock/orders", "approval_pending")

	var tiers []string
	for line := range strings.Lines(s.run("replay", "--json", "--policy", s.write("same.yaml", opsMayDelete+" # again"))) {
		var replayed struct{ Tier string }
		must(t, json.Unmarshal([]byte(line), &replayed))
		tiers = append(tiers, replayed.Tier)
	}
	if got := strings.Join(tiers, " "); got != "allowed blocked blocked allowed approval_required" {
		t.Errorf("replayed as %s", got)
	}
}

func TestServePublishesThePolicyInForce(t *testing.T) {
	s := newGuardedShop(newUser(t), "", "")
	decisionOnDelete := func(path string) aars.Decision {
		m, err := aars.ParseManifest([]byte(s.expect(200, "", "GET "+path, `"resource":"`+s.url+`/api/`)))
		must(t, err)
		return m.Actions[aars.Delete].Decision
	}
	if got := decisionOnDelete("/api/shop/ai/agent-actions.json"); got != aars.ApprovalRequired {
		t.Errorf("delete is %v", got)
	}
	s.write("policy.yaml", "rules: [{upstream: shop, action: delete, decision: deny}]")
	s.eventually("the new manifest", func() bool { return decisionOnDelete("/api/shop/.well-known/agiright-agent-actions.json") == aars.Deny })
	if got := decisionOnDelete("/api/stock/ai/agent-actions.json"); got != aars.ApprovalRequired {
		t.Errorf("elsewhere, delete is %v", got)
	}
}

func TestServeTakesTokensFromOIDCProvider(t *testing.T) {
	if _, err := os.Stat("oauth/node_modules"); err != nil {
		t.Skip("run `npm ci` in e2e/oauth first")
	}
	u := newUser(t)
	node := cmp.Or(os.Getenv("REMIT_TEST_NODE22"), "node")
	issuer := announced(u, exec.Command(node, "oauth/provider.js"), `^issuer (.+)`)
	s := newGuardedShop(u, fmt.Sprintf("auth: {issuer: %q, groups_claim: teams}", issuer), "")
	grant := func(client, resource, details string) string {
		response, err := http.PostForm(strings.Replace(issuer, "//", "//"+client+":test@", 1)+"/token", url.Values{
			"grant_type": {"client_credentials"}, "resource": {resource}, "authorization_details": {details},
		})
		must(t, err)
		defer response.Body.Close()
		var answer map[string]any
		must(t, json.NewDecoder(response.Body).Decode(&answer))
		token, ok := answer["access_token"].(string)
		if !ok {
			t.Fatal(answer)
		}
		return token
	}
	shop := s.url + "/api/shop"
	brief, expiry := grant("brief", shop, ""), time.After(time.Second)
	s.expect(200, "", "GET /.well-known/oauth-protected-resource/api/shop", `"authorization_servers":["`+issuer+`"]`)

	s.expect(200, grant("agent", shop, ""), "GET /api/shop/orders")
	s.expect(200, grant("agent", s.url, ""), "GET /api/stock/orders")
	contains(t, s.run("trail", "--caller", "oauth:agent"), "The trail of oauth:agent?client=agent")
	s.expect(200, s.issue("ci"), "GET /api/shop/orders")
	s.expect(401, grant("agent", shop, ""), "GET /api/stock/orders", "audience")
	s.expect(401, grant("agent", "http://localhost:1/api/shop", ""), "GET /api/shop/orders", "audience")

	narrow := grant("admin", shop, s.onlyReadsShop())
	s.expect(200, narrow, "GET /api/shop/orders")
	s.expect(403, narrow, "DELETE /api/shop/orders", "token/authorization_details")
	s.expect(403, grant("agent", shop, ""), "DELETE /api/shop/orders", "approval_pending")
	s.expect(200, grant("admin", shop, ""), "DELETE /api/shop/orders")

	<-expiry
	s.expect(401, brief, "GET /api/shop/orders", "expired")
	if s.changes.Load() != 1 {
		t.Errorf("%d changes ran", s.changes.Load())
	}
}

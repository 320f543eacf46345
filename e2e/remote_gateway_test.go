//go:build unix

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// startGateway runs remit serve in a home of its own, and returns the URL of its upstream and a token for it.
func startGateway(t *testing.T, upstream string) (team *user, url, token string) {
	team = &user{T: t, home: t.TempDir(), work: t.TempDir()}
	out, err := team.command("token", "create", "laptop").Output()
	must(t, err)
	team.write("policy.yaml", "actions:\n  delete: {decision: deny}\n")
	config := fmt.Sprintf("listen: 127.0.0.1:0\npolicy: policy.yaml\nupstreams: {library: {url: %q}}\n", upstream)
	cmd, log := team.command("serve", "--config", team.write("remit.yaml", config)), new(transcript)
	cmd.Stderr = log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("remit serve said: %.2000s", log.String())
		}
	})
	var address []string
	team.eventually("the gateway", func() bool {
		address = regexp.MustCompile(`"address":"([^"]+)"`).FindStringSubmatch(log.String())
		return address != nil
	})
	return team, "http://" + address[1] + "/mcp/library", strings.TrimSpace(string(out))
}

func TestRemoteGateway(t *testing.T) {
	for _, version := range []string{"2025-11-25", modern} {
		t.Run(version, func(t *testing.T) {
			u := newUser(t)
			l := newLibrary(t, mcp.StreamableHTTPOptions{Stateless: version == modern})
			team, url, token := startGateway(t, l.url)
			refusal, _ := u.command("matrix", "--url", url).CombinedOutput()
			contains(t, string(refusal), "401", "--header")

			a := u.connectRemote(version, nil, "--url", url, "--header", "Authorization: Bearer "+token)
			if got := a.InitializeResult().ProtocolVersion; got != version {
				t.Fatalf("the session speaks %s", got)
			}
			contains(t, receive(t, a.call("get_book", map[string]string{"title": "Köln"})), `error=false {"title":"Köln"}`)
			contains(t, receive(t, a.call("delete_book", struct{}{})), "error=true", "no tool named")
			team.logged("ok")

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { _, _ = a.CallTool(ctx, &mcp.CallToolParams{Name: "get_slowly"}) }()
			receive(t, l.started)
			cancel()
			receive(t, l.cancelled)
			must(t, a.Close())
		})
	}
}

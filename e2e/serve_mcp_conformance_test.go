//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const allowFixtures = `
default_decision: allow
rules:
  - {name: fixtures, upstream: [legacy, modern, command], allow_unknown: true, decision: allow}
`

// TestConformance runs the protocol's own suite through the gateway, against the Go SDK's fixture server.
func TestConformance(t *testing.T) {
	node := os.Getenv("REMIT_TEST_NODE22")
	modules, err := filepath.Abs("conformance/node_modules")
	must(t, err)
	if _, err := os.Stat(modules); err != nil || node == "" {
		t.Skip("run `npm ci` in e2e/conformance, and set REMIT_TEST_NODE22 to a Node.js 22 binary")
	}
	u := newUser(t)
	fixture := filepath.Join(u.home, "fixture")
	if out, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	g := u.serveMCP(fmt.Sprintf("auth: none\nhold: 0s\npolicy: %q\nupstreams:\n  legacy: {url: %q}\n  modern: {url: %q}\n  command: {command: [%q]}\n",
		u.write("policy.yaml", allowFixtures), u.startFixture(fixture, false), u.startFixture(fixture, true), fixture))

	for _, run := range []struct {
		suite, upstream, revision string
		scenarios                 int    // that count towards conformance
		total                     string // of checks, where the fixture passes them all
	}{
		{"0.1", "legacy", "", 30, "40 passed, 0 failed"},
		{"0.2", "legacy", "2025-11-25", 30, "82 passed, 0 failed"},
		{"0.2", "modern", modern, 37, ""},
		{"0.1", "command", "", 30, "40 passed, 0 failed"},
		{"0.2", "command", modern, 37, ""},
	} {
		t.Run(run.suite+" "+run.upstream, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, node, filepath.Join(modules, "conformance-"+run.suite, "dist", "index.js"),
				"server", "--url", g.url+"/mcp/"+run.upstream)
			if run.revision != "" {
				cmd.Args = append(cmd.Args, "--requirements", run.revision)
			}
			cmd.Dir, cmd.Env = u.work, u.environment()
			out, err := cmd.CombinedOutput()
			_, summary, _ := strings.Cut(string(out), "=== SUMMARY ===")
			if passed := scoredPasses(summary); err != nil || passed != run.scenarios || !strings.Contains(summary, run.total) {
				t.Fatalf("%d of %d scenarios passed (%v):\n%s", passed, run.scenarios, err, out[max(0, len(out)-8000):])
			}
		})
	}
}

// scoredPasses counts the scenarios that passed, other than those that the summary goes on to call unscored.
func scoredPasses(summary string) (passed int) {
	all, unscored, _ := strings.Cut(summary, "Not scored")
	for _, match := range regexp.MustCompile(`(?m)^✓ ([\w-]+):`).FindAllStringSubmatch(all, -1) {
		if !strings.Contains(unscored, " "+match[1]+" ") {
			passed++
		}
	}
	return passed
}

// startFixture returns the URL of a fixture server, which cannot be asked to choose its own port.
func (u *user) startFixture(binary string, stateless bool) string {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	must(u.T, err)
	address := probe.Addr().String()
	must(u.T, probe.Close())
	cmd := exec.Command(binary, "-http="+address, fmt.Sprint("-stateless=", stateless))
	must(u.T, cmd.Start())
	u.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	u.eventually("the fixture", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp"
}

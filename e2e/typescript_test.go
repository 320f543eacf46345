//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"testing"
)

// TestTypeScript drives npm's reference servers with the official TypeScript client.
func TestTypeScript(t *testing.T) {
	if _, err := os.Stat("typescript/node_modules"); err != nil {
		t.Skip("run `npm ci` in e2e/typescript first")
	}
	u := newUser(t)
	cmd := exec.Command("node", "--test", "wrap.test.js")
	cmd.Dir, cmd.Env = "typescript", append(u.environment(), "REMIT="+remit)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

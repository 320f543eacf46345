//go:build unix

package e2e

import "testing"

func TestMatrixOfALiveServer(t *testing.T) {
	u := newUser(t)
	contains(t, u.run("matrix", "--markdown", "--", testBinary, "sdk-server", u.work),
		"| allowed | read_file |", "| approval_required | write_file |", "5 tools: 2 allowed")
}

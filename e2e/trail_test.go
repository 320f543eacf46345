//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	password      = "plum-walrus-7731"
	editsAndPosts = "actions: {create: allow, update: allow, communicate: allow, publish: allow}\n"
)

// afterReadingEnv has one wrap read a .env with a person's approval, and returns another, under a lenient policy.
func afterReadingEnv(t *testing.T) *wire {
	u := newUser(t)
	env := "PORT=3000\nDB_PASS=" + password + "\n"
	u.write(".env", env)
	files := u.wire("--name", "files").ready(`{}`)
	read := toolCall(1, "read_file", `{"path":".env"}`)
	files.client.send(read)
	u.approve(u.pending())
	files.server.expectLine(read)
	files.down(result(1, fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, env)))
	return u.wire("--name", "office", "--hold", "0", "--policy", u.write("rules.yaml", editsAndPosts)).ready(`{}`)
}

func (u *user) clearTrail() { u.Helper(); u.confirm("Clear the trail?", "trail", "clear") }

func mail(to, body string) string {
	return toolCall(1, "send_mail", fmt.Sprintf(`{"to":%q,"body":%q}`, to, body))
}

func TestSecretReadThroughOneServerCannotLeaveThroughAnother(t *testing.T) {
	w := afterReadingEnv(t)
	for _, body := range []string{"It is " + password, inBase64(password)} {
		w.client.send(mail("sales@example.org", body))
		w.client.expect(`"isError":true`, "refused", "read_file", ".env")
	}
	w.quiet()

	w.clearTrail()
	w.roundTrip(toolCall(1, "post_comment", `{"body":"It listens on 3000."}`), result(1, done))
	w.client.send(mail("sales@example.org", password))
	w.client.expect(`"isError":true`, "refused")
	w.keepsNone(password)
}

func TestSecretReadTightensAPostUntilAPersonClearsTheTrail(t *testing.T) {
	w := afterReadingEnv(t)
	post := toolCall(2, "post_comment", `{"body":"Done."}`)
	w.roundTrip(toolCall(1, "write_file", `{"path":"notes.md","content":"Done."}`), result(1, done))
	w.client.send(post)
	w.client.expect("pending")
	contains(t, w.run("approvals", "--json"), ".env")
	contains(t, w.run("trail"), "files/read_file", ".env")

	w.refusedWithoutATerminal("trail", "clear")
	w.client.send(post)
	w.client.expect("pending")
	w.clearTrail()
	contains(t, w.run("trail"), "is empty")
	w.roundTrip(post, result(2, done))
}

func TestPersonTiesASecretToADestination(t *testing.T) {
	w := afterReadingEnv(t)
	w.clearTrail()
	id := strings.Trim(field(w.run("trail", "--json"), "secret", "id"), `"`)
	w.refusedWithoutATerminal("trail", "tie", id, "ops@example.org")
	w.client.send(mail("ops@example.org", password))
	w.client.expect("refused")

	w.confirm("Let it go to ops@example.org?", "trail", "tie", id, "ops@example.org")
	w.roundTrip(mail("ops@example.org", password), result(1, done))
	w.client.send(mail("sales@example.org", password))
	w.client.expect("refused")
	w.keepsNone(password)
}

func (u *user) refusedWithoutATerminal(args ...string) {
	u.Helper()
	cmd := u.command(args...)
	cmd.Stdin = strings.NewReader("y\n")
	out, err := cmd.CombinedOutput()
	if err == nil {
		u.Fatalf("remit %s succeeded: %s", strings.Join(args, " "), out)
	}
	contains(u.T, string(out), "only a person")
}

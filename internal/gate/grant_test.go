package gate_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/gate"
)

func (w *world) grant(scope gate.Scope) *gate.Grant {
	w.t.Helper()
	grant, err := w.Grant(w.t.Context(), "dev", scope, time.Hour, "dev")
	check(w.t, err)
	return grant
}

func newFile(path string) string { return fmt.Sprintf(`{"path":%q,"content":"text"}`, path) }

func TestFolderGrant(t *testing.T) {
	w := newWorld(t, "")
	w.write("notes/old.md", "keep me")
	w.write("private/x", "")
	check(t, os.Symlink("../private", w.workspace+"/notes/out"))
	held := w.holds("write_file", newFile("notes/a.md"))
	grant := w.grant(*held.Approval.Offer)
	as[*gate.Pass](t, held.Wait(t.Context(), forever))
	if len(w.pending()) > 0 {
		t.Error("the covered request still waits")
	}
	w.runs("write_file", newFile("notes/deep/b.md"))

	for _, path := range []string{"notes2/a.md", "notes/../a.md", "notes/out/a.md", "notes/old.md", "notes/AGENTS.md"} {
		w.asks("write_file", newFile(path))
	}
	w.asks("delete_file", `{"path":"notes/old.md"}`)
	stranger := w.call("write_file", newFile("notes/c.md"))
	stranger.Principal = "other"
	as[*gate.Held](t, w.Admit(t.Context(), stranger))

	check(t, w.Revoke(t.Context(), grant.ID, "dev"))
	w.asks("write_file", newFile("notes/c.md"))
	contains(t, w.ledgerText(), "grant/"+grant.ID, `"kind":"grant"`, `"kind":"revoke"`)
}

func TestHostGrantEnds(t *testing.T) {
	w := newWorld(t, "")
	w.grant(*w.asks("fetch_page", `{"url":"https://docs.example.com/a"}`).Offer)
	w.runs("fetch_page", `{"url":"https://DOCS.example.com/b"}`)
	w.asks("fetch_page", `{"url":"https://docs.example.com@example.org/"}`)
	w.advance(61 * time.Minute)
	w.asks("fetch_page", `{"url":"https://docs.example.com/b"}`)
}

func TestGrantNeverOutweighsADeny(t *testing.T) {
	w := newWorld(t, "actions: {create: deny}")
	w.grant(gate.FolderScope(w.workspace))
	w.refuses("write_file", newFile("a.md"), "Remit refused")
}

func TestNoGrantIsOfferedForWhatCannotBeUndone(t *testing.T) {
	w := newWorld(t, "")
	w.write("old.md", "keep me")
	w.write(".env", "A=1")
	for _, c := range [][2]string{
		{"write_file", newFile("old.md")},
		{"delete_file", `{"path":"old.md"}`},
		{"read_file", `{"path":".env"}`},
		{"send_mail", `{"to":["sales@example.com"],"body":"hi"}`},
		{"refund", refund},
	} {
		if offer := w.asks(c[0], c[1]).Offer; offer != nil {
			t.Errorf("%s offers %s", c[0], offer)
		}
	}
}

func TestGrantsThatCannotBeGiven(t *testing.T) {
	for want, err := range map[string]error{
		"whole disk":     gate.CheckGrant(gate.FolderScope("/"), time.Hour),
		"fresh approval": gate.CheckGrant(gate.FolderScope("/notes", aars.Delete), time.Hour),
		"not a host":     gate.CheckGrant(gate.HostScope("https://example.com"), time.Hour),
		"at most 168h":   gate.CheckGrant(gate.HostScope("example.com"), 8*24*time.Hour),
	} {
		contains(t, fmt.Sprint(err), want)
	}
}

func TestCommandGrant(t *testing.T) {
	w := newWorld(t, "")
	w.write("report.sh", "echo one")
	w.write("sub/report.sh", "echo one")
	w.grant(*w.asks("bash", `{"command":"sh report.sh 2026"}`).Offer)
	w.runs("bash", `{"command":"sh report.sh 2026"}`)
	for _, command := range []string{"sh report.sh 2025", "cd sub && sh report.sh 2026", "sh report.sh 2026; rm -r sub"} {
		w.asks("bash", fmt.Sprintf(`{"command":%q}`, command))
	}
	w.write("report.sh", "echo two")
	w.asks("bash", `{"command":"sh report.sh 2026"}`)

	for _, command := range []string{"rm -r sub", "git push", "sudo sh report.sh", "sh report.sh $WHEN", "cat .env"} {
		if offer := w.asks("bash", fmt.Sprintf(`{"command":%q}`, command)).Offer; offer != nil {
			t.Errorf("%s offers %s", command, offer)
		}
	}
}

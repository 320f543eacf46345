package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/remit/remit/aars"
	"github.com/remit/remit/internal/ledger"
	"github.com/remit/remit/internal/store"
)

// logFixture makes a home, and returns a function that appends to its ledger.
func logFixture(t *testing.T) func(...*ledger.Entry) {
	t.Setenv("REMIT_HOME", t.TempDir())
	t.Setenv("REMIT_STORE", "")
	return func(entries ...*ledger.Entry) {
		err := new(app).withStore(t.Context(), func(s *store.Store) error {
			for _, e := range entries {
				s.AppendSoon(e)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func logDecision(id, tool string, d aars.Decision, outcome ledger.Outcome) *ledger.Entry {
	return &ledger.Entry{
		Kind: ledger.KindDecision, Call: id, Principal: "agent", Upstream: "files", Tool: tool, Outcome: outcome,
		Ruling: &ledger.Ruling{Decision: d, Summary: "Does " + tool + "."}, Body: []byte(`{"id":1234567890123456789}`),
	}
}

func logOutput(id string) *ledger.Entry {
	return &ledger.Entry{Kind: ledger.KindOutput, Call: id, Outcome: ledger.OK}
}

func runLog(ctx context.Context, out io.Writer, args string) error {
	root := newRootCommand(&app{stdout: out, stderr: out})
	root.SetArgs(strings.Fields("log " + args))
	return root.ExecuteContext(ctx)
}

func TestLogCommands(t *testing.T) {
	old := logDecision("c1", "read", aars.Allow, ledger.Forwarded)
	old.Time = time.Now().AddDate(0, 0, -40)
	held := logDecision("c2", "write", aars.ApprovalRequired, ledger.Held)
	held.Approval = "p1"
	logFixture(t)(old, held,
		logDecision("c3", "wipe\x1b[2J\n", aars.Deny, ledger.Refused),
		&ledger.Entry{Kind: ledger.KindAnswer, Call: "c0", Approval: "p1", Outcome: ledger.Approved, By: "owner"},
		logDecision("c2", "write", aars.ApprovalRequired, ledger.Forwarded), logOutput("c2"))

	for _, c := range []struct{ args, want string }{
		{"", `^.* c1  allowed +outcome unknown .*\n.* c2  approval_required  ok .*\(approved by owner\)\n.* c3  blocked .*wipe\\u001b\[2J\\n.*\n$`},
		{"--json --tool WRITE", `^{"call":"c2".*"principal":"agent".*"tool":"write","decision":"approval_required","tier":"approval_required","outcome":"ok".*}\n$`},
		{"--tier Blocked", `^.* c3 .*\n$`},
		{"--outcome unknown", `^.* c1 .*\n$`},
		{"--since 7d", `^.* c2 .*\n.* c3 .*\n$`},
		{"--until 7d", `^.* c1 .*\n$`},
		{"--limit 2", `^.* c2 .*\n.* c3 .*\n$`},
		{"--limit 1 --tier allowed", `^.* c1 .*\n$`},
		{"--upstream mail", `^No calls match`},
		{"--receipts", `^({"receipt_version":"0.1".*\n){6}$`},
		{"show c2", `(?s)^Does write.*Entry 2 .*1234567890123456789.*Entry 4 .*by +owner.*Entry 6 `},
		{"show P1 --json", `^{"call":"c2".*"body":{"id":1234567890123456789}`},
		{"show c", `several ids`},
		{"prune --older-than 30d", `^Bodies pruned: 1,`},
		{"show c1", `body +\(pruned\)`},
		{"verify", `Entries: 7, signed: 7, bodies pruned: 1`},
	} {
		var out strings.Builder
		if err := runLog(t.Context(), &out, c.args); err != nil {
			fmt.Fprint(&out, err)
		}
		if !regexp.MustCompile(c.want).MatchString(out.String()) {
			t.Errorf("remit log %s printed\n%s\nwant %s", c.args, &out, c.want)
		}
	}
}

func TestLogFindsACallByAnyOfItsParts(t *testing.T) {
	logFixture(t)(logDecision("c1", "createUser+deleteUser", aars.Deny, ledger.Refused))
	for tool, found := range map[string]bool{"createUser": true, "DELETEUSER": true, "createUser+deleteUser": true, "delete": false} {
		for _, format := range []string{"--json", "--receipts"} {
			var out strings.Builder
			if err := runLog(t.Context(), &out, format+" --tool "+tool); err != nil || strings.Contains(out.String(), `"c1"`) != found {
				t.Errorf("%s --tool %s: got %q, %v", format, tool, out.String(), err)
			}
		}
	}
}

func TestLogFollow(t *testing.T) {
	record := logFixture(t)
	record(logDecision("c1", "wipe", aars.Deny, ledger.Refused), logDecision("c2", "write", aars.ApprovalRequired, ledger.Held))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	printed, out := io.Pipe()
	go func() { out.CloseWithError(runLog(ctx, out, "--follow --limit 1")) }()
	lines := bufio.NewScanner(printed)
	expect := func(want string) {
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("got %q, %v; want %q", lines.Text(), lines.Err(), want)
		}
	}
	expect("c2  approval_required  held")
	record(logOutput("c2"), logDecision("c3", "wipe", aars.Deny, ledger.Refused))
	expect("c2  approval_required  ok")
	expect("c3  blocked")
	stop()
	if lines.Scan() {
		t.Errorf("got another line: %s", lines.Text())
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for input, want := range map[string]string{
		"90m": "03-10 09:30", " 2D ": "03-08 11:00", "1d6h": "03-09 05:00", "1.5h": "03-10 09:30",
		"2026-01-31": "01-30 23:00", "2026-01-31 14:00": "01-31 13:00", "2026-01-31t14:00:00z": "01-31 14:00",
		"": "", "30": "", "-1h": "", "d": "", "1.5d": "", "999999d": "", "106751d24h": "", "01/02/2026": "",
	} {
		got := ""
		if moment, err := parseMoment(input, now); err == nil {
			got = moment.UTC().Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func FuzzParseAge(f *testing.F) {
	f.Add("30d12h")
	f.Fuzz(func(t *testing.T, input string) {
		if age, err := parseAge(input); err == nil && age < 0 {
			t.Errorf("%q is %v, which would prune the future", input, age)
		}
	})
}
